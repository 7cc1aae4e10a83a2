"""Learning from annotated text how far to trust a list of terms, and teaching its names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ner_plugins.archives.rescoring import TermTrust
from ner_plugins.core.document import Document, Mention
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.decoding.grid import RARE_SHARE, MentionCounts
from ner_plugins.evaluation.pairing import Pair, visible
from ner_plugins.evaluation.scoring import overlapping
from ner_plugins.features.term_table import TermTable, group_of, name_hashes, words_of
from ner_plugins.resources.terms import Term

# Of a label's names that only one document marks, a list from elsewhere seldom has this share.
_COPIED_SHARE = 0.7
# The chance that a term with one of the model's labels is right, before any evidence.
_EVEN = 0.5
# As how many held-out names the precision on the training text counts.
_PRIOR_NAMES = 4
_MOST_MADE_UP = 500


class _Match(NamedTuple):
    """`gold_labels` are of the gold mentions on just its tokens."""

    group: str
    name_hash: int
    gold_labels: list[str]


class TermLearner:
    """A list that was made from the annotated documents has each of their names, which it will not
    have in new text. So where a list looks copied, the names that only one document marks are no
    evidence, and stay out of every held-out score."""

    def __init__(self, terms: Sequence[Term], gold: list[Document], segmenter: Segmenter) -> None:
        self._segmenter, self.groups = segmenter, list(map(group_of, terms))
        self._labels = {mention.label for document in gold for mention in document.mentions}
        names = words_of([term.name for term in terms], segmenter)
        hashes = name_hashes(names).tolist()
        self._whole_table = TermTable.of(names, self.groups)
        self.copied = _copied_names(set(hashes), gold, segmenter)
        kept = [index for index, each in enumerate(hashes) if each not in self.copied]
        self._terms = [(terms[index], hashes[index]) for index in kept]
        self._table = self._whole_table
        if self.copied:
            self._table = TermTable.of([names[i] for i in kept], [self.groups[i] for i in kept])

    def trust(self, gold: list[Document]) -> TermTrust:
        """A group's chance is the precision of its matches, in which each name counts once. The
        table is the one for held-out scores."""
        matches = list(self._matches([(each, each.mentions) for each in gold], only_new=False))
        labels = self._labels_of_groups(matches)
        chances, refuted = {}, []
        for group, names in _outcomes(matches, labels).items():
            is_named = group == labels[group] or len(self._labels) == 1
            chances[group] = chance = _smoothed(names, _EVEN if is_named else 0, 2)
            for name_hash, outcomes in names.items():
                if not all(outcomes) and sum(outcomes) + chance < (len(outcomes) + 1) / 2:
                    refuted.append(name_hash)
        return TermTrust(self._table.stored, labels, chances, sorted(refuted), self._nests(gold))

    def revised(self, trust: TermTrust, held_out: Sequence[Pair]) -> TermTrust:
        """A match matters only where the network misses it, and there it is less often right."""
        refuted = set(trust.refuted)
        matches = [m for m in self._matches(held_out, only_new=True) if m.name_hash not in refuted]
        chances = {
            group: _smoothed(names, trust.chances[group], _PRIOR_NAMES)
            for group, names in _outcomes(matches, trust.labels).items()
        }
        return replace(trust, chances=chances)

    def with_every_name(self, trust: TermTrust) -> TermTrust:
        return replace(trust, table=self._whole_table.stored)

    def made_up_sentences(self, gold: list[Document]) -> list[Document]:
        """Annotated sentences with a trusted name in place of a mention of its label. From these a
        network learns the names, and also their words and spellings in other names."""
        trust, places, random = self.trust(gold), self._places(gold), Random(0)
        refuted = set(trust.refuted)
        names = [
            (term.name, trust.labels[group])
            for term, name_hash in self._terms
            if trust.chances.get(group := group_of(term), 0) >= _EVEN
            and trust.labels[group] in places
            and name_hash
            and name_hash not in refuted
        ]
        count = min(len(names), sum(map(len, places.values())), _MOST_MADE_UP)
        chosen = random.sample(names, count)
        return [_with_name(*random.choice(places[label]), name) for name, label in chosen]

    def _matches(self, pairs: Sequence[Pair], only_new: bool) -> Iterator[_Match]:
        """Those that no longer mention of the pair's second side overrules. With `only_new`, none
        on the same tokens does either."""
        for gold, others in pairs:
            tokens = self._segmenter.tokens(gold)
            labels_at, others_at = defaultdict(list), defaultdict(list)
            for mention in gold.mentions:
                labels_at[tokens.positions(mention)].append(mention.label)
            for positions in map(tokens.positions, others):
                for position in positions:
                    others_at[position].append(set(positions))
            for _, positions, group, name_hash in self._table.match([tokens.words]):
                own = set(positions)
                rivals = [rival for position in positions for rival in others_at[position]]
                if all(rival < own if only_new else not rival > own for rival in rivals):
                    yield _Match(group, name_hash, labels_at[positions])

    def _labels_of_groups(self, matches: list[_Match]) -> dict[str, str]:
        """A group that is none of the model's labels takes the one that its matches mostly have."""
        votes = Counter((each.group, label) for each in matches for label in each.gold_labels)
        labels = {group: label for (group, label), _ in reversed(votes.most_common())}
        if len(self._labels) == 1:
            labels[""] = min(self._labels)
        return labels | {label: label for label in sorted(self._labels)}

    def _places(self, gold: list[Document]) -> dict[str, list[tuple[Document, Mention]]]:
        """By label, the mentions that another name could replace, each with its sentence."""
        places = defaultdict(list)
        for passage in (each for document in gold for each in self._segmenter(document).passages()):
            sentence = passage.excerpt(passage.gold)
            entangled = overlapping(sentence.mentions)
            for mention in sentence.mentions:
                if not mention.is_discontinuous and mention not in entangled:
                    places[mention.label].append((sentence, mention))
        return places

    def _nests(self, gold: list[Document]) -> bool:
        counts = MentionCounts()
        for passage in (each for document in gold for each in self._segmenter(document).passages()):
            counts.add(passage.token_gold())
        return counts.overlaps.get("nested", 0) > RARE_SHARE * counts.total


def _copied_names(listed: set[int], gold: list[Document], segmenter: Segmenter) -> set[int]:
    texts_of, labels_of = defaultdict(set), defaultdict(set)
    for document in gold:
        unbroken = [each for each in document.mentions if not each.is_discontinuous]
        names = words_of([each.text_in(document.text) for each in unbroken], segmenter)
        text = visible(document.text)
        for mention, name_hash in zip(unbroken, name_hashes(names).tolist(), strict=True):
            texts_of[name_hash].add(text)
            labels_of[name_hash].add(mention.label)
    rare = defaultdict(set)
    for name_hash in (each for each, texts in texts_of.items() if len(texts) == 1):
        for label in labels_of[name_hash]:
            rare[label].add(name_hash)
    copied = (own & listed for own in rare.values() if len(own & listed) > _COPIED_SHARE * len(own))
    return set[int]().union(*copied)


def _outcomes(matches: list[_Match], labels: dict[str, str]) -> dict[str, dict[int, list[bool]]]:
    """For each group that has a label, and each of its names, whether each match was right."""
    outcomes: dict[str, dict[int, list[bool]]] = {group: defaultdict(list) for group in labels}
    for group, name_hash, gold_labels in matches:
        if group in labels:
            outcomes[group][name_hash].append(labels[group] in gold_labels)
    return outcomes


def _smoothed(names: dict[int, list[bool]], prior: float, prior_names: int) -> float:
    right = sum(sum(outcomes) / len(outcomes) for outcomes in names.values())
    return (right + prior * prior_names) / (len(names) + prior_names)


def _with_name(sentence: Document, replaced: Mention, name: str) -> Document:
    start, end = replaced.start, replaced.end

    def moved(offset: int) -> int:
        return offset if offset < end else offset + len(name) - (end - start)

    mentions = [
        Mention(each.label, tuple((moved(first), moved(stop)) for first, stop in each.spans))
        for each in sentence.mentions
    ]
    return Document(sentence.text[:start] + name + sentence.text[end:], mentions)
