"""What a run trains on, where its config has `folds`, `terms_data_path` or `taught_data_path`."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError

from ner_plugins.archives.contents import Config
from ner_plugins.core.document import Document
from ner_plugins.evaluation.folds import folds_of, not_in
from ner_plugins.formats import read_documents
from ner_plugins.host.console import say
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.modules.embedders.frozen_transformer import share_frozen_transformer
from ner_plugins.resources.terms import Term, read_terms
from ner_plugins.training import config_data
from ner_plugins.training.term_trust import TermLearner

PLAN_KEYS = ("calibrate", "folds", "terms_data_path", "taught_data_path", "codes", "attributes")
# Beside a teacher's labels, the gold is read this many times in an epoch.
GOLD_REPEATS = 2


@dataclass
class RunPlan:
    """`config` is the rest of the config. The options are described in docs/configuration.md."""

    config: Config
    calibrate: bool = False
    folds: int = 0
    terms_data_path: str | None = None
    taught_data_path: str | None = None
    codes: bool = False
    attributes: bool = False

    def __post_init__(self) -> None:
        if self.config["dataset_reader"].get("type") not in config_data.READERS:
            readers = ", ".join(config_data.READERS)
            raise ConfigurationError(f"{', '.join(PLAN_KEYS)} need one of the readers {readers}")
        if not isinstance(self.folds, int) or self.folds < 0 or self.folds == 1:
            raise ConfigurationError(f"folds is {self.folds!r}; give 2 or more, or 0 for none")
        if self.folds and self.taught_data_path:
            raise ConfigurationError("a teacher has seen every fold's gold; leave out `folds`")
        self.reader = config_data.reader_of(self.config)
        self._scratch = tempfile.TemporaryDirectory(prefix="ner-plugins-")

    @cached_property
    def validation(self) -> list[Document]:
        return config_data.labelled_documents(self.config, "validation_data_path", _say)

    @cached_property
    def gold(self) -> list[Document]:
        """All the annotated documents that the run's model is trained on."""
        gold = config_data.labelled_documents(self.config, "train_data_path", _say)
        return gold + not_in(gold, self.validation) if self.folds else gold

    @cached_property
    def listed_terms(self) -> list[Term]:
        return read_terms(self.terms_data_path) if self.terms_data_path else []

    @cached_property
    def terms(self) -> TermLearner | None:
        if not self.terms_data_path:
            return None
        return TermLearner(self.listed_terms, self.gold, self.reader.segmenter)

    def main_config(self) -> Config:
        config = self.config
        if self.folds:
            folds_of(self.gold, self.folds)  # Too many folds are refused before the wait.
            _say(f"training on all {len(self.gold):,} documents; {self.folds} folds then score it")
            config = config | {"validation_data_path": None}
            config["datasets_for_vocab_creation"] = ["train"]
        elif not (self.terms_data_path or self.taught_data_path):
            return config
        return config_data.training_on(self._enriched(self.gold), config, Path(self._scratch.name))

    def fold_models(self, main: MentionModel) -> Iterator[tuple[MentionModel, dict[int, Document]]]:
        """Each fold's model, with the documents that it never saw by their place in `gold`."""
        folds = folds_of(self.gold, self.folds)
        for fold in range(1, self.folds + 1):
            held_out = {n: each for n, each in enumerate(self.gold) if folds[n] == fold}
            training = [each for n, each in enumerate(self.gold) if n not in held_out]
            _say(f"fold {fold} of {self.folds}: training on {len(training):,} documents")
            yield self._trained(training, main), held_out

    def close(self) -> None:
        self._scratch.cleanup()

    def _enriched(self, gold: list[Document]) -> list[Document]:
        extra = []
        indexers = self.config["dataset_reader"].get("token_indexers", {}).values()
        # A transformer knows the names' words already, and would be slow to read more sentences.
        if self.terms and not any("pieces" in str(each) for each in indexers):
            extra += self.terms.made_up_sentences(gold)
        if self.taught_data_path:
            taught = list(read_documents(self.taught_data_path))
            extra += not_in(gold + self.validation, taught)
            extra += list(map(_without_scores, gold)) * (GOLD_REPEATS - 1)
        return gold + config_data.not_gold(extra)

    def _trained(self, gold: list[Document], main: MentionModel) -> MentionModel:
        """A quiet run that saves nothing."""
        with tempfile.TemporaryDirectory(dir=self._scratch.name) as folder:
            config = config_data.without_held_out_data(self.config)
            config = config_data.training_on(self._enriched(gold), config, Path(folder))
            config["trainer"] |= {"callbacks": [], "enable_default_callbacks": False}
            run = TrainModel.from_params(
                Params(config), serialization_dir=folder, local_rank=0, ddp_accelerator=None
            )
            run.trainer._checkpointer = run.trainer._serialization_dir = None
            share_frozen_transformer(main, run.model)
            run.run()
        return run.model


def _without_scores(document: Document) -> Document:
    """Gold that began as a model's suggestions may still have them, and is certain all the same."""
    return replace(document, mentions=[replace(each, score=None) for each in document.mentions])


def _say(line: str) -> None:
    say(line, sys.stderr)
