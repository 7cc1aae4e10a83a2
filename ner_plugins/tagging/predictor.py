"""The default predictor of `beam_tagger`: text or tokens in, a tag for each token out."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from allennlp.common.util import JsonDict
from allennlp.data import Batch, DatasetReader, Instance
from allennlp.data.samplers import MaxTokensBatchSampler
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import overlapping_windows, passages_of
from ner_plugins.core.tokens import Tokens
from ner_plugins.features.token_batch import Words
from ner_plugins.formats import json_records as records
from ner_plugins.formats.jsonl import document_from_json
from ner_plugins.predictors.mentions import MentionsPredictor
from ner_plugins.tagging.reader import TokenTagsReader

# Sentences of like length go through the model together, up to this many padded tokens.
_GROUP_TOKENS = 4096
# A longer sentence is tagged in overlapping windows, which bounds memory.
WINDOW = 1024


@Predictor.register("token_tags")
class TokenTagsPredictor(Predictor):
    """Input, output and options are described in docs/taggers.md."""

    reads_documents = True
    load_line = MentionsPredictor.load_line
    dump_line = MentionsPredictor.dump_line

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        n_best: int = 0,
        gates: bool = False,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if n_best < 0:
            raise InputError(f"n_best is {n_best}; give 0 or more")
        self._options = {"n_best": n_best, "gates": gates}
        self._keys = ["tags", *(key for key, wanted in self._options.items() if wanted)]
        self._reader = dataset_reader
        if not isinstance(dataset_reader, TokenTagsReader):
            # allennlp-models' readers, of English treebanks, each take their tokens another way.
            self._reader = TokenTagsReader(
                dataset_reader._token_indexers,
                tokenizer="spacy:en",
                pos_namespace=model.pos_namespace,
            )

    def tag_sentences(
        self, sentences: Sequence[Words], given_pos: Sequence[Words | None] | None = None
    ) -> list[JsonDict]:
        owners, words, pos = [], [], []
        for index, sentence in enumerate(sentences):
            given = given_pos[index] if given_pos else None
            for start, stop, owned in overlapping_windows(0, len(sentence), WINDOW):
                owners.append((index, slice(owned.start, owned.stop)))
                words.append(sentence[start:stop])
                pos.append(None if given is None else given[start:stop])
        found: list[JsonDict] = [{key: [] for key in self._keys} for _ in sentences]
        for (index, part), tagged in zip(owners, self._tag_windows(words, pos), strict=True):
            for key in self._keys:
                found[index][key] += tagged[key][part]
        return found

    def _tag_windows(self, sentences: list[Words], pos: list[Words | None]) -> list[JsonDict]:
        if self._model.pos_embedding is None:
            pos = [None] * len(sentences)
        elif lacking := [index for index, tags in enumerate(pos) if tags is None]:
            predicted = self._reader.parts_of_speech([sentences[index] for index in lacking])
            for index, tags in zip(lacking, predicted, strict=True):
                if tags is None:
                    raise InputError(
                        f"{' '.join(sentences[index])[:60]!r} has no parts of speech, which this "
                        'tagger reads; give "pos" beside "tokens", or the reader a `pos_tagger`'
                    )
                pos[index] = tags
        instances = [
            self._reader.text_to_instance(words, pos=tags)
            for words, tags in zip(sentences, pos, strict=True)
        ]
        return self._tag(instances, self._reader)

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        documents = list(map(document_from_json, inputs))
        groups = list(map(self._sentences, documents))
        words = [sentence.words for group in groups for sentence in group]
        pos = list(chain.from_iterable(map(_given_pos, inputs, groups, strict=True)))
        found = iter(self.tag_sentences(words, pos))
        return [
            self._output(document, group, list(islice(found, len(group))))
            for document, group in zip(documents, groups, strict=True)
        ]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        """For `--use-dataset-reader`."""
        found = self._tag(instances, self._dataset_reader)
        return [
            {"tokens": instance["tokens"].human_readable_repr()} | tagged
            for instance, tagged in zip(instances, found, strict=True)
        ]

    def _sentences(self, document: Document) -> list[Tokens]:
        if document.tokens and document.sentences is None:
            return [Tokens.at(document.text, document.tokens)]
        passages = passages_of(document, self._reader.tokenizer)
        return [passage.tokens for passage in passages if passage.tokens]

    def _tag(self, instances: list[Instance], reader: DatasetReader) -> list[JsonDict]:
        for instance in instances:
            reader.apply_token_indexers(instance)
        sampler = MaxTokensBatchSampler(_GROUP_TOKENS, ["tokens"], padding_noise=0)
        found: dict[int, JsonDict] = {}
        for group in filter(None, sampler.get_batch_indices(instances) if instances else ()):
            batch = Batch([instances[index] for index in group])
            batch.index_instances(self._model.vocab)
            fields = move_to_device(batch.as_tensor_dict(), self.cuda_device)
            found.update(zip(group, self._model.tag(**fields, **self._options), strict=True))
        return [found[index] for index in range(len(instances))]

    def _output(self, document: Document, group: list[Tokens], found: list[JsonDict]) -> JsonDict:
        output: dict[str, Any] = records.with_id(document) | {"text": document.text}
        output["sentences"] = [[tokens.starts[0], tokens.ends[-1]] for tokens in group]
        output["tokens"] = [word for tokens in group for word in tokens.words]
        output["offsets"] = [
            list(span) for tokens in group for span in zip(tokens.starts, tokens.ends, strict=True)
        ]
        return output | {key: [value for one in found for value in one[key]] for key in self._keys}


def _given_pos(record: JsonDict, group: list[Tokens]) -> Sequence[Words | None]:
    pos = records.optional(record, "pos", list)
    if pos is None:
        return [None] * len(group)
    if len(pos) != sum(map(len, group)) or not all(isinstance(tag, str) for tag in pos):
        raise InputError(
            f'"pos" is {records.abridged(pos)} for {sum(map(len, group))} tokens; give one string '
            "for each token"
        )
    remaining = iter(pos)
    return [list(islice(remaining, len(tokens))) for tokens in group]
