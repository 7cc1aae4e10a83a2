"""From documents to their mentions, around any network: torch's or ONNX Runtime's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ner_plugins.archives.rescoring import Rescoring
from ner_plugins.core.contexts import in_context
from ner_plugins.core.document import Document, Mention
from ner_plugins.core.passages import Piece
from ner_plugins.core.segmenter import Segmenter, on_given_edges
from ner_plugins.runtime.rescorer import Predict, Rescorer


@dataclass(frozen=True)
class Pipeline:
    """`predict` has `rescorer` as its last step."""

    segmenter: Segmenter
    window: int
    non_breaking: Collection[str]
    predict: Predict
    reads_context: bool = False
    rescorer: Rescorer = field(default_factory=lambda: Rescorer(Rescoring()))

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with the model's mentions in place of their own."""
        self.rescorer.warn_if_trained_on(documents)
        windows = []
        for text in map(self.segmenter, documents):
            own = text.windows(self.window, self.non_breaking)
            windows.append(in_context(text, own) if self.reads_context else own)
        found = find_mentions(documents, windows, self.predict)
        return list(map(Document.with_mentions, documents, found))


def find_mentions(
    documents: Sequence[Document], windows: Sequence[Sequence[Piece]], predict: Predict
) -> list[list[Mention]]:
    """For each document, the mentions in the windows that are given for it."""
    predictions = iter(predict([window.tokens.words for own in windows for window in own]))
    found = []
    for document, own in zip(documents, windows, strict=True):
        mentions: list[Mention] = []
        for window, predicted in zip(own, predictions, strict=False):
            if predicted:
                mentions += window.mentions(predicted, document.text)
        found.append(mentions if document.tokens is None else on_given_edges(mentions, document))
    return found
