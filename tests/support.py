"""What several test files share."""

import json
import os
import zipfile
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.predictors import Predictor

import ner_plugins

ner_plugins.register()

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "fixtures" / "demo"


def real_data(name):
    path = Path(os.environ.get("NER_PLUGINS_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"needs {name} in the folder that NER_PLUGINS_DATA names")
    return path


def recipe(name, **overrides):
    """A shipped recipe, with dotted keys overridden and the demo's paths made absolute."""
    params = Params.from_file(ROOT / "training_config" / f"{name}.jsonnet", overrides)
    text = json.dumps(params.as_dict(quiet=True))
    return Params(json.loads(text.replace('"fixtures/', f'"{ROOT.as_posix()}/fixtures/')))


def train(name, folder, **overrides):
    train_model(recipe(name, **overrides), folder)
    return folder / "model.tar.gz"


def load(archive):
    return Predictor.from_path(archive, import_plugins=False)


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return str(path)


def record(text, *mentions):
    return {"text": text, "mentions": [{"label": label, "spans": s} for label, *s in mentions]}


def found(output):
    return [(mention["label"], mention["spans"]) for mention in output["mentions"]]


def assert_same_predictions(left, right):
    assert [found(output) for output in left] == [found(output) for output in right]
    scores = [[m["score"] for out in side for m in out["mentions"]] for side in (left, right)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def write_elmo(
    folder, dim=8, cell=12, filters=((1, 4), (3, 6)), letter_dim=4, highways=1, spread=0.3
):
    """Options and random weights in the layout of ELMo's published files."""
    options = {
        "lstm": {"use_skip_connections": True, "n_layers": 2, "cell_clip": 3, "proj_clip": 3}
        | {"projection_dim": dim, "dim": cell},
        "char_cnn": {"activation": "relu", "filters": filters, "n_highway": highways}
        | {"embedding": {"dim": letter_dim}, "n_characters": 262, "max_characters_per_token": 50},
    }
    width = sum(count for _, count in filters)
    shapes = {
        "char_embed": (261, letter_dim),
        "CNN_proj/W_proj": (width, dim),
        "CNN_proj/b_proj": (dim,),
    }
    for index, (size, count) in enumerate(filters):
        shapes |= {
            f"CNN/W_cnn_{index}": (1, size, letter_dim, count),
            f"CNN/b_cnn_{index}": (count,),
        }
    for layer, gate in product(range(highways), ("transform", "carry")):
        group = f"CNN_high_{layer}"
        shapes |= {f"{group}/W_{gate}": (width, width), f"{group}/b_{gate}": (width,)}
    for direction, layer in np.ndindex(2, 2):
        group = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
        shapes |= {f"{group}/W_0": (2 * dim, 4 * cell), f"{group}/B": (4 * cell,)}
        shapes |= {f"{group}/W_P_0": (cell, dim)}
    random = np.random.default_rng(0)
    with h5py.File(folder / "weights.hdf5", "w") as weights:
        for name, shape in shapes.items():
            weights[name] = random.normal(0, spread, shape).astype(np.float32)
    (folder / "options.json").write_text(json.dumps(options))
    return str(folder / "options.json"), str(folder / "weights.hdf5")


def write_transformer(folder, kind, dim=32, layers=2):
    """A small BERT or RoBERTa with random weights, which reads 64 pieces at a time."""
    import tokenizers
    import torch
    import transformers

    folder.mkdir(exist_ok=True)
    lines = (DEMO / "english/train.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    texts.append((DEMO / "chinese/lexicon.txt").read_text(encoding="utf-8"))
    if kind == "bert":
        learner, marks = tokenizers.BertWordPieceTokenizer(), {}
    else:
        learner = tokenizers.ByteLevelBPETokenizer()
        marks = {"special_tokens": ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]}
    learner.train_from_iterator(texts, 1500, show_progress=False, **marks)
    learner.save_model(str(folder))
    torch.manual_seed(0)
    sizes = {"hidden_size": dim, "num_hidden_layers": layers, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=1500, num_attention_heads=2, max_position_embeddings=66, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 64}')
    return str(folder)


def write_cadec(folder):
    """A zip laid out as CSIRO's, with invented posts, and a split list that names one of them."""
    files = {
        "text/TONIC.1.txt": "Took 20mg Zorvex. Neck and hip pain\n\nbad headachetoday\n",
        "original/TONIC.1.ann": "T1\tDrug 10 16\tZorvex\nT2\tADR 31 35;18 22\tpain Neck\n"
        "T3\tADR 27 30;31 35\thip pain\nT4\tADR 41 49\theadache\n#1\tAnnotatorNotes T4\ttypo\n",
        "meddra/TONIC.1.ann": "TT1\t10019211 41 49\theadache\n",
        "text/TONIC.2.txt": "All fine.\n",
        "original/TONIC.2.ann": "",
    }
    with zipfile.ZipFile(folder / "corpus.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"cadec/{name}", content)
    (folder / "train.id").write_bytes(b"\xef\xbb\xbfTONIC.1\r\n\r\n")
    return folder / "corpus.zip", folder / "train.id"
