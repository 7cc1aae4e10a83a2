"""Whether a new config learns codes and attributes, and what `init` says of that."""

from collections.abc import Sequence

from ner_plugins.core.document import Document
from ner_plugins.evaluation.details import learnable_values
from ner_plugins.resources.terms import Term
from ner_plugins.workflows.training_data import Notes


def detail_settings(
    documents: Sequence[Document], terms: Sequence[Term], notes: Notes
) -> dict[str, bool]:
    mentions = [mention for document in documents for mention in document.mentions]
    coded = sum(bool(mention.concepts) for mention in mentions)
    listed = len({term.code for term in terms if term.code})
    sources = [f"{coded:,} coded mentions"] * bool(coded)
    sources += [f"the {listed:,} codes of the terms"] * bool(listed)
    if sources:
        notes.reasons.append(f"The model links mentions to codes, from {' and '.join(sources)}.")
    attributes, left_out = learnable_values(mentions)
    if attributes:
        notes.reasons.append(f"The model learns these attributes: {', '.join(attributes)}.")
    notes.warnings += left_out
    return {key: True for key, has in (("codes", sources), ("attributes", attributes)) if has}
