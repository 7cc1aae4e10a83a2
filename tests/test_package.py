"""How the package is layered, and how AllenNLP finds it."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ner_plugins.commands import COMMANDS
from tests.support import ROOT, found

PACKAGE = ROOT / "ner_plugins"
LAYERS = [
    {"core"},
    {"decoding"},
    {"formats", "evaluation", "viewer", "resources", "archives"},
    {"features"},
    {"details"},
    {"runtime"},
    {"modules", "kernels"},
    {"vectors"},
    {"host", "dataset_readers", "models", "predictors", "training"},
    {"tagging"},
    {"workflows"},
    {"commands", "spacy_component", "server", "__init__"},
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer_of(name):
    return next(index for index, names in enumerate(LAYERS) if name in names)


def test_imports_point_down_and_the_lowest_layers_have_no_torch():
    for path in PACKAGE.rglob("*.py"):
        layer = layer_of(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for top, *rest in imports_of(path):
            if top == "ner_plugins":
                assert layer_of(rest[0]) <= layer, f"{path} imports {rest}"
            if top in ("torch", "allennlp", "numba"):
                assert layer >= layer_of("modules"), f"{path} imports {top}"


def test_no_command_imports_another():
    for path in (PACKAGE / "commands").glob("*.py"):
        imported = {
            names[2] for names in imports_of(path) if names[:2] == ["ner_plugins", "commands"]
        }
        assert not imported & {name.replace("-", "_") for name in COMMANDS}, path


def test_importing_the_package_loads_no_torch():
    code = "import sys, ner_plugins.commands; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("way", [".allennlp_plugins", "home/.allennlp/plugins", "option"])
def test_allennlp_predict_finds_the_plugin(demo_archive, tmp_path, way):
    (tmp_path / "home/.allennlp").mkdir(parents=True)
    (tmp_path / "in.jsonl").write_bytes('\ufeff{"text": "我住在苏州"}\r\n'.encode())
    command = [Path(sys.executable).with_name("allennlp"), "predict", demo_archive("wc_lstm")]
    command += ["in.jsonl", "--output-file", "out.jsonl", "--silent"]
    if way == "option":
        command += ["--include-package", "ner_plugins"]
        # Nothing can be written in this home, since a file stands where the host's folder would.
        (tmp_path / "home/.allennlp").rmdir()
        (tmp_path / "home/.allennlp").touch()
    else:
        (tmp_path / way).write_text("ner_plugins\n")
    home = {"HOME": str(tmp_path / "home")}
    subprocess.run(command, cwd=tmp_path, env=os.environ | home, check=True)
    output = (tmp_path / "out.jsonl").read_text(encoding="utf-8")
    assert "苏州" in output
    assert found(json.loads(output)) == [("LOC", [[3, 5]])]
