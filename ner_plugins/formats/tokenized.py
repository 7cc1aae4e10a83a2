"""The passage between documents and the formats that give sentences as lists of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from ner_plugins.core.document import NOTHING, Document, Mention, Span
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import TOKENIZERS, Tokens, split_characters, tokens_of
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import WHITE_SPACE, Target

_NEARLY_ALL = 0.9


class Sentence(NamedTuple):
    """Tokens, and mentions whose spans count those tokens rather than characters."""

    words: Sequence[str]
    mentions: Sequence[tuple[str, Sequence[Span]]] | None  # None where it is unlabelled
    line: int | None = None
    fields: Mapping[str, Any] = NOTHING


def separator_for(words: Sequence[str]) -> str:
    """Nothing where nearly all tokens are single characters, as in Chinese; else a space."""
    # Weibo has emoji that were lost as a pair of replacement characters.
    singles = list(map(len, words)).count(1) + words.count("\ufffd\ufffd")
    return "" if singles >= _NEARLY_ALL * len(words) else " "


def laid_out(words: Sequence[str], separator: str, offset: int = 0) -> list[Span]:
    """Where the words lie once they are joined."""
    gap = len(separator)
    end = offset - gap
    return [(end + gap, end := end + gap + len(word)) for word in words]


def aligned(words: Sequence[str], text: str) -> list[Span]:
    """Where the words lie in a text that holds nothing else but blanks."""
    for separator in (" ", ""):
        if separator.join(words) == text:
            return laid_out(words, separator)
    spans, end = [], 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or (text[end:start].strip() and split_characters(text[end:start])):
            raise InputError(
                f"the token {word!r} does not come next in the text, which goes on "
                f'{text[end : end + 20]!r}; correct "tokens" or remove it'
            )
        end = start + len(word)
        spans.append((start, end))
    if split_characters(text[end:]):
        raise InputError(f'no token covers {text[end : end + 20]!r}; complete "tokens"')
    return spans


def joined_document(
    source: Source, sentences: Sequence[Sentence], id: str | int | None = None
) -> Document:
    """One document, with a line of text for each sentence."""
    lines, tokens, bounds, mentions, offset = [], [], [], [], 0
    for words, marked, line, _ in sentences:
        separator = separator_for(words)
        spans = laid_out(words, separator, offset)
        try:
            for label, runs in marked or ():
                fragments = [span_of_tokens(spans, label, first, stop) for first, stop in runs]
                mentions.append(Mention(label, tuple(fragments)))
        except InputError as error:
            raise error.at(source.path, line) from None
        if words:
            lines.append(separator.join(words))
            tokens += spans
            bounds.append((offset, spans[-1][1]))
            offset = spans[-1][1] + 1
    labelled = not sentences or sentences[0].mentions is not None
    fields = sentences[0].fields if len(sentences) == 1 else _joined_fields(sentences)
    document = Document("\n".join(lines), mentions, id, tokens, bounds, labelled, fields=fields)
    if len(mentions) > len(document.mentions):
        source.note_duplicates(len(mentions) - len(document.mentions), sentences[0].line)
    return document


def span_of_tokens(tokens: Sequence[Span], label: str, first: int, stop: int) -> Span:
    if not 0 <= first < stop <= len(tokens):
        raise InputError(
            f"a {label!r} mention takes tokens {first} to {stop - 1}, but there are "
            f"{len(tokens)}, counted from 0; correct the positions"
        )
    return tokens[first][0], tokens[stop - 1][1]


def _joined_fields(sentences: Sequence[Sentence]) -> Mapping[str, Any]:
    """A value that the sentences share, or else a list of each one's."""
    fields = {}
    for key in dict.fromkeys(key for sentence in sentences for key in sentence.fields):
        values = [sentence.fields.get(key) for sentence in sentences]
        fields[key] = values[0] if values.count(values[0]) == len(values) else values
    return fields or NOTHING


def grouped_documents(
    source: Source, sentences: Iterable[tuple[str | int | None, Sentence]]
) -> Iterator[Document]:
    """A document for each run of sentences with one id, and for each sentence without."""
    for (id, _), run in groupby(sentences, lambda each: (each[0], each[1].mentions is None)):
        if id is None:
            yield from (joined_document(source, [sentence]) for _, sentence in run)
        else:
            yield joined_document(source, [sentence for _, sentence in run], id)


def runs_of(positions: Iterable[int]) -> list[Span]:
    runs: list[Span] = []
    for position in sorted(set(positions)):
        first = runs.pop()[0] if runs and runs[-1][1] == position else position
        runs.append((first, position + 1))
    return runs


def fitted_tokens(document: Document, tokens: str = "words") -> Tokens:
    """The document's tokens, cut at white space and wherever a mention starts or ends."""
    found, text = tokens_of(document, TOKENIZERS[tokens]), document.text
    edges = {edge for mention in document.mentions for span in mention.spans for edge in span}
    cuts = edges.difference(found.starts, found.ends)
    if WHITE_SPACE.search("".join(found.words)):
        cuts.update(edge for match in WHITE_SPACE.finditer(text) for edge in match.span())
    if not cuts:
        return found
    inner = sorted(cuts)
    pieces = [
        (left, right)
        for start, end in zip(found.starts, found.ends, strict=True)
        for left, right in pairwise(
            [start, *inner[bisect_right(inner, start) : bisect_left(inner, end)], end]
        )
    ]
    return Tokens.at(text, [(start, end) for start, end in pieces if not text[start].isspace()])


def placed(
    document: Document, mentions: Iterable[Mention], tokens: Tokens, target: Target
) -> list[tuple[str, tuple[Span, ...]]]:
    """The mentions as runs of tokens, in order."""
    found: dict[tuple[str, tuple[Span, ...]], None] = {}
    starts, ends = tokens.starts, tokens.ends
    for mention in mentions:
        if mention.is_discontinuous:
            runs = tuple(runs_of(tokens.positions(mention)))
        else:
            first, stop = bisect_right(ends, mention.start), bisect_left(starts, mention.end)
            runs = ((first, stop),) if first < stop else ()
        if not runs or (mention.label, runs) in found:
            reason = "it has no tokens, or the same ones as another"
            target.leave_out(mention.label, mention.text_in(document.text), reason)
            continue
        if (starts[runs[0][0]], ends[runs[-1][1] - 1]) != (mention.start, mention.end):
            target.note_trimmed(mention, document.text)
        found[mention.label, runs] = None
    return sorted(found, key=lambda mention: mention[1])


def split_document(
    document: Document, mentions: list[Mention], target: Target, tokens: str = "words"
) -> Iterator[Sentence]:
    """Sentences to write. One that a mention would run out of is joined to the next."""
    fitted = fitted_tokens(document, tokens)
    kept = Document(document.text, sentences=document.sentences)
    kept.mentions = mentions
    for passage in passages_of(kept, lambda _: fitted):
        marked = placed(document, passage.gold, passage.tokens, target)
        if passage.tokens:
            yield Sentence(passage.tokens.words, marked)
