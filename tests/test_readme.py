"""The guide, whose lines the README repeats, run from its own text."""

import json
import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

from ner_plugins.formats import read_documents, write_documents
from tests.readme import blocks
from tests.support import DEMO, ROOT


def test_from_a_brat_folder_to_an_annotator(tmp_path, monkeypatch, capsys):
    documents = islice(read_documents(DEMO / "english/train.jsonl"), 400)
    write_documents(documents, tmp_path / "notes", "brat")
    commands, program, _ = blocks("Your own files")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    guide = re.findall(
        r"^```sh\n(.*?)^```$", (ROOT / "docs/guide.md").read_text("utf-8"), re.S | re.M
    )
    lines = "".join(guide).splitlines()
    assert set(commands.splitlines()) <= set(lines)
    script = "\n".join(lines).replace(" --encoder auto", "")  # Tests download nothing.
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    assert (tmp_path / "found.xlsx").exists()
    assert json.loads((tmp_path / "runs/ner/metrics.json").read_text())["best_validation_f1"] > 0.7
    assert "<html" in (tmp_path / "mistakes.html").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(program, {})
    assert capsys.readouterr().out == blocks("Your own files")[2]


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert not anchor or anchor in anchors, f"{page.name} links to {name}#{anchor}"
