"""A teacher's reading of unlabelled text, for a smaller model to learn from."""

from pathlib import Path

from tqdm import tqdm

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.folds import not_in
from ner_plugins.workflows.inputs import Input
from ner_plugins.workflows.loading import load
from ner_plugins.workflows.training_data import Notes, Side

# The student also learns from the teacher's doubts, down to this score.
_LEAST_SCORE = 0.1


def taught_documents(
    teacher: Path, unlabelled: Input, train: Side, dev: Side, notes: Notes
) -> list[Document]:
    """The texts that are on neither side, with the teacher's mentions in place of any others."""
    if not (documents := list(unlabelled.read())):
        raise unlabelled.empty()
    new = not_in(train.documents + dev.documents, documents)
    if not new:
        raise InputError("has only the annotated documents; name other text", unlabelled.path)
    if known := len(documents) - len(new):
        notes.reasons.append(
            f"{known:,} of the documents of {unlabelled.path} are among the annotated ones, and "
            "keep their gold."
        )
    if marked := sum(bool(document.mentions) for document in new):
        notes.warnings.append(
            f"{marked:,} of the documents of {unlabelled.path} have mentions, which give way to "
            "the teacher's; if they are gold, add them to --train"
        )
    annotator = load(teacher, threshold=_LEAST_SCORE)
    if missing := sorted(train.labels.difference(annotator.labels)):
        raise InputError(
            f"never marks {', '.join(missing)}, so it would teach a model to miss those; train "
            "the teacher on these annotated files first",
            teacher,
        )
    if foreign := sorted(set(annotator.labels) - train.labels):
        notes.reasons.append(f"The gold has no {', '.join(foreign)}, so those are not taught.")
    texts = [Document(each.text, None, each.id, each.tokens, each.sentences) for each in new]
    reading = tqdm(annotator.pipe(texts), "teaching", len(texts), leave=False, disable=None)
    labels = train.labels
    taught = [d.with_mentions(m for m in d.mentions if m.label in labels) for d in reading]
    if not (mentions := sum(len(document.mentions) for document in taught)):
        raise InputError(
            "the teacher finds no mention in it; name text like yours", unlabelled.path
        )
    notes.reasons.append(
        f"The teacher found {mentions:,} possible mentions in {len(taught):,} unlabelled "
        "documents. The model learns from these too, but they count in no score."
    )
    return taught
