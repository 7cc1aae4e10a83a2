"""Reading a model.ner: those of every release, and damaged or hostile ones."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ner_plugins
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from ner_plugins.runtime.model_file import read_model_file, write_model_file
from ner_plugins.workflows.loading import load_bytes

STORED = Path(__file__).parents[2] / "fixtures/models"
GRID = STORED / "1/span_grid.ner"
TEXT = "Simvastatin gave me neck and hip pain."


def rewritten(folder, description):
    write_model_file(description, folder / "model.ner")
    return folder / "model.ner"


@pytest.mark.parametrize("path", sorted(STORED.rglob("*.ner")), ids=lambda path: path.stem)
def test_a_stored_model_answers_as_it_did(path):
    expected = list(read_documents(path.with_suffix(".jsonl")))
    found = list(ner_plugins.load(path).pipe(each.text for each in expected))
    assert [each.mentions for each in found] == [each.mentions for each in expected]
    scores = [[m.score for each in side for m in each.mentions] for side in (found, expected)]
    assert scores[0] and scores[0] == pytest.approx(scores[1], abs=0.02)


def test_running_one_loads_no_torch_and_sends_no_telemetry():
    code = (
        "import os, sys, ner_plugins; assert ner_plugins.load(sys.argv[1])(sys.argv[2]).mentions;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'],"
        "{'torch', 'allennlp', 'numba', 'spacy', 'onnx'} & set(sys.modules))"
    )
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    output = subprocess.check_output([sys.executable, "-c", code, GRID, TEXT], env=environment)
    assert output.split() == [b"1", b"set()"]


def test_an_annotator_travels_to_other_processes_without_its_file(tmp_path):
    annotator = ner_plugins.load(shutil.copy(GRID, tmp_path))
    (tmp_path / GRID.name).unlink()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(annotator, [TEXT, ""]) == [annotator(TEXT), annotator("")]
    assert pickle.loads(pickle.dumps(annotator)).card == annotator.card


def test_arrays_come_back_aligned_and_unchanged(tmp_path):
    arrays = [np.arange(6).reshape(2, 3).T, np.array([True]), np.zeros((0, 4), np.float16)]
    path = rewritten(tmp_path, {"arrays": arrays, "pieces": {"array": 7}})
    read = read_model_file(path.read_bytes())
    assert read["pieces"] == {"array": 7}
    for before, after in zip(arrays, read["arrays"], strict=True):
        assert np.array_equal(before, after) and after.dtype == before.dtype and after.flags.aligned


def test_a_newer_file_asks_for_an_upgrade():
    content = GRID.read_bytes()
    with pytest.raises(InputError, match="m.ner: has format version 2.*upgrade ner-plugins"):
        load_bytes(content[:8] + b"\2" + content[9:], "m.ner")


@given(st.data())
def test_any_cut_or_changed_byte_gets_one_message(data):
    content = GRID.read_bytes()
    place = data.draw(st.integers(0, 40) | st.integers(0, len(content) - 1))
    flipped = content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
    for broken in (content[:place], flipped):
        with pytest.raises(InputError, match="^m.ner: (is cut short|has format version)"):
            load_bytes(broken, "m.ner")


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


ANYTHING = st.sampled_from([None, -1, 0, 1.5, 10**30, "x", [], {}, [[]], np.zeros(3, np.uint8)])


@settings(max_examples=150)
@given(st.sampled_from(["span_grid", "wc_lstm", "transition"]), st.data(), ANYTHING)
def test_a_wrong_description_with_a_right_checksum_is_refused_or_runs(
    tmp_path_factory, name, data, value
):
    section = description = read_model_file((STORED / f"1/{name}.ner").read_bytes())
    *parents, key = data.draw(st.sampled_from(list(places_in(description))[1:]))
    for parent in parents:
        section = section[parent]
    section[key] = value
    content = rewritten(tmp_path_factory.getbasetemp(), description).read_bytes()
    try:
        document = load_bytes(content, "m.ner")(TEXT)
    except InputError as error:
        assert str(error).startswith("m.ner: ")
    else:
        assert all(0 <= each.start < each.end <= len(TEXT) for each in document.mentions)


def test_a_graph_cannot_read_another_file(tmp_path, monkeypatch):
    description = read_model_file(GRID.read_bytes())
    graph = onnx.load_from_string(description["functions"]["embed"]["graph"].tobytes())
    tensor = graph.graph.initializer[0]
    (tmp_path / "secret").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "secret")
    tensor.ClearField("raw_data")
    description["functions"]["embed"]["graph"] = np.frombuffer(graph.SerializeToString(), np.uint8)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="would read another file"):
        ner_plugins.load(rewritten(tmp_path, description))


def test_a_gpu_needs_the_archive():
    with pytest.raises(InputError, match="runs on the CPU only"):
        ner_plugins.load(GRID, cuda_device=0)


def test_the_description_is_plain_json():
    content = GRID.read_bytes()
    length = int.from_bytes(content[16:24], "little")
    assert json.loads(content[32 : 32 + length])["card"]["labels"] == ["ADR", "Drug"]
