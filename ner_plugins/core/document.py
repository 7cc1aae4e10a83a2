"""The one document and the one mention. Offsets count code points, end exclusive."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn

from ner_plugins.core.errors import InputError

Span = tuple[int, int]

_set = object.__setattr__


class _Nothing(dict[str, Any]):
    """An empty mapping that cannot change, so that every default may share it."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("give a mapping of your own, such as with dataclasses.replace")

    __setitem__ = __ior__ = setdefault = update = _refuse


NOTHING: Mapping[str, Any] = _Nothing()


@dataclass(frozen=True, slots=True)
class Concept:
    """An entry of a terminology, such as `MedDRA:10028836`."""

    id: str
    name: str | None = None
    score: float | None = field(default=None, compare=False)


def terminology_of(code: str) -> str:
    """What stands before the colon, such as MedDRA. Codes without that share the nameless one."""
    name, colon, _ = code.partition(":")
    return name if colon and name[:1].isalpha() else ""


@dataclass(frozen=True, init=False)
class Mention:
    """A labelled run of text in one or more fragments. Only `label` and `spans` make it equal.

    `fields` holds whatever else its record had, under the user's own keys.
    """

    label: str
    spans: tuple[Span, ...]
    score: float | None = field(default=None, compare=False)
    id: str | int | None = field(default=None, compare=False, repr=False)
    attributes: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    concepts: tuple[Concept, ...] = field(default=(), compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __init__(
        self,
        label: str,
        spans: tuple[Span, ...],
        score: float | None = None,
        id: str | int | None = None,
        attributes: Mapping[str, Any] = NOTHING,
        concepts: Sequence[Concept] = (),
        notes: Sequence[str] = (),
        fields: Mapping[str, Any] = NOTHING,
    ) -> None:
        _set(self, "label", label)
        _set(self, "spans", spans)
        _set(self, "score", score)
        # Models make mentions by the million, so the rest stay the class's defaults unless given.
        if id is not None:
            _set(self, "id", id)
        if attributes or concepts or notes or fields:
            _set(self, "attributes", attributes)
            _set(self, "concepts", tuple(concepts))
            _set(self, "notes", tuple(notes))
            _set(self, "fields", fields)

    @property
    def start(self) -> int:
        return self.spans[0][0]

    @property
    def end(self) -> int:
        return self.spans[-1][1]

    @property
    def is_discontinuous(self) -> bool:
        return len(self.spans) > 1

    @property
    def has_details(self) -> bool:
        """Whether it has attributes, concepts, notes or fields."""
        return bool(self.attributes or self.concepts or self.notes or self.fields)

    def text_in(self, text: str) -> str:
        return " ".join([text[start:end] for start, end in self.spans])


# Dataclasses take no dict as a default, though this one cannot change.
Mention.attributes = Mention.fields = NOTHING  # type: ignore[misc]


class Argument(NamedTuple):
    role: str
    id: str | int  # of a mention, a relation or an event of the same document


@dataclass(frozen=True, slots=True)
class Relation:
    """A labelled link between annotations. An event is one that has a trigger, a mention's id."""

    label: str
    arguments: tuple[Argument, ...]
    id: str | int | None = None
    trigger: str | int | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict, compare=False)
    concepts: tuple[Concept, ...] = field(default=(), compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def targets(self) -> list[str | int]:
        """The ids that it points at."""
        ids = [argument.id for argument in self.arguments]
        return ids if self.trigger is None else [self.trigger, *ids]


@dataclass(slots=True, init=False)
class Document:
    """A text, untouched, and its mentions, which are checked, merged, sorted and made distinct.

    `Document(text)` is unlabelled, while `Document(text, [])` was read and has no mentions.
    `tokens` and `sentences` are sorted offset pairs where the source fixes them, and None where
    they are left to the rules in `tokens.py` and `sentences.py`. `fields` holds the user's own
    keys. `dropped` counts, by kind, what went with the mentions that `with_mentions` replaced.
    """

    text: str
    mentions: list[Mention]
    id: str | int | None
    tokens: Sequence[Span] | None
    sentences: Sequence[Span] | None
    labelled: bool
    relations: tuple[Relation, ...] = field(repr=False)
    events: tuple[Relation, ...] = field(repr=False)
    fields: Mapping[str, Any] = field(repr=False)
    dropped: Mapping[str, int] = field(repr=False, compare=False)

    def __init__(
        self,
        text: str,
        mentions: Iterable[Mention] | None = None,
        id: str | int | None = None,
        tokens: Sequence[Span] | None = None,
        sentences: Sequence[Span] | None = None,
        labelled: bool | None = None,
        relations: Iterable[Relation] = (),
        events: Iterable[Relation] = (),
        fields: Mapping[str, Any] = NOTHING,
        dropped: Mapping[str, int] = NOTHING,
    ) -> None:
        self.text, self.id, self.tokens, self.sentences = text, id, tokens, sentences
        self.relations, self.events = tuple(relations), tuple(events)
        self.fields, self.dropped = fields, dropped
        self.mentions = [_normalised(mention, text) for mention in mentions] if mentions else []
        if len(self.mentions) > 1:
            if len({(each.spans, each.label) for each in self.mentions}) < len(self.mentions):
                self._merge_duplicates()
            self.mentions.sort(key=lambda mention: (mention.spans, mention.label))
        if labelled is None:
            labelled = mentions is not None
        self.labelled = labelled or bool(self.mentions)

    def with_mentions(self, found: Iterable[Mention]) -> Document:
        """A labelled copy with these mentions in place of its own.

        A mention that is found again keeps its id and details. The details of the others go
        with them, as do the relations and events that point at them; `dropped` counts these.
        """
        described = {
            each: each for each in self.mentions if each.id is not None or each.has_details
        }
        if not (described or self.relations or self.events):
            return Document(
                self.text, found, self.id, self.tokens, self.sentences, True, fields=self.fields
            )
        mentions = [_normalised(mention, self.text) for mention in found]
        mentions = [_merged(each, described.pop(each, each)) for each in mentions]
        copy = replace(self, mentions=mentions, labelled=True)
        dropped = count_details(described) + copy.drop_loose_links()
        copy.dropped = dict(dropped)
        return copy

    def drop_loose_links(self) -> Counter[str]:
        """Remove and count the relations and events that point at something that is not here."""
        links = (*self.relations, *self.events)
        known = {each.id for each in self.mentions} | {each.id for each in links}
        pointing_at: dict[str | int | None, list[Relation]] = {}
        for link in links:
            for target in link.targets:
                pointing_at.setdefault(target, []).append(link)
        gone = {target for target in pointing_at if target not in known}
        waiting = list(gone)
        while waiting:  # An event may be the argument of another.
            for link in pointing_at.get(waiting.pop(), ()):
                if link.id not in gone:
                    gone.add(link.id)
                    waiting.append(link.id)
        relations, events = len(self.relations), len(self.events)
        self.relations = tuple(each for each in self.relations if gone.isdisjoint(each.targets))
        self.events = tuple(each for each in self.events if gone.isdisjoint(each.targets))
        return +Counter(relations=relations - len(self.relations), events=events - len(self.events))

    def _merge_duplicates(self) -> None:
        """Equal mentions become one with the details of all, and links follow it."""
        distinct: dict[Mention, Mention] = {}
        renamed: dict[Any, Any] = {}
        for mention in self.mentions:
            kept = distinct[mention] = _merged(distinct.get(mention, mention), mention)
            if mention.id is not None:
                renamed[mention.id] = kept.id
        self.mentions = list(distinct.values())
        self.relations = tuple(_repointed(each, renamed) for each in self.relations)
        self.events = tuple(_repointed(each, renamed) for each in self.events)


def count_details(annotations: Iterable[Mention | Relation]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for each in annotations:
        counts["attributes"] += len(each.attributes)
        counts["concepts"] += len(each.concepts)
        counts["notes"] += len(each.notes)
        # A key that begins with an underscore is a format's own bookkeeping.
        counts["fields of mentions"] += sum(not key.startswith("_") for key in each.fields)
    return +counts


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
    spans = merge_fragments(mention.spans, text)
    return mention if spans == mention.spans else replace(mention, spans=spans)


def _merged(first: Mention, second: Mention) -> Mention:
    """The first of two equal mentions, with the id and details that only the second has."""
    if first is second:
        return first
    return replace(
        first,
        id=second.id if first.id is None else first.id,
        attributes={**second.attributes, **first.attributes},
        concepts=tuple(dict.fromkeys(first.concepts + second.concepts)),
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
        fields={**second.fields, **first.fields},
    )


def _repointed(link: Relation, renamed: Mapping[Any, Any]) -> Relation:
    arguments = tuple(Argument(role, renamed.get(id, id)) for role, id in link.arguments)
    return replace(link, arguments=arguments, trigger=renamed.get(link.trigger, link.trigger))
