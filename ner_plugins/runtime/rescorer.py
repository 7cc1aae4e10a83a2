"""The last step of a model: its scores are calibrated, and the matches of its terms are added."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ner_plugins.archives.rescoring import Rescoring, TermTrust
from ner_plugins.core.document import Document
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.features.term_table import TermTable, group_of, words_of
from ner_plugins.features.token_batch import Words
from ner_plugins.features.word_table import hashes_of

if TYPE_CHECKING:
    from ner_plugins.resources.terms import Term

logger = logging.getLogger(__name__)

# Unless a threshold says otherwise, a match counts if it has this chance of being right.
LEAST_CHANCE = 0.4
_NAMED_GROUPS = 5


class Rescorer:
    def __init__(self, rescoring: Rescoring) -> None:
        self.calibration, self._trust = rescoring.calibration, rescoring.terms
        self.least_chance = LEAST_CHANCE
        self._table = TermTable(**self._trust.table) if self._trust else None
        self._refuted = frozenset(self._trust.refuted if self._trust else ())
        self._trained_validation = frozenset(rescoring.trained_validation)

    @property
    def has_terms(self) -> bool:
        return self._trust is not None

    def __call__(self, sentences: Sequence[Words], found: list[Predictions]) -> list[Predictions]:
        if calibration := self.calibration:
            found = [[(mention, calibration(raw)) for mention, raw in own] for own in found]
        if self._table and (trust := self._trust):
            found = list(found)
            for sentence, positions, group, name_hash in self._table.match(sentences):
                chance = trust.chances.get(group, 0)
                if chance >= self.least_chance and name_hash not in self._refuted:
                    mention = TokenMention(trust.labels[group], positions)
                    found[sentence] = with_match(found[sentence], mention, chance, trust.nests)
        return found

    def use_terms(self, terms: Sequence[Term], segmenter: Segmenter) -> None:
        """In place of the list that the model was trained with."""
        assert self._trust
        groups = list(map(group_of, terms))
        self._table = TermTable.of(words_of([term.name for term in terms], segmenter), groups)
        if warning := unused_groups(groups, self._trust):
            logger.warning("warning: %s", warning)

    def warn_if_trained_on(self, documents: Iterable[Document]) -> None:
        """Only once."""
        if self._trained_validation and self._trained_validation & set(text_hashes(documents)):
            self._trained_validation = frozenset()
            logger.warning(
                "warning: the model was trained on this text, so a score on it is far too high; "
                "the folder held_out of its run has predictions by models that were not"
            )


def with_match(found: Predictions, match: TokenMention, chance: float, nests: bool) -> Predictions:
    """A match yields to a mention that reaches beyond it, and to a surer one on the same tokens.
    It takes the place of the mentions within it, unless they may nest."""
    tokens, kept = set(match.positions), []
    for mention, score in found:
        if tokens.isdisjoint(mention.positions):
            kept.append((mention, score))
        elif mention.positions == match.positions:
            if score >= chance:
                return found
        elif not tokens.issuperset(mention.positions):
            return found
        elif nests and mention.label != match.label:
            kept.append((mention, score))
    return [*kept, (match, chance)]


def unused_groups(groups: Iterable[str], trust: TermTrust) -> str | None:
    """What to tell the user of the terms whose matches add no mention."""
    unused = Counter(each for each in groups if trust.chances.get(each, 0) < LEAST_CHANCE)
    if not unused:
        return None
    named = ", ".join(group or "no label" for group, _ in unused.most_common(_NAMED_GROUPS))
    return (
        f"{unused.total():,} of the terms ({named}) add no mentions, because the annotated text "
        "does not show their matches to be mentions of one label"
    )


def text_hashes(documents: Iterable[Document]) -> list[int]:
    return hashes_of(document.text for document in documents).tolist()
