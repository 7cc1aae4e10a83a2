import io
import json
import os
import tarfile
import tempfile
import zipfile

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.data import DatasetReader

import ner_plugins
from ner_plugins.archives.contents import WEIGHTS_FILE
from ner_plugins.archives.migration import FORMAT_VERSION, VERSION_FILE
from ner_plugins.core.errors import InputError
from tests.support import DEMO, ROOT, load

WAYS_IN = {
    "load": ner_plugins.load,
    "predict": load,
    "evaluate": lambda archive: evaluate_from_archive(archive, str(DEMO / "english/dev.jsonl")),
}


@pytest.fixture(scope="module")
def members(demo_archive):
    with tarfile.open(demo_archive("transition")) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}


@pytest.fixture(params=list(WAYS_IN))
def assert_refused(request, tmp_path, monkeypatch):
    """Also checks that nothing is left in the temporary folder, or put beside it."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def check(archive, message):
        with pytest.raises(InputError, match=message):
            WAYS_IN[request.param](archive)
        assert set(tmp_path.rglob("*")) == {scratch, archive}

    return check


def packed(folder, members):
    """A member is bytes, or the type and the target of a link."""
    with tarfile.open(folder / "model.tar.gz", "w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (member.type, member.linkname), content = content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return folder / "model.tar.gz"


def test_an_archive_is_not_taken_for_the_zip_of_its_weights(demo_archive):
    assert not zipfile.is_zipfile(demo_archive("transition"))


def test_a_member_outside_the_folder(assert_refused, tmp_path):
    for name, content in [
        ("../escaped", b"x"),
        (str(tmp_path / "escaped"), b"x"),
        ("link", (tarfile.SYMTYPE, "..")),
        ("link", (tarfile.LNKTYPE, "../escaped")),
    ]:
        assert_refused(packed(tmp_path, {name: content}), "outside the archive's folder")


def test_code_in_the_weights(assert_refused, members, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": MakesFolder()}, weights := io.BytesIO())
    pickled = {name.replace(WEIGHTS_FILE, "weights.th"): each for name, each in members.items()}
    assert_refused(packed(tmp_path, pickled | {"weights.th": weights.getvalue()}), "could run code")


def test_a_config_that_names_a_function(assert_refused, members, tmp_path):
    config = {"dataset_reader": {"type": "os.makedirs", "name": str(tmp_path / "ran")}}
    changed = members | {"config.json": json.dumps(config).encode()}
    assert_refused(packed(tmp_path, changed), "'os.makedirs' as a DatasetReader")


def test_a_truncated_or_damaged_file(assert_refused, demo_archive, tmp_path):
    whole, archive = demo_archive("transition").read_bytes(), tmp_path / "model.tar.gz"
    flipped = whole[:-50_000] + bytes([whole[-50_000] ^ 1]) + whole[-49_999:]
    for content in (b"", whole[:20], whole[: len(whole) // 2], whole[:-1], flipped, b"some text"):
        archive.write_bytes(content)
        assert_refused(archive, "model.tar.gz: is cut short, damaged or no model")


def test_a_newer_format(assert_refused, members, tmp_path):
    assert json.loads(members[VERSION_FILE]) == {"format_version": FORMAT_VERSION}
    newer = json.dumps({"format_version": FORMAT_VERSION + 1}).encode()
    assert_refused(packed(tmp_path, members | {VERSION_FILE: newer}), "upgrade ner-plugins")


def test_an_archive_loads_with_no_pickle(demo_archive, members, monkeypatch):
    monkeypatch.delattr(torch, "load")
    assert not [name for name in members if name.endswith(".th")]
    assert ner_plugins.load(demo_archive("transition"))("I had nausea.").mentions


def test_an_archive_names_no_path_and_no_user(demo_archive):
    with tarfile.open(demo_archive("wc_lstm")) as archive:
        assert {(each.uname, each.uid) for each in archive} == {("", 0)}
        config = archive.extractfile("config.json").read().decode()
    assert "/" not in config


def test_the_order_of_the_words_tells_nothing_of_the_text(members):
    words = members["vocabulary/tokens.txt"].decode().split()
    text = (DEMO / "english/train.jsonl").read_text(encoding="utf-8").lower()
    rarest = words[-150:]
    assert rarest == sorted(rarest)
    assert not [
        trio for trio in zip(rarest, rarest[1:], rarest[2:], strict=False) if " ".join(trio) in text
    ]


def test_a_released_archive_loads_from_its_unpacked_folder(tmp_path):
    with tarfile.open(ROOT / "fixtures/archives/1/own_tokens.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / VERSION_FILE).unlink()
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()}
    assert not load(tmp_path).pipeline.segmenter.split_given_tokens
    assert {path: path.read_bytes() for path in before} == before


def test_other_configs_may_name_a_function():
    assert DatasetReader.resolve_class_name("os.getcwd") == (os.getcwd, None)
