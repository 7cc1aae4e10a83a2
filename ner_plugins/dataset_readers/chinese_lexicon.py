"""The reader for Chinese: a token a character, with the words of a lexicon."""

from typing import Any

from allennlp.data import DatasetReader, TokenIndexer

from ner_plugins.core.errors import InputError
from ner_plugins.dataset_readers.indexers import LexiconIndexer, WordIndexer
from ner_plugins.dataset_readers.mentions import MentionsReader
from ner_plugins.modules.embedders.lexicon import LEXICON


@DatasetReader.register("chinese_lexicon")
class ChineseLexiconReader(MentionsReader):
    def __init__(
        self,
        lexicon: str | None = None,
        lexicon_encoding: str = "utf-8",
        single_characters: bool = False,
        bigrams: bool = False,
        token_indexers: dict[str, TokenIndexer] | None = None,
        tokenizer: str = "characters",
        **kwargs: Any,
    ) -> None:
        indexers = dict(token_indexers or {"tokens": WordIndexer()})
        if bigrams:
            indexers["bigrams"] = WordIndexer("bigrams", bigrams=True)
        if lexicon is not None:
            indexers[LEXICON] = LexiconIndexer(lexicon, single_characters, lexicon_encoding)
        super().__init__(indexers, tokenizer, **kwargs)

    def format_of(self, path: str) -> str:
        """A file that shows no other format is read as tagged columns."""
        try:
            format = super().format_of(path)
        except InputError:
            return "conll"
        return "conll" if format == "text" and self._format is None else format
