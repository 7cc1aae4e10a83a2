"""Every address is replaced by one on a loopback server, so no test reaches a real one."""

import gzip
import hashlib
import io
import json
import re
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ner_plugins.core.files import numbered_lines
from ner_plugins.formats import read_documents
from ner_plugins.formats.craft import ONTOLOGIES
from ner_plugins.resources.checksums import CHECKSUMS
from ner_plugins.resources.fetching import fault_of
from ner_plugins.resources.sources import SOURCES
from tests.formats.samples import FIXTURES, quoted, run, sample, save
from tests.support import ROOT, real_data


class Makers(BaseHTTPRequestHandler):
    def do_GET(self):
        name = Path(self.path).name
        self.server.asked.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(self.server.files[name]) + self.server.withheld)
        self.end_headers()
        self.wfile.write(self.server.files[name])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Makers) as server:
        server.files, server.asked, server.withheld = {}, [], 0
        host = f"http://127.0.0.1:{server.server_port}"
        for name, source in SOURCES.items():
            files = [file._replace(url=host + urlsplit(file.url).path) for file in source.files]
            monkeypatch.setitem(SOURCES, name, source._replace(files=files))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def expect(monkeypatch):
    def pin(key, content):
        monkeypatch.setitem(CHECKSUMS, key, hashlib.sha256(content).hexdigest())
        return content

    return pin


def written():
    return {path.as_posix() for path in Path("data").rglob("*") if path.is_file()}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_files_are_fetched_once_and_compressed_as_named(server, expect, capsys):
    names = [file.name for file in SOURCES["ud-english-ewt"].files]
    for name in names:
        server.files[name.removesuffix(".gz")] = expect(f"ud-english-ewt/{name}", name.encode())
    assert run("download", "ud-english-ewt") == run("download", "ud-english-ewt") == 0
    assert written() == {f"data/ud-english-ewt/{name}" for name in names}
    assert gzip.decompress(Path("data/ud-english-ewt", names[0]).read_bytes()).decode() == names[0]
    assert len(server.asked) == len(names)
    assert "terms: CC BY-SA 4.0" in capsys.readouterr().out


@pytest.mark.parametrize("by_hand", [False, True])
def test_glove_comes_out_of_one_zip(server, expect, by_hand):
    members = {f"glove.6B.{size}d.txt": f"the {size}\n" for size in (50, 100, 200, 300)}
    server.files["glove.6B.zip"] = expect("glove/glove.6B.zip", zipped(members))
    expected = {f"data/glove/{file.name}" for file in SOURCES["glove"].files}
    if by_hand:
        expected.add(save(Path("data/glove/glove.6B.zip"), server.files["glove.6B.zip"]).as_posix())
    assert run("download", "glove") == 0
    assert list(numbered_lines("data/glove/glove.6B.50d.subset.txt.gz")) == [(1, "the 50")]
    assert (written(), len(server.asked)) == (expected, 0 if by_hand else 1)


def test_craft_is_built_from_its_knowtator_files(server, expect):
    members = {f"articles/ids/craft-ids-{split}.txt": "7\n" for split in ("train", "dev", "test")}
    members["articles/txt/7.txt"] = sample("knowtator/visit.txt")
    for name in ONTOLOGIES:
        marked = (
            sample("knowtator/visit.txt.knowtator.xml") if name == "GO_BP" else "<annotations/>"
        )
        members[f"concept-annotation/{name}/{name}/knowtator/7.txt.knowtator.xml"] = marked
    archive = Path(SOURCES["craft"].files[0].url).name
    server.files[archive] = zipped({f"CRAFT-1/{name}": text for name, text in members.items()})
    server.files["LICENSE.txt"] = expect("craft/LICENSE", b"terms")
    assert run("download", "craft") == 0
    [article] = read_documents("data/craft/dev.jsonl.gz")
    assert (article.id, quoted([article])[1]) == ("7", ("GO_BP", "Malmö"))
    assert article.mentions[1].concepts[0].name == "city"


def test_genia_is_converted(server, expect):
    licence = save(Path("LICENSE"), expect("genia/LICENSE", b"terms"))
    with tarfile.open("corpus.tgz", "w:gz") as archive:
        archive.add(FIXTURES / "genia.xml", "GENIA_term_3.02/corpus.xml")
        archive.add(licence, "GENIA_term_3.02/LICENSE")
    content = expect("genia/GENIAcorpus3.02.tgz", Path("corpus.tgz").read_bytes())
    server.files["GENIAcorpus3.02.tgz"] = content
    assert run("download", "genia", "--into", "elsewhere") == 0
    assert json.loads(Path("elsewhere/genia/w2ner/train.json").read_text())[0] == {
        "sentence": ["ZX", "-", "1", "gene", "silencing", "is", "slow", "."],
        "ner": [{"index": [0, 1, 2], "type": "protein"}, {"index": [0, 1, 2, 3], "type": "DNA"}],
    }
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    ("name", "content", "withheld", "message"),
    [
        ("resume", None, 0, r"\(404 Not Found\).* as data.resume.train.char.bmes"),
        ("resume", b"other", 0, "train.char.bmes from .* has the SHA-256 d9298a10"),
        ("glove", zipped({"glove.6B.50d.txt": "the 5"}), 0, "glove.6B.zip from .* has the SHA-256"),
        ("zh-characters", b"<html>", 0, "no sound archive with Unihan_IRGSources.txt"),
        ("elmo", b"<html>", 0, "begins with b'<html>'"),
        ("elmo", b'{"lstm"', 9, "the connection failed"),
    ],
    ids=["absent", "changed", "changed archive", "no archive", "a web page", "cut short"],
)
def test_a_bad_answer_leaves_no_file(server, caplog, name, content, withheld, message):
    if content:
        server.files[Path(SOURCES[name].files[0].url).name] = content
    server.withheld = withheld
    assert run("download", name) == 1
    assert re.search(message, caplog.text)
    assert not any(Path("data", name).iterdir())


def test_a_failure_spares_the_users_file_and_the_other_sources(server, caplog, capsys):
    own = save(Path("data/jieba/dict.txt"), "苏州 1 ns\n")
    server.files |= {file.name: file.signature for file in SOURCES["elmo"].files}
    assert run("download", "jieba", "elmo") == 1
    assert "move it away" in caplog.text
    assert own.read_text(encoding="utf-8") == "苏州 1 ns\n"
    assert capsys.readouterr().out.count("fetched, no checksum is known") == 2


def test_cadec_is_explained_and_checked_but_never_fetched(server, expect, caplog, capsys):
    assert run("download", "cadec") == 1
    assert "CSIRO Data Licence" in capsys.readouterr().out
    assert re.search("data.cadec.CADEC.v2.zip: is missing.*doi.org", caplog.text)
    save(Path("data/cadec/CADEC.v2.zip"), expect("cadec/CADEC.v2.zip", b"posts"))
    assert (run("download", "cadec"), server.asked) == (0, [])


def test_a_wrong_name_stops_everything(server, capsys):
    assert (run("download", "resume", "gloves"), server.asked) == (1, [])
    assert "choose from cadec, " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("data/genia/w2ner/dev.json", "run `ner-plugins download genia`"),
        ("elsewhere/data/jieba/dict.txt", "run `ner-plugins download jieba`"),
        ("data/jieba/misspelt.txt", "check the path"),
    ],
)
def test_a_missing_file_names_the_command_that_brings_it(tmp_path, capsys, path, advice):
    assert run("check", str(tmp_path / path), "--from", "text") == 1
    assert run("convert", str(tmp_path / path), str(tmp_path / "out.jsonl"), "--from", "text") == 1
    assert advice in capsys.readouterr().err


def test_what_the_recipes_read_from_a_source_is_what_it_brings():
    recipes = "".join(path.read_text("utf-8") for path in ROOT.glob("training_config/**/*sonnet"))
    paths = [path for path in re.findall(r"'data/([\w-]+)/([^'%]*)", recipes) if path[0] in SOURCES]
    assert paths
    for name, start in paths:
        brought = [*(file.name for file in SOURCES[name].files), *SOURCES[name].conversions]
        assert any(each.startswith(start) for each in brought), (name, start)


def test_every_file_has_a_checksum_or_a_signature():
    for name, source in SOURCES.items():
        assert all(f"{name}/{file.name}" in CHECKSUMS or file.signature for file in source.files)


@pytest.mark.parametrize("name", sorted(SOURCES.keys() - {"elmo", "glove"}))
def test_the_checksums_are_those_of_the_real_files(name):
    for key in (f"{name}/{file.name}" for file in SOURCES[name].files):
        assert fault_of(real_data(key), key) is None


def test_the_conversion_of_genia_gives_the_measured_files(server):
    server.files["GENIAcorpus3.02.tgz"] = real_data("genia/GENIAcorpus3.02.tgz").read_bytes()
    assert run("download", "genia") == 0
    for name in SOURCES["genia"].conversions:
        assert Path("data/genia", name).read_bytes() == real_data(f"genia/{name}").read_bytes()
