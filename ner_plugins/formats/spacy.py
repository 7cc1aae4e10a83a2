"""spaCy's DocBin: entities, and the span group that holds nested mentions."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from ner_plugins.core.document import Concept, Document, Mention
from ner_plugins.core.files import open_file
from ner_plugins.core.sentences import sentence_starts
from ner_plugins.core.tokens import TokenMention, Tokens
from ner_plugins.decoding.flat import largest_flat_subset
from ner_plugins.formats.json_records import with_fields, with_id
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import fitted_tokens, placed

SPANCAT_KEY = "sc"
MAX_MEGABYTES = 500


def read(source: Source, spans_key: str | None = None) -> Iterator[Document]:
    """Entities together with the default span group, or the named group alone."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    content = source.content(MAX_MEGABYTES)
    try:
        docs = DocBin().from_bytes(content)
    except ValueError, KeyError, TypeError:
        raise source.error("is not a DocBin; save it with spaCy's DocBin.to_disk") from None
    for doc in docs.get_docs(Vocab()):
        spans = list(doc.spans.get(spans_key or SPANCAT_KEY, ()))
        if spans_key is None:
            spans += doc.ents
        if spans_key not in doc.spans:
            for key in sorted(doc.spans.keys() - {SPANCAT_KEY}):
                message = f"the span group {key!r} was not read; choose it with --spans-key"
                source.warn("span groups passed over", message)
        document = _document(source, doc, spans)
        # spaCy marks each token's entity as missing, or as outside every entity.
        has_entities = len(doc) > 0 and doc.has_annotation("ENT_IOB")
        document.labelled = (spans_key or SPANCAT_KEY) in doc.spans or (
            has_entities and not spans_key
        )
        yield document


def _document(source: Source, doc: Any, spans: list[Any]) -> Document:
    mentions = []
    for span in spans:
        if not span.label_ or not len(span):
            raise source.error(f"the span {span.text!r} has no label or no tokens; mend or drop it")
        concepts = [Concept(span.kb_id_)] if span.kb_id else []
        offsets = ((span.start_char, span.end_char),)
        mentions.append(Mention(span.label_, offsets, concepts=concepts))
    # As one array: an object for each token is slow.
    rows, strings = doc.to_array(["ORTH", "SPACY", "IDX", "SENT_START"]).tolist(), doc.vocab.strings
    pieces, tokens = [], []
    starts: list[int] = []
    for orth, space, start, opens_sentence in rows:
        word = strings[orth]
        pieces.append(word + " " if space else word)
        if not word.isspace():
            tokens.append((start, start + len(word)))
        if opens_sentence == 1 or not starts:
            starts.append(start)
    text, sentences = "".join(pieces), None
    if rows and doc.has_annotation("SENT_START"):
        bounds = pairwise([*starts, len(text)])
        sentences = [(start, start + len(text[start:end].rstrip())) for start, end in bounds]
    # The other keys of user_data are tuples, under which spaCy keeps extensions.
    fields = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
    return Document(text, mentions, fields.pop("id", None), tokens, sentences, fields=fields)


def write(
    documents: Iterable[Document],
    target: Target,
    tokens: str = "words",
    spans_key: str = SPANCAT_KEY,
) -> None:
    """Every continuous mention in the span group, and as many as fit also as entities."""
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    vocab = Vocab()
    docs = DocBin(["ENT_IOB", "ENT_TYPE", "SENT_START"], store_user_data=True)
    for document in documents:
        every, spaces = _covering(fitted_tokens(document, tokens), document.text)
        doc = Doc(vocab, every.words, spaces, sent_starts=_sentence_flags(document, every))
        mentions = [
            TokenMention(label, tuple(range(*runs[0])))
            for label, runs in placed(document, target.continuous(document), every, target)
        ]
        spans = {
            each: Span(doc, each.positions[0], each.positions[-1] + 1, each.label)
            for each in mentions
        }
        if document.labelled:
            doc.spans[spans_key] = list(spans.values())
            doc.ents = [spans[mention] for mention in largest_flat_subset(mentions)]
        doc.user_data.update(with_fields(with_id(document), document.fields, ("id",)))
        docs.add(doc)
    with open_file(target.scratch, "wb") as file:
        file.write(docs.to_bytes())


def _covering(tokens: Tokens, text: str) -> tuple[Tokens, list[bool]]:
    """spaCy keeps the text as tokens, each with or without one space: other blanks are tokens."""
    spans, spaces, reached = [], [], 0
    for start, end in zip(tokens.starts, tokens.ends, strict=True):
        if reached < start:
            spans.append((reached, start))
            spaces.append(False)
        spans.append((start, end))
        spaces.append(text[end : end + 1] == " ")
        reached = end + spaces[-1]
    if reached < len(text):
        spans.append((reached, len(text)))
        spaces.append(False)
    return Tokens.at(text, spans), spaces


def _sentence_flags(document: Document, tokens: Tokens) -> list[bool]:
    flags = [False] * (len(tokens) + 1)
    for start in sentence_starts(document):
        flags[bisect_left(tokens.starts, start)] = True
    return flags[:-1]
