"""Our features as AllenNLP's token indexers. Each takes a whole batch, with no `Token` objects."""

from collections import Counter as Counts

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary

from ner_plugins.archives.contents import IN_ARCHIVE
from ner_plugins.core.errors import InputError
from ner_plugins.features.lexicon import Lexicon
from ner_plugins.features.lexicon_words import LexiconWords
from ner_plugins.features.text_pieces import TextPieces, WordsWithVectors
from ner_plugins.features.token_batch import TokenBatch, Words, padded
from ner_plugins.features.word_pieces import PieceWindows
from ner_plugins.features.word_table import UNKNOWN, character_table, word_table
from ner_plugins.features.words import Arrays, Spellings, WordIds, bigrams_of, spelling, word_form
from ner_plugins.host.vocabulary import Counter, Survey, survey_in
from ner_plugins.modules.described import description_of
from ner_plugins.modules.embedders.lexicon import LEXICON
from ner_plugins.modules.embedders.transformer import transformer_of
from ner_plugins.modules.embedders.word_embedding import known_namespace
from ner_plugins.resources.word_lists import read_plain_lexicon
from ner_plugins.runtime.array_model import Feature

Tensors = dict[str, torch.Tensor]

# Sentences that are matched at once while a vocabulary is built.
_COUNTING_BATCH = 2000


class BatchIndexer(TokenIndexer):
    """A subclass counts what it needs of the training words, and builds its feature from the
    vocabulary that they gave."""

    _built: tuple[Vocabulary, Feature] | None = None

    def count_words(self, words: Words, counter: Counter) -> None:
        raise NotImplementedError

    def build_feature(self, vocab: Vocabulary) -> Feature:
        raise NotImplementedError

    def laid_out(self, arrays: Arrays, batch: TokenBatch, mask: np.ndarray) -> Arrays:
        """The feature's arrays as its embedder takes them, for a padded batch."""
        raise NotImplementedError

    def feature(self, vocab: Vocabulary) -> Feature:
        if self._built is None or self._built[0] is not vocab:
            self._built = vocab, self.build_feature(vocab)
        return self._built[1]

    def index_batch(self, batch: TokenBatch, mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        """`mask` marks where the batch's tokens lie in the padded rectangle."""
        arrays = self.laid_out(self.feature(vocab)(batch), batch, mask)
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

    def count_vocab_items(self, token: Token, counter: Counter) -> None:
        raise ConfigurationError(
            f"{type(self).__name__} works with the readers of ner-plugins only; give other "
            "readers one of AllenNLP's indexers, such as single_id"
        )


@TokenIndexer.register("words")
class WordIndexer(BatchIndexer):
    """For `word_embedding`. With `bigrams`, each token is taken together with the next."""

    def __init__(
        self, namespace: str = "tokens", lowercase: bool = True, bigrams: bool = False
    ) -> None:
        super().__init__()
        self._namespace, self._lowercase, self._bigrams = namespace, lowercase, bigrams

    def count_words(self, words: Words, counter: Counter) -> None:
        survey_in(counter, Survey)
        counts = counter[self._namespace]
        for unit in bigrams_of(words) if self._bigrams else words:
            counts[word_form(unit, self._lowercase)] += 1

    def build_feature(self, vocab: Vocabulary) -> WordIds:
        namespaces = self._namespace, known_namespace(self._namespace)
        trained, known = (word_table(vocab.get_token_to_index_vocabulary(n)) for n in namespaces)
        return WordIds(trained, known, self._lowercase, self._bigrams)

    def laid_out(self, arrays: Arrays, batch: TokenBatch, mask: np.ndarray) -> Arrays:
        rows = slice(None) if self._bigrams else batch.word_of
        return {name: padded(ids[rows], mask) for name, ids in arrays.items()}


@TokenIndexer.register("spellings")
class SpellingIndexer(BatchIndexer):
    """For `character_cnn`. Of a word longer than `max_characters`, both ends are kept."""

    def __init__(self, namespace: str = "token_characters", max_characters: int = 24) -> None:
        super().__init__()
        self._namespace, self._max_characters = namespace, max_characters

    def count_words(self, words: Words, counter: Counter) -> None:
        counts = counter[self._namespace]
        for character in "".join([spelling(word, self._max_characters) for word in words]):
            counts[character] += 1

    def build_feature(self, vocab: Vocabulary) -> Spellings:
        ids = vocab.get_token_to_index_vocabulary(self._namespace)
        return Spellings(character_table(ids), self._max_characters)

    def laid_out(self, arrays: Arrays, batch: TokenBatch, mask: np.ndarray) -> Arrays:
        return arrays | {"words": padded(batch.word_of, mask)}


@TokenIndexer.register("word_pieces")
class WordPieceIndexer(BatchIndexer):
    """For `transformer`, whose tokenizer it takes from the description."""

    def count_words(self, words: Words, counter: Counter) -> None:
        """The transformer's own vocabulary is fixed."""

    def build_feature(self, vocab: Vocabulary) -> Feature:
        return PieceWindows(**vars(transformer_of(vocab).pieces))

    def laid_out(self, arrays: Arrays, batch: TokenBatch, mask: np.ndarray) -> Arrays:
        owners = np.append(np.flatnonzero(mask), -1)[arrays["owners"]]
        return arrays | {"owners": owners, "sizes": padded(arrays["sizes"], mask)}


@TokenIndexer.register("text_pieces")
class TextPieceIndexer(WordPieceIndexer):
    """For `frozen_transformer`, which has read the sentences by the time that they are batched."""

    def build_feature(self, vocab: Vocabulary) -> TextPieces:
        return TextPieces(**vars(transformer_of(vocab).pieces))

    def index_batch(self, batch: TokenBatch, mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        if not isinstance(batch.sentences[0], WordsWithVectors):
            raise ConfigurationError(
                "text_pieces is for the frozen_transformer of an NER model; take word_pieces here"
            )
        vectors = torch.from_numpy(self.feature(vocab)(batch)["vectors"])
        rectangle = torch.zeros(*mask.shape, vectors.shape[1])
        rectangle[torch.from_numpy(mask)] = vectors.float()
        return {"vectors": rectangle}


@TokenIndexer.register("lexicon")
class LexiconIndexer(BatchIndexer):
    """For `lexicon`. The file is read only to build a vocabulary. That holds the lexicon from
    then on, so an archive needs no file."""

    def __init__(
        self, source: str, single_characters: bool = False, encoding: str = "utf-8"
    ) -> None:
        super().__init__()
        self._source, self._encoding = source, encoding
        self._single_characters = single_characters

    def count_words(self, words: Words, counter: Counter) -> None:
        survey_in(counter, LEXICON, lambda: _LexiconSurvey(self)).sentences.append(words)

    def count_matches(self, sentences: list[Words], vocab: Vocabulary, counter: Counter) -> None:
        is_new = self._source != IN_ARCHIVE
        if is_new:
            entries = read_plain_lexicon(self._source, self._encoding).words
            vocab.add_tokens_to_namespace(entries, known_namespace(LEXICON))
        words = _lexicon_words(vocab)
        lexicon, outermost = Lexicon.of(words, self._single_characters), Counts[str]()
        counts = counter[LEXICON]
        for first in range(0, len(sentences), _COUNTING_BATCH):
            matches = lexicon.match(sentences[first : first + _COUNTING_BATCH])
            outermost.update(words[word] for word in matches.outermost().tolist())
            for word in matches.words.tolist():
                counts[words[word]] += 1
        if is_new and not counts:
            raise InputError(
                f"none of its {len(words):,} entries, such as {words[0][:40]!r}, occurs in the "
                "training text; give a lexicon of that language, with one word a line",
                self._source,
            )
        description = description_of(vocab)
        description.lexicon_counts = dict(outermost + Counts(description.lexicon_counts))

    def build_feature(self, vocab: Vocabulary) -> LexiconWords:
        words, trained = _lexicon_words(vocab), vocab.get_token_to_index_vocabulary(LEXICON)
        ids = np.array([trained.get(word, UNKNOWN) for word in words], np.int32)
        return LexiconWords(Lexicon.of(words, self._single_characters).arrays(), ids, UNKNOWN + 1)

    def laid_out(self, arrays: Arrays, batch: TokenBatch, mask: np.ndarray) -> Arrays:
        return arrays | {"mask": mask}


class _LexiconSurvey(Survey):
    """Matching waits for the vocabulary, which has the lexicon when a model is fine-tuned."""

    def __init__(self, indexer: LexiconIndexer) -> None:
        self._indexer = indexer
        self.sentences: list[Words] = []

    def finish(self, vocab: Vocabulary, counter: Counter) -> None:
        self._indexer.count_matches(self.sentences, vocab, counter)


def _lexicon_words(vocab: Vocabulary) -> list[str]:
    return list(vocab.get_token_to_index_vocabulary(known_namespace(LEXICON)))[UNKNOWN + 1 :]
