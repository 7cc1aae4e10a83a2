"""The default predictor of our NER models: documents in, documents with mentions out."""

import json
from collections.abc import Sequence
from dataclasses import replace

from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.predictors import Predictor

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import Passage
from ner_plugins.dataset_readers.passage_field import PassageBatch
from ner_plugins.formats.json_records import UNREADABLE
from ner_plugins.formats.jsonl import document_from_json, document_to_json


@Predictor.register("mentions")
class MentionsPredictor(Predictor):
    reads_documents = True  # See host/prediction.py.

    def predict_documents(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with the model's mentions in place of their own."""
        passages = [list(self._dataset_reader.passages(document)) for document in documents]
        found = iter(self._find([passage for group in passages for passage in group]))
        return [
            replace(document, mentions=[mention for _ in group for mention in next(found)])
            for document, group in zip(documents, passages, strict=True)
        ]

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
        return [
            document_to_json(passage.excerpt(mentions))
            for passage, mentions in zip(passages, self._find(passages), strict=True)
        ]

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
        except (RecursionError, ValueError):
            raise InputError(UNREADABLE) from None

    def dump_line(self, outputs: JsonDict) -> str:
        # Half a surrogate pair cannot be written as UTF-8, so it alone goes back to its escape.
        line = json.dumps(outputs, ensure_ascii=False)
        return line.encode("utf-8", "backslashreplace").decode("utf-8") + "\n"

    def _find(self, passages: Sequence[Passage]) -> list[list[Mention]]:
        return self._model.find_mentions(
            PassageBatch(passages, self._dataset_reader.token_indexers)
        )
