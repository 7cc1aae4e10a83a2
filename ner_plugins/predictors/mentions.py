"""The default predictor of our NER models: documents in, documents with mentions out."""

import json
from collections.abc import Sequence

import torch
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import Passage
from ner_plugins.formats.json_records import UNREADABLE
from ner_plugins.formats.jsonl import document_from_json, document_to_json


@Predictor.register("mentions")
class MentionsPredictor(Predictor):
    reads_documents = True  # See host/prediction.py.

    def __init__(self, model: Model, dataset_reader: DatasetReader, frozen: bool = True) -> None:
        super().__init__(model, dataset_reader, frozen)
        dataset_reader.keeps_unlabelled = True
        self.pipeline = model.pipeline(dataset_reader.segmenter, dataset_reader.token_indexers)

    def predict_documents(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with the model's mentions in place of their own."""
        return self.pipeline(documents)

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        documents = [document_from_json(record) for record in inputs]
        return [document_to_json(document) for document in self.predict_documents(documents)]

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        """For `--use-dataset-reader`, where the host asks for one output a passage."""
        passages = [instance["batch"].passage for instance in instances]
        with torch.inference_mode():
            found, _ = self._model.read_passages(passages, self._dataset_reader.token_indexers)
        return list(map(document_to_json, map(Passage.excerpt, passages, found, strict=True)))

    def load_line(self, line: str) -> JsonDict:
        """A line that opens with a brace is a JSON document; any other is the text itself."""
        line = line.removeprefix("\ufeff").removesuffix("\n")
        if not line.lstrip().startswith("{"):
            return {"text": line}
        try:
            return json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"the line {line[:60]!r} is not whole JSON ({error}); give one object a line"
            ) from None
        except RecursionError, ValueError:
            raise InputError(UNREADABLE) from None

    def dump_line(self, outputs: JsonDict) -> str:
        # Half a surrogate pair cannot be written as UTF-8, so it alone goes back to its escape.
        line = json.dumps(outputs, ensure_ascii=False)
        return line.encode("utf-8", "backslashreplace").decode("utf-8") + "\n"
