"""Makes one small archive for each model, with its predictions.

From the repository's root: python -m tests.stored_archives FOLDER
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import _jsonnet
from allennlp.commands.train import train_model
from allennlp.common import Params

from tests.support import load, write_jsonl

SMALL = "word_dim: 12, filters: 12, encoder_size: 16, dropout: 0.1, learning_rate: 0.02, epochs: 12"
ENGLISH = "english/train.jsonl", "english/dev.jsonl", "english/new.jsonl"
CHINESE = "chinese/train.char.bmes", "chinese/dev.char.bmes", "chinese/new.jsonl"
LEXICON = "lexicon: 'fixtures/demo/chinese/lexicon.txt'"
TAGS = "reader: { type: 'token_tags', tokenizer: 'characters' }, learning_rate: 0.03"
MODELS = {
    "span_grid": (f"{SMALL}, cell_dim: 16, batch_size: 8", ENGLISH),
    "transition": (f"{SMALL}, parser_dim: 12, history_dim: 8, hidden_dim: 16", ENGLISH),
    "wc_lstm": (f"{LEXICON}, dim: 8, hidden_size: 16, dropout: 0.1, learning_rate: 0.03", CHINESE),
    "tagger": (f"{TAGS}, word_dim: 8, hidden_dim: 16, history: 2, tag_dim: 4, epochs: 30", CHINESE),
}


def store(name, folder):
    settings, files = MODELS[name]
    train, dev, new = (f"fixtures/demo/{file}" for file in files)
    code = f"(import 'training_config/{name}.libsonnet')({{ {settings} }})"
    config = json.loads(_jsonnet.evaluate_snippet("stored", code))
    with tempfile.TemporaryDirectory() as run:
        train_model(Params(config | {"train_data_path": train, "validation_data_path": dev}), run)
        archive = shutil.copy(Path(run, "model.tar.gz"), folder / f"{name}.tar.gz")
    inputs = [json.loads(line) for line in Path(new).read_text(encoding="utf-8").splitlines()]
    write_jsonl(folder / f"{name}.jsonl", load(archive).predict_batch_json(inputs))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    for model in MODELS:
        store(model, Path(sys.argv[1]))
