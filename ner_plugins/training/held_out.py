"""After training: calibrating scores, choosing a threshold and judging the result, all on
predictions for documents that the predicting model never saw."""

import sys
from dataclasses import replace
from pathlib import Path

from ner_plugins.archives.rescoring import Rescoring, TermTrust
from ner_plugins.core.document import Document
from ner_plugins.details.detailer import Detailer
from ner_plugins.evaluation.bootstrap import CONFIDENCE, f1_interval
from ner_plugins.evaluation.calibration import best_raw_threshold, fitted_calibration
from ner_plugins.evaluation.details import scored_details
from ner_plugins.evaluation.folds import FOLD_FIELD, GOLD_FILE, PREDICTIONS_FILE
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import write_documents
from ner_plugins.host.console import say
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.runtime.rescorer import text_hashes, unused_groups
from ner_plugins.training.config_data import without_gold
from ner_plugins.training.details import learnt_detailer, report_details
from ner_plugins.training.run_plan import RunPlan

HELD_OUT_FOLDER = "held_out"

# With fewer held-out mentions than this, a fit would mostly follow chance.
_MENTIONS_TO_CALIBRATE = 50
# A grid is calibrated on its scores from the first up, and its threshold stays between the two.
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.1, 0.6


class HeldOut:
    """The run's model on the validation data, or else each fold's model on its own documents."""

    def __init__(self, plan: RunPlan, model: MentionModel) -> None:
        self._plan, self._model = plan, model
        self._gold = plan.gold if plan.folds else plan.validation
        whole = [(model, dict(enumerate(self._gold)))]
        self._parts = list(plan.fold_models(model)) if plan.folds else whole

    def adjust_model(self) -> None:
        """Give the run's model all that the held-out predictions teach."""
        plan, earlier = self._plan, self._model.description.rescoring
        rescoring, trust = Rescoring(), earlier.terms
        if sum(len(each.mentions) for each in self._gold) >= _MENTIONS_TO_CALIBRATE:
            rescoring = self._calibrated() if plan.calibrate else rescoring
        if plan.terms:
            trust = plan.terms.revised(plan.terms.trust(plan.gold), self._pairs(rescoring))
        self._predictions = self._predicted(replace(rescoring, terms=trust))
        if plan.terms and trust:
            _report_terms(plan.terms.groups, len(plan.terms.copied), trust)
            trust = plan.terms.with_every_name(trust)
        seen = {*earlier.trained_validation, *text_hashes(plan.validation if plan.folds else ())}
        self._model.use_rescoring(replace(rescoring, terms=trust, trained_validation=sorted(seen)))

    def add_details(self) -> None:
        """Teach the run's model codes and attributes. Each fold's predictions get theirs from the
        documents of the other folds."""
        plan, model = self._plan, self._model
        say("learning the details of mentions", sys.stderr)
        detailer = learnt_detailer(plan, model, plan.gold)
        pipeline = model.pipeline(plan.reader.segmenter, plan.reader.token_indexers)
        for _, documents in self._parts:
            others = [each for number, each in enumerate(self._gold) if number not in documents]
            own = learnt_detailer(plan, model, others) if plan.folds else detailer
            found = [self._predictions[number] for number in documents]
            detailed = replace(pipeline, detailer=own).with_details(found)
            for number, document in zip(documents, detailed, strict=True):
                self._predictions[number] = document
        model.detailer = detailer
        report_details(plan, detailer)

    def judge(self, run_folder: Path) -> dict[str, float]:
        """Write the gold and the predictions of the adjusted models, and give their scores."""
        if not self._gold:
            return {}
        (folder := run_folder / HELD_OUT_FOLDER).mkdir(exist_ok=True)
        write_documents(self._gold, folder / GOLD_FILE)
        write_documents(self._predictions, folder / PREDICTIONS_FILE)
        scorer, pairs = Scorer(), self._paired(self._predictions)
        for pair in pairs:
            scorer.add_document(*pair)
        scores = scorer.metrics(self._plan.config["model"].get("per_label", False))
        line = f"{'out-of-fold' if self._plan.folds else 'held-out'} f1 {scores['f1']:.4f}"
        if interval := f1_interval(pairs):
            scores |= {"f1_low": interval.low, "f1_high": interval.high}
            line += (
                f", {CONFIDENCE:.0%} interval {interval.low:.4f} to {interval.high:.4f} "
                f"over {interval.units:,} {interval.unit}"
            )
        say(f"{line}; the predictions are in {folder}", sys.stdout)
        if self._model.detailer and (of_details := scored_details(pairs).metrics()):
            scores |= of_details
            say(", ".join(f"{name} {each:.4f}" for name, each in of_details.items()), sys.stdout)
        return scores

    def _calibrated(self) -> Rescoring:
        """A grid also gets its threshold, unless its config gives one."""
        settings = self._plan.config["model"]
        is_open = settings.get("type") == "span_grid" and "threshold" not in settings
        if is_open:
            self._use_threshold(_LOWEST_THRESHOLD)
        pairs = self._pairs(Rescoring())
        calibration = fitted_calibration(pairs)
        if is_open:
            best = best_raw_threshold(pairs, calibration)
            self._use_threshold(chosen := min(max(best, _LOWEST_THRESHOLD), _HIGHEST_THRESHOLD))
            say(f"scores are calibrated; mentions count from {calibration(chosen):.2f}", sys.stdout)
        return Rescoring(calibration)

    def _use_threshold(self, threshold: float) -> None:
        of_parts = self._plan.config["model"].get("part_threshold") or threshold
        for model in {self._model, *(model for model, _ in self._parts)}:
            model.decoder.set_thresholds(threshold, of_parts)
            model.description.threshold = threshold

    def _pairs(self, rescoring: Rescoring) -> list[Pair]:
        return self._paired(self._predicted(rescoring))

    def _paired(self, predictions: list[Document]) -> list[Pair]:
        return [(gold, each.mentions) for gold, each in zip(self._gold, predictions, strict=True)]

    def _predicted(self, rescoring: Rescoring) -> list[Document]:
        reader, predicted = self._plan.reader, {}
        for fold, (model, documents) in enumerate(self._parts, 1):
            model.eval().use_rescoring(rescoring)
            pipeline = model.pipeline(reader.segmenter, reader.token_indexers)
            fields = {FOLD_FIELD: fold} if self._plan.folds else {}
            if self._plan.codes or self._plan.attributes:  # `add_details` gives them anew.
                pipeline = replace(pipeline, detailer=Detailer())
            found = pipeline(without_gold(documents.values()))
            for number, document in zip(documents, found, strict=True):
                predicted[number] = replace(document, fields=fields)
        return [predicted[number] for number in range(len(self._gold))]


def _report_terms(groups: list[str], copied: int, trust: TermTrust) -> None:
    for group in sorted(set(groups).intersection(trust.labels)):
        say(
            f"a match of the terms with {f'the label {group}' if group else 'no label'} scores "
            f"{trust.chances[group]:.2f} as {trust.labels[group]}",
            sys.stdout,
        )
    if copied:
        say(
            f"{copied:,} of the terms may come from the annotated documents, so they count "
            "toward no score",
            sys.stdout,
        )
    if warning := unused_groups(groups, trust):
        say(f"warning: {warning}", sys.stderr)
