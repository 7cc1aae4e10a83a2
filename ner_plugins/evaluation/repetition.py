"""How often annotated documents repeat a mention's phrase, and whether they mark it alike."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from ner_plugins.core.passages import SegmentedText
from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.grid import is_unbroken
from ner_plugins.decoding.repeats import phrase_at


@dataclass
class Repetition:
    """Of unbroken mentions. `repeated` ones have the label and phrase of an earlier one in their
    document. `unmarked` are the other places of such a phrase, outside any longer mention."""

    mentions: int = 0
    repeated: int = 0
    unmarked: int = 0

    def add(self, text: SegmentedText) -> None:
        words = phrase_at(text.tokens.words, range(len(text.tokens)))
        gold = (TokenMention(m.label, text.tokens.positions(m)) for m in text.document.mentions)
        unbroken = {mention for mention in gold if mention.positions and is_unbroken(mention)}
        marked = Counter((label, phrase_at(words, positions)) for label, positions in unbroken)
        self.mentions += len(unbroken)
        self.repeated += len(unbroken) - len(marked)
        places, around = defaultdict(list), defaultdict(list)
        for position, word in enumerate(words):
            places[word].append(position)
        for mention in unbroken:
            for position in mention.positions:
                around[position].append(mention)

        def is_unmarked(label: str, phrase: tuple[str, ...], first: int) -> bool:
            last = first + len(phrase) - 1
            return words[first : last + 1] == phrase and not any(
                last <= other.positions[-1]
                and (other.label == label or len(other.positions) > len(phrase))
                for other in around[first]
            )

        for label, phrase in marked:
            self.unmarked += sum(is_unmarked(label, phrase, at) for at in places[phrase[0]])

    @property
    def repeated_share(self) -> float:
        return self.repeated / max(self.mentions, 1)

    @property
    def agreement(self) -> float:
        """The share of a phrase's further places that have its label."""
        return self.repeated / max(self.repeated + self.unmarked, 1)
