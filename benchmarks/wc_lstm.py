"""`resume/wc_lstm` against allennlp-models' `crf_tagger` of the same hidden size and batch size.

Run it from a folder that has data/resume and data/jieba; see docs/speed.md.
"""

import tempfile
from pathlib import Path

import timing
from allennlp.common import Params
from allennlp.data import DatasetReader, Token
from allennlp.predictors import Predictor
from allennlp_models.tagging.models import crf_tagger  # noqa: F401

from ner_plugins.formats import read_documents

EPOCHS = 1


class CharacterTagger(Predictor):
    """The stock tagging predictor, with characters for tokens instead of a spaCy model's."""

    def _json_to_instance(self, json_dict):
        return self._dataset_reader.text_to_instance([Token(c) for c in json_dict["sentence"]])

    def predict_batch_instance(self, instances):
        # Only the tags are kept: writing out the logits too would slow the peer unfairly.
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        return [{"tags": output["tags"]} for output in self._model.forward_on_instances(instances)]


def peer_config(ours: Params, folder: Path) -> Params:
    paths = {}
    for key in ("train_data_path", "validation_data_path"):
        sentences = Path(ours[key]).read_text(encoding="utf-8").strip().split("\n\n")
        lines = [sentence.replace(" ", "###").replace("\n", " ") for sentence in sentences]
        (folder / key).write_text("\n".join(lines), encoding="utf-8")
        paths[key] = str(folder / key)
    batch_size = ours["data_loader"]["batch_sampler"]["batch_size"]
    embedding = {"type": "embedding", "embedding_dim": 50}
    return Params(
        paths
        | {
            "dataset_reader": {"type": "sequence_tagging"},
            "model": {
                "type": "crf_tagger",
                "label_encoding": "BMES",
                # Its span metric crashes on Resume's training file.
                "calculate_span_f1": False,
                "dropout": 0.5,
                "text_field_embedder": {"token_embedders": {"tokens": embedding}},
                "encoder": {
                    "type": "lstm",
                    "input_size": 50,
                    "hidden_size": ours["model"]["hidden_size"],
                    "bidirectional": True,
                },
            },
            "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": batch_size}},
            "trainer": {"optimizer": "adam", "grad_norm": 5, "run_confidence_checks": False},
        }
    )


def measure(params: Params, predictor_class, texts) -> dict[str, float]:
    reader = DatasetReader.from_params(params["dataset_reader"].duplicate())
    model, epoch = timing.train(params, EPOCHS)
    predictor = predictor_class(model, reader)
    return {
        "an epoch with validation": epoch,
        "predict, batches of 1": timing.predict(predictor, texts, 1),
        "predict, batches of 64": timing.predict(predictor, texts, 64),
        "predict, batches of 256": timing.predict(predictor, texts, 256),
    }


def main() -> None:
    recipe = Params.from_file(timing.RECIPES / "resume/wc_lstm.jsonnet")
    texts = [
        document.text
        for split in ("dev", "test")
        for document in read_documents(f"data/resume/{split}.char.bmes")
    ]
    with tempfile.TemporaryDirectory() as folder:
        theirs = measure(peer_config(recipe, Path(folder)), CharacterTagger, texts)
    ours = measure(recipe, Predictor.by_name("mentions"), texts)
    print(f"predicting {len(texts)} sentences, {sum(map(len, texts))} characters")
    for task, seconds in ours.items():
        peer = theirs[task]
        print(f"{task:26} ours {seconds:7.3f} s  crf_tagger {peer:7.3f} s  {peer / seconds:.1f}x")


if __name__ == "__main__":
    main()
