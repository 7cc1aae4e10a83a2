"""After training: learning codes and attributes, where the config has `codes` or `attributes`."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from ner_plugins.core.document import Document
from ner_plugins.details.detailer import Detailer
from ner_plugins.host.console import say
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.training.run_plan import RunPlan


def learnt_detailer(plan: RunPlan, model: MentionModel, gold: Sequence[Document]) -> Detailer:
    """What these documents do not teach stays as the model has it from an earlier archive."""
    # scikit-learn takes a second to load, which other commands should not wait for.
    from ner_plugins.details.learning_attributes import learn_attributes
    from ner_plugins.details.learning_codes import learn_linker

    detailer, encoder = model.detailer, model.frozen_encoder()
    if plan.codes:
        if any(mention.concepts for each in gold for mention in each.mentions):
            linker = learn_linker(gold, model.labels, plan.listed_terms, encoder)
            detailer = replace(detailer, linker=linker)
        else:
            detailer = detailer.with_terms(plan.listed_terms, encoder)
    if plan.attributes:
        classifier = learn_attributes(map(plan.reader.segmenter, gold), encoder)
        detailer = replace(detailer, classifier=classifier or detailer.classifier)
    return detailer


def report_details(plan: RunPlan, detailer: Detailer) -> None:
    summary = detailer.summary()
    for name, count in summary.get("codes", {}).items():
        say(f"the model links mentions to {count:,} codes of {name}", sys.stdout)
    if "attributes" in summary:
        say(f"the model gives the attributes {', '.join(summary['attributes'])}", sys.stdout)
    for kind in ("codes", "attributes"):
        if getattr(plan, kind) and kind not in summary:
            say(f"warning: the training data has no {kind} that can be learnt", sys.stderr)
