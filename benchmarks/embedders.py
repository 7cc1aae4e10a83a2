"""Our ELMo and transformer embedders against AllenNLP's own, on CADEC. See docs/speed.md."""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import timing
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import lazy_groups_of, prepare_environment
from allennlp.data.token_indexers import PretrainedTransformerMismatchedIndexer
from allennlp.models import load_archive
from allennlp.modules.token_embedders import PretrainedTransformerMismatchedEmbedder
from allennlp.predictors import Predictor
from transformers import AutoTokenizer

from ner_plugins.core.document import Document
from ner_plugins.evaluation.scoring import Scorer

sys.path.append(str(timing.RECIPES.parent))
from tests.support import write_elmo  # noqa: E402

FULL_SIZE = {"dim": 512, "cell": 4096, "letter_dim": 16, "highways": 2, "spread": 0.02}
FILTERS = [(1, 32), (2, 32), (3, 64), (4, 128), (5, 256), (6, 512), (7, 1024)]
EMBEDDERS = "model.text_field_embedder.token_embedders"


def five_epochs(embedder: dict, sentences: int) -> float:
    changes = {
        f"{EMBEDDERS}.elmo": embedder,
        f"{EMBEDDERS}.tokens.pretrained_file": "data/glove/glove.6B.50d.subset.txt.gz",
        "dataset_reader.max_instances": sentences,
        "validation_data_path": None,
        "trainer.num_epochs": 5,
        "trainer.patience": None,
        "trainer.checkpointer": {"save_completed_epochs": False},
    }
    params = Params.from_file(timing.RECIPES / "cadec/transition_elmo.jsonnet", changes)
    prepare_environment(params)
    with tempfile.TemporaryDirectory() as folder:
        loop = TrainModel.from_params(params, serialization_dir=folder, local_rank=0)
        start = time.perf_counter()
        loop.run()
        return time.perf_counter() - start


def elmo(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options, weights = write_elmo(Path(folder), filters=FILTERS, **FULL_SIZE)
        ours, stock = (
            five_epochs(embedder | {"options_file": options}, arguments.sentences)
            for embedder in (
                {"type": "cached_elmo", "pretrained_file": weights},
                {"type": "elmo_token_embedder", "weight_file": weights, "dropout": 0},
            )
        )
    print(f"ELMo, five epochs: ours {ours:.0f} s, AllenNLP's {stock:.0f} s, {stock / ours:.1f}x")


def seconds_and_f1(predictor: Predictor, gold: list[Document], batch_size: int):
    texts = [Document(document.text) for document in gold]
    predictor.predict_documents(texts[:2])
    start, scorer = time.perf_counter(), Scorer()
    batches = list(map(predictor.predict_documents, lazy_groups_of(texts, batch_size)))
    seconds = time.perf_counter() - start
    for document, found in zip(gold, (one for batch in batches for one in batch), strict=True):
        scorer.add_document(document, found.mentions)
    return seconds, 100 * scorer.metrics()["f1"]


def use_stock_embedder(predictor: Predictor, name: str, folder: str) -> None:
    embedders = predictor._model.text_field_embedder
    embedders.token_embedder_pieces.transformer.save_pretrained(folder)
    AutoTokenizer.from_pretrained(name, add_prefix_space=True).save_pretrained(folder)
    embedders.token_embedder_pieces = PretrainedTransformerMismatchedEmbedder(folder).eval()
    indexers = predictor._dataset_reader.token_indexers
    indexers["pieces"] = PretrainedTransformerMismatchedIndexer(folder)


def all_together(lengths: list[int], _padding_rows: int) -> list[list[int]]:
    return [sorted(range(len(lengths)), key=lambda index: -lengths[index])]


def transformer(arguments: argparse.Namespace) -> None:
    archive = load_archive(arguments.archive)
    predictor = Predictor.from_archive(archive)
    passages = (one["batch"].passage for one in archive.dataset_reader.read(arguments.split))
    gold = [passage.excerpt(passage.gold) for passage in passages]
    ours, our_f1 = seconds_and_f1(predictor, gold, len(gold))
    grouping = "ner_plugins.models.mention_model.like_lengths"
    with tempfile.TemporaryDirectory() as folder, patch(grouping, all_together):
        use_stock_embedder(predictor, arguments.tokenizer, folder)
        stock, stock_f1 = seconds_and_f1(predictor, gold, 32)
    print(
        f"{len(gold):,} sentences: ours {ours:.1f} s, F1 {our_f1:.2f}; "
        f"AllenNLP's {stock:.1f} s, F1 {stock_f1:.2f}; {stock / ours:.1f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("elmo", help="train the paper's parser; the weights are random")
    command.add_argument("--sentences", type=int, default=200, help="of CADEC's 5,340")
    command.set_defaults(run=elmo)
    command = commands.add_parser("transformer", help="label raw text with a `transformer`")
    command.add_argument("archive")
    command.add_argument("--tokenizer", default="sentence-transformers/all-mpnet-base-v2")
    command.add_argument("--split", default="data/cadec-split/test.id")
    command.set_defaults(run=transformer)
    arguments = parser.parse_args()
    arguments.run(arguments)
