"""Raw text to mentions through each way in, beside spaCy and beside the first release.

Give it archives that the first release trained, so that both run the same weights. It reads data/,
and the spaCy models that new_user.py leaves. The text is the test split. See docs/speed.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from new_user import documents
from processes import seconds_and_megabytes

from ner_plugins.formats import read_documents

PEERS = {"english": "runs/new-user/cadec", "chinese": "runs/new-user/weibo"}
TOOL = Path(sys.executable).with_name("ner-plugins")


def sentences(language):
    if language == "chinese":
        return [document.text for document in read_documents("data/resume/test.char.bmes")]
    lines = (line for post in documents("cadec", "test") for line in post.text.splitlines())
    return [line for line in lines if line.strip()]


def environment(threads=1, source=None):
    changes = {"OMP_NUM_THREADS": str(threads)} | ({"PYTHONPATH": str(source)} if source else {})
    return os.environ | changes


def rates(model, texts, ways, **settings):
    """Sentences a second by each way, in a process of its own."""
    command = [sys.executable, Path(__file__).with_name("rates.py"), model, *ways]
    output = subprocess.check_output(
        command, input=json.dumps(texts).encode(), env=environment(**settings)
    )
    return json.loads(output)


def annotate_one(model, text, folder, **settings):
    (folder / "one.jsonl").write_text(json.dumps({"text": text}))
    command = [TOOL, "annotate", model, folder / "one.jsonl", folder / "found.jsonl"]
    return sorted(seconds_and_megabytes(command, env=environment(**settings)) for _ in range(3))[1]


def report(archive, texts, peer, released, folder):
    model = folder / "model.ner"
    subprocess.run([TOOL, "export", archive, model], check=True, stdout=subprocess.DEVNULL)
    before = rates(archive, texts, ["pipe", "calls"], source=released)
    ours = rates(model, texts, ["pipe", "ten times", "one document", "component", "calls"])
    ours["ten times, two threads"] = rates(model, texts, ["ten times"], threads=2)["ten times"]
    ours["archive"] = rates(archive, texts, ["pipe"])["pipe"]
    ours["archive, first release"] = before["pipe"]
    print(f"\n{archive}, as a model.ner of {model.stat().st_size >> 20} MB")
    calls = ours.pop("calls")
    for name, rate in ours.items():
        print(f"  {name:24} {rate:6,.0f} sentences/s, {rate / peer:.1f}x")
    print(
        f"  one sentence a call      {1000 / calls:.2f} ms against the first release's "
        f"{1000 / before['calls']:.2f}, {calls / before['calls']:.1f}x"
    )
    seconds, megabytes = annotate_one(model, texts[0], folder)
    earlier, earlier_megabytes = annotate_one(archive, texts[0], folder, source=released)
    print(
        f"  annotate, one sentence   {seconds:.2f} s and {megabytes} MB against {earlier:.2f} s "
        f"and {earlier_megabytes} MB, {earlier / seconds:.1f}x",
        flush=True,
    )


def report_best(earlier, model, released):
    """Each release's own cadec/best, on a part of the text, since they are slow."""
    texts = sentences("english")[:200]
    before = rates(earlier, texts, ["pipe"], source=released)["pipe"]
    ours = rates(model, texts, ["pipe"])["pipe"]
    print(f"\n{model}: {ours:.0f} sentences/s against {before:.0f}, {ours / before:.1f}x")


def report_grid(model):
    """The first release cannot run a grid with shared parts, so only spaCy is beside it."""
    texts = sentences("english")
    peer = rates(f"{PEERS['english']}/spacy/model-best", texts, ["spacy"])["spacy"]
    for way, rate in rates(model, texts, ["pipe", "ten times"]).items():
        print(f"{model}, {way}: {rate:,.0f} sentences/s against {peer:,.0f}, {rate / peer:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="a folder with the first release's source")
    for language in PEERS:
        parser.add_argument(f"--{language}", nargs="+", default=[], metavar="ARCHIVE")
    parser.add_argument("--best", nargs=2, metavar=("ARCHIVE", "MODEL"), help="then and now")
    parser.add_argument("--grid", metavar="MODEL", help="today's cadec/span_grid")
    arguments = parser.parse_args()
    for language, trained in PEERS.items():
        if archives := getattr(arguments, language):
            texts = sentences(language)
            peer = rates(f"{trained}/spacy/model-best", texts, ["spacy"])["spacy"]
            print(f"\nspaCy: {peer:,.0f} {language} sentences/s")
            for archive in archives:
                with tempfile.TemporaryDirectory() as folder:
                    report(archive, texts, peer, arguments.released.resolve(), Path(folder))
    if arguments.grid:
        report_grid(arguments.grid)
    if arguments.best:
        report_best(*arguments.best, arguments.released.resolve())


if __name__ == "__main__":
    main()
