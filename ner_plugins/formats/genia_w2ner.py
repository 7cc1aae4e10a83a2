"""GENIA's articles as the tokenised sentences on which the recipes train and are scored."""

import re
from collections.abc import Iterable, Iterator

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.sentences import by_sentence, sentence_starts
from ner_plugins.formats.findings import Findings

_TOKEN = re.compile(r"\w+|\S")


def as_w2ner_sentences(articles: Iterable[Document], findings: Findings) -> Iterator[Document]:
    """Bare sentences that end in a full stop, without the mentions that cut a token."""
    for article in articles:
        groups = by_sentence(article.mentions, sentence_starts(article))
        for (start, end), mentions in zip(article.sentences or (), groups, strict=True):
            text = article.text[start:end].removesuffix(".") + "."
            tokens = [match.span() for match in _TOKEN.finditer(text)]
            edges = {start + edge for token in tokens for edge in token}
            kept = [
                Mention(each.label, ((each.start - start, each.end - start),))
                for each in mentions
                if edges.issuperset(each.spans[0])
            ]
            findings["mentions inside a token left out"] += len(mentions) - len(kept)
            yield Document(text, kept, tokens=tokens, sentences=[(0, len(text))])
