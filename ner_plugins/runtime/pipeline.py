"""From documents to their mentions, around any network: torch's or ONNX Runtime's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ner_plugins.archives.rescoring import Rescoring
from ner_plugins.core.contexts import in_context
from ner_plugins.core.document import Document, Mention
from ner_plugins.core.passages import Piece, SegmentedText
from ner_plugins.core.segmenter import Segmenter, on_given_edges
from ner_plugins.core.tokens import Predictions
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.meanings import Encoder
from ner_plugins.features.token_batch import Words
from ner_plugins.runtime.rescorer import Rescorer

# Features, network and decoder in one: what each of the sentences holds. Each comes with a number
# for its document.
Predict = Callable[[Sequence[Words], Sequence[int]], list[Predictions]]


@dataclass(frozen=True)
class Pipeline:
    """`predict` has `rescorer` as its last step."""

    segmenter: Segmenter
    window: int
    non_breaking: Collection[str]
    predict: Predict
    reads_context: bool = False
    rescorer: Rescorer = field(default_factory=lambda: Rescorer(Rescoring()))
    detailer: Detailer = field(default_factory=Detailer)
    frozen_encoder: Encoder | None = None

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with the model's mentions in place of their own."""
        self.rescorer.warn_if_trained_on(documents)
        texts = list(map(self.segmenter, documents))
        if not self.detailer:
            return list(map(Document.with_mentions, documents, self._found(texts), strict=True))
        with self.detailer.sharing_vectors():
            found = self.detailer(texts, self._found(texts), self.frozen_encoder)
        return list(map(self.detailer.in_place_of_given, documents, found, strict=True))

    def with_details(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with their own mentions, which gain the details that they lack."""
        texts, given = list(map(self.segmenter, documents)), [each.mentions for each in documents]
        detailed = zip(documents, self.detailer(texts, given, self.frozen_encoder), strict=True)
        return [replace(document, mentions=mentions) for document, mentions in detailed]

    def _found(self, texts: Sequence[SegmentedText]) -> list[list[Mention]]:
        windows = []
        for text in texts:
            own = text.windows(self.window, self.non_breaking)
            windows.append(in_context(text, own) if self.reads_context else own)
        return find_mentions([text.document for text in texts], windows, self.predict)


def find_mentions(
    documents: Sequence[Document], windows: Sequence[Sequence[Piece]], predict: Predict
) -> list[list[Mention]]:
    """For each document, the mentions in the windows that are given for it. A document may come
    several times, with other windows."""
    sentences = [window.tokens.words for own in windows for window in own]
    owners = [id(document) for document, own in zip(documents, windows, strict=True) for _ in own]
    predictions = iter(predict(sentences, owners))
    found = []
    for document, own in zip(documents, windows, strict=True):
        mentions: list[Mention] = []
        for window, predicted in zip(own, predictions, strict=False):
            if predicted:
                mentions += window.mentions(predicted, document.text)
        found.append(mentions if document.tokens is None else on_given_edges(mentions, document))
    return found
