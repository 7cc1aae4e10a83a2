"""The reader for one tag a token, from CoNLL-U and column files."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from allennlp.common.util import lazy_groups_of
from allennlp.data import DatasetReader, Instance, TokenIndexer
from allennlp.data.fields import SequenceLabelField
from allennlp.predictors import Predictor

from ner_plugins.archives.contents import POS_TAGGER_FILE
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, reading
from ner_plugins.dataset_readers.indexers import SpellingIndexer
from ner_plugins.features.token_batch import Words
from ner_plugins.formats.source import Source, files_of
from ner_plugins.tagging.feature_indexer import FeatureIndexer
from ner_plugins.tagging.treebank_tokenizers import tokenizer_named
from ner_plugins.tagging.words_field import WordsField

_SENTENCES_AT_ONCE = 1024


@DatasetReader.register("token_tags")
class TokenTagsReader(DatasetReader):
    """One instance for each sentence. Options are described in docs/taggers.md."""

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer] | None = None,
        token_column: int | str | None = None,
        tag_column: int | str | None = None,
        pos_column: int | str | None = None,
        pos_tagger: str | None = None,
        tagged: bool = True,
        tokenizer: str = "words",
        label_namespace: str = "labels",
        pos_namespace: str = "pos_tags",
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.token_indexers = token_indexers or {"tokens": FeatureIndexer()}
        if all(isinstance(indexer, SpellingIndexer) for indexer in self.token_indexers.values()):
            raise InputError("`spellings` does not show where a sentence ends; add `words` to it")
        self.tokenizer = tokenizer_named(tokenizer)
        self._token_column, self._tag_column = token_column, tag_column
        self._pos_column, self._tagged, self._encoding = pos_column, tagged, encoding
        self._label_namespace, self._pos_namespace = label_namespace, pos_namespace
        self._pos_tagger = None if pos_tagger is None else self._tagger_in_run(Path(pos_tagger))

    def parts_of_speech(self, sentences: Sequence[Words]) -> Sequence[Words | None]:
        """What `pos_tagger` gives each sentence, or None without one."""
        if self._pos_tagger is None:
            return [None] * len(sentences)
        return [found["tags"] for found in self._pos_tagger.tag_sentences(sentences)]

    def text_to_instance(
        self, tokens: Words, tags: Words | None = None, pos: Words | None = None
    ) -> Instance:
        words = WordsField(tokens)
        fields = {"tokens": words}
        if tags is not None:
            fields["tags"] = SequenceLabelField(tags, words, self._label_namespace)
        if pos is not None:
            fields[self._pos_namespace] = SequenceLabelField(pos, words, self._pos_namespace)
        return Instance(fields)

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].indexers = self.token_indexers

    def _read(self, file_path: str) -> Iterator[Instance]:
        is_empty = True
        for group in lazy_groups_of(self._sentences(Path(file_path)), _SENTENCES_AT_ONCE):
            is_empty = False
            if self._pos_column is None:
                predicted = self.parts_of_speech([sentence["tokens"] for sentence in group])
                group = [one | {"pos": pos} for one, pos in zip(group, predicted, strict=True)]
            yield from (self.text_to_instance(**sentence) for sentence in group)
        if is_empty:
            raise InputError("holds no sentences; give a file with one token a line", file_path)

    def _sentences(self, path: Path) -> Iterator[dict[str, list[str]]]:
        from ner_plugins.tagging.tagged_files import read_columns, read_conllu

        columns: dict[str, Any] = {"tokens": self._token_column}
        if self._tagged:
            columns["tags"] = self._tag_column
        if self._pos_column is not None:
            columns["pos"] = self._pos_column
        has_names = any(isinstance(column, str) for column in columns.values())
        with files_of(Source(path, self._encoding)) as sources:
            for source in sources:
                if has_names or ".conllu" in source.path.name.lower():
                    read, defaults = read_conllu, {"tokens": "form", "tags": "upos"}
                else:
                    read, defaults = read_columns, {"tokens": 1, "tags": None}  # type: ignore[assignment, dict-item]
                chosen = [defaults[key] if one is None else one for key, one in columns.items()]
                for values in read(source, chosen):
                    yield dict(zip(columns, values, strict=True))

    def _tagger_in_run(self, archive: Path) -> Predictor:
        """Loaded at once, since AllenNLP deletes the folder that it extracts an archive to."""
        if self.serialization_dir is not None:
            copy = Path(self.serialization_dir) / POS_TAGGER_FILE
            if not copy.exists():
                with reading(archive), atomic_output(copy) as scratch:
                    shutil.copyfile(archive, scratch)
            archive = copy
        return Predictor.from_path(archive, "token_tags", import_plugins=False)
