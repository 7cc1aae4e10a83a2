"""The step that follows the finding of mentions: it gives them their concepts and attributes."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from ner_plugins.core.document import NOTHING, Concept, Document, Mention, terminology_of
from ner_plugins.core.passages import Passage, SegmentedText
from ner_plugins.details.attributes import AttributeClassifier
from ner_plugins.details.code_classifier import Wording
from ner_plugins.details.letter_grams import plain_name
from ner_plugins.details.linker import Linker
from ner_plugins.details.meanings import Encoder
from ner_plugins.evaluation.details import NO_PREFIX
from ner_plugins.features.text_pieces import remembering_vectors

if TYPE_CHECKING:
    from ner_plugins.resources.terms import Term


@dataclass(frozen=True)
class Detailer:
    linker: Linker = field(default_factory=Linker)
    classifier: AttributeClassifier | None = None

    def __bool__(self) -> bool:
        return bool(self.linker.terminologies or self.classifier)

    @cached_property
    def attribute_names(self) -> frozenset[str]:
        return frozenset(
            each.name for each in (self.classifier.attributes if self.classifier else ())
        )

    def sharing_vectors(self) -> AbstractContextManager[None]:
        """Around both the finding of mentions and this step, so that an encoder reads once."""
        needs_vectors = self.classifier is not None and self.classifier.vector_weights is not None
        return remembering_vectors() if needs_vectors else nullcontext()

    def for_labels(self, labels: Iterable[str]) -> Detailer:
        return replace(self, linker=replace(self.linker, labels=list(labels)))

    def with_terms(self, terms: Sequence[Term], encoder: Encoder | None) -> Detailer:
        """A list without codes changes nothing."""
        if not any(term.code for term in terms):
            return self
        return replace(self, linker=self.linker.with_terms(terms, encoder))

    def summary(self) -> dict[str, Any]:
        """For the card: how many codes each terminology has, and the values of attributes."""
        codes = {name or NO_PREFIX: len(each) for name, each in self.linker.terminologies.items()}
        attributes = {
            each.name: ", ".join(json.dumps(v, ensure_ascii=False) for v in each.values[1:])
            for each in (self.classifier.attributes if self.classifier else ())
        }
        return {key: part for key, part in (("codes", codes), ("attributes", attributes)) if part}

    def __call__(
        self,
        texts: Sequence[SegmentedText],
        found: Sequence[Sequence[Mention]],
        encoder: Encoder | None,
    ) -> list[list[Mention]]:
        """The mentions of each text with their details. Those that one has already stay."""
        placed = [
            (text, own) for text, own in zip(texts, found, strict=True) if own and text.tokens
        ]
        mentions = [mention for _, own in placed for mention in own]
        attributes: Sequence[Mapping[str, Any]] = [NOTHING] * len(mentions)
        concepts: Sequence[Sequence[Concept]] = [()] * len(mentions)
        if self.classifier and placed:
            attributes = self.classifier(placed, encoder)
        if self.linker.terminologies:
            wordings = [
                Wording(mention.label, plain_name(mention.text_in(text.document.text)))
                for text, own in placed
                for mention in own
            ]
            concepts = list(map(self.linker(wordings, encoder).__getitem__, wordings))
        detailed = map(_with_details, mentions, attributes, concepts, strict=True)
        return [
            [next(detailed) for _ in own] if text.tokens else list(own)
            for text, own in zip(texts, found, strict=True)
        ]

    def in_passages(
        self,
        passages: Sequence[Passage],
        found: Sequence[Sequence[Mention]],
        encoder: Encoder | None,
    ) -> list[list[Mention]]:
        """The same for the mentions of passages, which share their texts."""
        by_text: dict[SegmentedText, list[Mention]] = {}
        for passage, mentions in zip(passages, found, strict=True):
            by_text.setdefault(passage.whole, []).extend(mentions)
        detailed = map(iter, self(list(by_text), list(by_text.values()), encoder))
        unclaimed = dict(zip(by_text, detailed, strict=True))
        return [
            list(islice(unclaimed[passage.whole], len(mentions)))
            for passage, mentions in zip(passages, found, strict=True)
        ]

    def in_place_of_given(self, document: Document, found: Iterable[Mention]) -> Document:
        """`with_mentions`, except that what this model decides is never taken over from the given
        mentions. Otherwise gold codes would pass for the model's, and be scored as right."""
        if not any(mention.attributes or mention.concepts for mention in document.mentions):
            return document.with_mentions(found)
        found = list(found)
        bare = replace(document, mentions=list(map(self._without_own, document.mentions)))
        annotated, news = bare.with_mentions(found), {mention: mention for mention in found}
        dropped = Counter(annotated.dropped)
        for given, kept in zip(document.mentions, bare.mentions, strict=True):
            new = news.get(given, kept)
            ids = {concept.id for concept in (*kept.concepts, *new.concepts)}
            dropped["concepts"] += sum(concept.id not in ids for concept in given.concepts)
            dropped["attributes"] += sum(
                name not in kept.attributes and new.attributes.get(name, False) != value
                for name, value in given.attributes.items()
            )
        annotated.dropped = dict(+dropped)
        return annotated

    def _without_own(self, mention: Mention) -> Mention:
        names, terminologies = self.attribute_names, self.linker.terminologies
        return replace(
            mention,
            attributes={
                name: each for name, each in mention.attributes.items() if name not in names
            },
            concepts=tuple(
                c for c in mention.concepts if terminology_of(c.id) not in terminologies
            ),
        )


def _with_details(
    mention: Mention, attributes: Mapping[str, Any], concepts: Sequence[Concept]
) -> Mention:
    if mention.has_details:
        given = {terminology_of(concept.id) for concept in mention.concepts}
        concepts = [*mention.concepts, *(c for c in concepts if terminology_of(c.id) not in given)]
        attributes = {**attributes, **mention.attributes}
    label, spans, notes, fields = mention.label, mention.spans, mention.notes, mention.fields
    return Mention(label, spans, mention.score, mention.id, attributes, concepts, notes, fields)
