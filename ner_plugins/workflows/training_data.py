"""From the user's files to the documents that a run may train and validate on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.folds import not_in
from ner_plugins.evaluation.pairing import visible
from ner_plugins.evaluation.problems import Problem, label_problems, shifted_offsets
from ner_plugins.evaluation.unfinished import unfinished_work
from ner_plugins.workflows import holdout
from ner_plugins.workflows.inputs import Input

EMPTY_READINGS = ("keep", "skip")


@dataclass
class Notes:
    """What `init` tells the user: why it chose as it did, and what they should know."""

    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_problems(self, problems: Iterable[Problem]) -> None:
        problems = list(problems)
        if any(problem.prevents_training for problem in problems):
            raise InputError("\n".join(problem.message for problem in problems))
        self.warnings += [problem.message for problem in problems]


class Side(NamedTuple):
    """`source` is the input that gives just these documents to a reader, if one does.
    `held_out_unit` is set where they were taken from the training data."""

    documents: list[Document]
    source: Input | None = None
    held_out_unit: str | None = None

    @property
    def labels(self) -> set[str]:
        return {mention.label for document in self.documents for mention in document.mentions}


def training_and_validation(
    train_input: Input,
    dev_input: Input | None,
    empty_reading: str | None,
    notes: Notes,
    has_teacher: bool = False,
) -> tuple[Side, Side]:
    train = _labelled(train_input, empty_reading, notes)
    labels = {str(train_input.path): train.labels}
    if dev_input is None:
        notes.add_problems(label_problems(labels))
        if has_teacher:
            notes.reasons.append(
                "A teacher passes on what it learnt from these documents, so none can score the "
                "student; for a score, give --dev documents that the teacher never saw."
            )
            return train, Side([])
        return _held_out(train, notes, is_required=True)
    dev = _labelled(dev_input, empty_reading, notes)
    notes.add_problems(label_problems(labels | {str(dev_input.path): dev.labels}))
    unseen = Side(not_in(train.documents, dev.documents))
    if shared := len(dev.documents) - len(unseen.documents):
        notes.warnings.append(
            f"{shared:,} of the {len(dev.documents):,} documents of {dev_input.path} are also in "
            f"{train_input.path}, and do not count in the held-out score"
        )
        if has_teacher and not unseen.labels:
            return train, Side([])
        return (train, unseen) if unseen.labels else _held_out(train, notes, is_required=False)
    return train, dev


def _labelled(source: Input, empty_reading: str | None, notes: Notes) -> Side:
    if not (documents := list(source.read())):
        raise source.empty()
    if not any(document.mentions for document in documents):
        raise InputError("has no mentions; look at it with `ner-plugins check`", source.path)
    notes.add_problems(shifted_offsets(str(source.path), documents))
    labelled = [document for document in documents if document.labelled]
    if unlabelled := len(documents) - len(labelled):
        notes.reasons.append(
            f"{unlabelled:,} of the {len(documents):,} documents of {source.path} are unlabelled, "
            "and are left out."
        )
    annotated = [document for document in labelled if document.mentions]
    if empty_reading == "skip" and len(annotated) < len(labelled):
        skipped = len(labelled) - len(annotated)
        notes.reasons.append(f"{skipped:,} empty documents of {source.path} are skipped, as asked.")
        return Side(annotated)
    if empty_reading is None and (doubt := unfinished_work(labelled)):
        raise InputError(
            f"{doubt}. A model would learn from them to miss mentions. If nobody has annotated "
            "them yet, give `--empty-documents skip`; if they truly have no mentions, give "
            "`--empty-documents keep`",
            source.path,
        )
    return Side(labelled, source)


def _held_out(side: Side, notes: Notes, is_required: bool) -> tuple[Side, Side]:
    train, held_out, unit = holdout.split(side.documents)
    if held_out:
        return Side(train), Side(held_out, held_out_unit=unit)
    if is_required and len({visible(each.text) for each in train if each.mentions}) < 2:
        raise InputError("only one sentence has mentions; annotate more, or give --dev")
    notes.warnings.append("there is too little text to hold any out, so the run gives no score")
    return side, Side([])
