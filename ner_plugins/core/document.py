"""The one document and the one mention. Offsets count code points, end exclusive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ner_plugins.core.errors import InputError

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled run of text in one or more fragments. The score plays no part in equality."""

    label: str
    spans: tuple[Span, ...]
    score: float | None = field(default=None, compare=False)

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]

    @property
    def is_discontinuous(self) -> bool:
        return len(self.spans) > 1

    def text_in(self, text: str) -> str:
        return " ".join([text[start:end] for start, end in self.spans])


@dataclass(slots=True)
class Document:
    """A text, untouched, and its mentions, which are checked, merged, sorted and made distinct.

    `tokens` and `sentences` are sorted offset pairs where the source fixes them, and None where
    they are left to the rules in `tokens.py` and `sentences.py`.
    """

    text: str
    mentions: list[Mention] = field(default_factory=list)
    id: str | int | None = None
    tokens: Sequence[Span] | None = None
    sentences: Sequence[Span] | None = None

    def __post_init__(self) -> None:
        distinct = {_normalised(mention, self.text) for mention in self.mentions}
        self.mentions = sorted(distinct, key=lambda mention: (mention.spans, mention.label))


def merge_fragments(spans: Iterable[Span], text: str) -> tuple[Span, ...]:
    """Sort fragments, and join those that overlap or that only white space parts."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return tuple(merged)


def _normalised(mention: Mention, text: str) -> Mention:
    if not mention.spans:
        raise InputError(f"a {mention.label!r} mention has no offsets; give at least one pair")
    for start, end in mention.spans:
        if not 0 <= start < end <= len(text):
            raise InputError(
                f"a {mention.label!r} mention has the offsets [{start}, {end}), which are empty "
                f"or lie outside the text of {len(text)} characters; correct them"
            )
    if len(mention.spans) == 1:
        return mention
    return Mention(mention.label, merge_fragments(mention.spans, text), mention.score)
