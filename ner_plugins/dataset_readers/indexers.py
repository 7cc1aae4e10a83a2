"""Token indexers that turn a whole batch of strings into tensors, with no `Token` objects."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from operator import add
from typing import Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary

from ner_plugins.features.lexicon import Lexicon, zero_digits
from ner_plugins.modules.embedders.lexicon import LEXICON
from ner_plugins.modules.embedders.word_embedding import UNKNOWN, known_namespace
from ner_plugins.modules.tallies import tally
from ner_plugins.resources.word_lists import read_lexicon

Words = Sequence[str]
Counter = dict[str, dict[str, int]]
Tensors = dict[str, torch.Tensor]


class BatchIndexer(TokenIndexer):
    def count_words(self, words: Words, counter: Counter) -> None:
        raise NotImplementedError

    def index_batch(self, batch: Sequence[Words], mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        """`mask` marks where the tokens of `batch` lie in the padded rectangle."""
        raise NotImplementedError

    def count_vocab_items(self, token: Token, counter: Counter) -> None:
        raise ConfigurationError(
            f"{type(self).__name__} works with the readers of ner-plugins only; give other "
            "readers one of AllenNLP's indexers, such as single_id"
        )


def _distinct(words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each word's place among them."""
    places: dict[str, int] = {}
    inverse = [places.setdefault(word, len(places)) for word in words]
    return list(places), np.array(inverse, dtype=np.int64)


def _padded(values: np.ndarray, mask: np.ndarray) -> torch.Tensor:
    padded = np.zeros(mask.shape, dtype=np.int64)
    padded[mask] = values
    return torch.from_numpy(padded)


def _word_ids(
    words: list[str], forms: Iterable[str], namespace: str, vocab: Vocabulary
) -> dict[str, np.ndarray]:
    """The two ids of `WordEmbedding`: of each word's form in training, and of its vector."""
    trained = vocab.get_token_to_index_vocabulary(namespace).get
    known = vocab.get_token_to_index_vocabulary(known_namespace(namespace)).get
    tokens = np.fromiter(map(trained, forms, repeat(UNKNOWN)), np.int64, len(words))
    if vocab.get_vocab_size(known_namespace(namespace)) <= UNKNOWN + 1:
        return {"tokens": tokens, "known": np.full_like(tokens, UNKNOWN)}
    vectors = [known(word) or known(word.lower(), UNKNOWN) for word in words]
    return {"tokens": tokens, "known": np.array(vectors, dtype=np.int64)}


@TokenIndexer.register("words")
class WordIndexer(BatchIndexer):
    """For `word_embedding`. With `bigrams`, each token is taken together with the next."""

    def __init__(
        self, namespace: str = "tokens", lowercase: bool = True, bigrams: bool = False
    ) -> None:
        super().__init__()
        self._namespace, self._lowercase, self._bigrams = namespace, lowercase, bigrams

    def count_words(self, words: Words, counter: Counter) -> None:
        counts = counter[self._namespace]
        for unit in self._units(words):
            counts[self._form(unit)] += 1

    def index_batch(self, batch: Sequence[Words], mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        words, inverse = _distinct(chain.from_iterable(map(self._units, batch)))
        ids = _word_ids(words, map(self._form, words), self._namespace, vocab)
        return {name: _padded(values[inverse], mask) for name, values in ids.items()}

    def _units(self, words: Words) -> Iterable[str]:
        return map(add, words, chain(words[1:], " ")) if self._bigrams else words

    def _form(self, word: str) -> str:
        word = word.lower() if self._lowercase else word
        return word if word.isalpha() else zero_digits(word)


@TokenIndexer.register("spellings")
class SpellingIndexer(BatchIndexer):
    """For `character_cnn`: the characters of each distinct word, between two boundary marks.
    Of a word longer than `max_characters`, both ends are kept."""

    def __init__(self, namespace: str = "token_characters", max_characters: int = 24) -> None:
        super().__init__()
        self._namespace, self._max_characters = namespace, max_characters

    def count_words(self, words: Words, counter: Counter) -> None:
        counts = counter[self._namespace]
        for character in "".join(map(self._spelling, words)):
            counts[character] += 1

    def index_batch(self, batch: Sequence[Words], mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        words, inverse = _distinct(chain.from_iterable(batch))
        spellings = [self._spelling(word) for word in words]
        index = vocab.get_token_to_index_vocabulary(self._namespace).get
        ids = np.array([index(character, UNKNOWN) for character in "".join(spellings)])
        lengths = np.array([len(spelling) for spelling in spellings])
        characters = _padded(ids, np.arange(lengths.max()) < lengths[:, None])
        return {"characters": characters, "words": _padded(inverse, mask)}

    def _spelling(self, word: str) -> str:
        if len(word) > self._max_characters:
            half = self._max_characters // 2
            word = word[:half] + word[-half:]
        return f" {word} "


@TokenIndexer.register("lexicon")
class LexiconIndexer(BatchIndexer):
    """Every lexicon match, with its first and last token counted through the whole batch.

    The file is read only to build a vocabulary. That holds the lexicon from then on, so an
    archive needs no file.
    """

    def __init__(
        self, source: str, single_characters: bool = False, encoding: str = "utf-8"
    ) -> None:
        super().__init__()
        self._source, self._encoding = source, encoding
        self._single_characters = single_characters
        self._lexicon: Optional[Lexicon] = None
        self._words: list[str] = []
        self._built_from: object = None

    def count_words(self, words: Words, counter: Counter) -> None:
        known = counter[known_namespace(LEXICON)]
        if not known:
            known.update(dict.fromkeys(read_lexicon(self._source, self._encoding).words, 1))
        lexicon = self._lexicon_of(known, lambda: known)
        matches = lexicon.match([words])
        for word in matches.words.tolist():
            counter[LEXICON][self._words[word]] += 1
        tally(counter, LEXICON, [self._words[word] for word in matches.outermost().tolist()])

    def index_batch(self, batch: Sequence[Words], mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        known = vocab.get_token_to_index_vocabulary(known_namespace(LEXICON))
        lexicon = self._lexicon_of(known, lambda: (w for w, i in known.items() if i > UNKNOWN))
        matches = lexicon.match(batch)
        distinct, inverse = np.unique(matches.words, return_inverse=True)
        words = [self._words[word] for word in distinct.tolist()]
        ids = _word_ids(words, words, LEXICON, vocab)
        arrays = {name: values[inverse] for name, values in ids.items()}
        arrays |= {"first": matches.first, "last": matches.last, "mask": mask}
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

    def _lexicon_of(self, owner: object, words: Callable[[], Iterable[str]]) -> Lexicon:
        if self._lexicon is None or self._built_from is not owner:
            self._words, self._built_from = list(words()), owner
            self._lexicon = Lexicon.of(self._words, self._single_characters)
        return self._lexicon
