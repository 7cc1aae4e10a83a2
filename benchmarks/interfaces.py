"""Raw text to mentions through Python and the spaCy component, on one core, beside spaCy's own.

Give it archives trained on English or Chinese. It reads data/, and the spaCy models that
new_user.py leaves. The text is the test split. See docs/speed.md.
"""

import argparse
import os
import time

os.environ["OMP_NUM_THREADS"] = "1"

import spacy  # noqa: E402
from new_user import documents  # noqa: E402

import ner_plugins  # noqa: E402
from ner_plugins.formats import read_documents  # noqa: E402

PEERS = {"english": "runs/new-user/cadec", "chinese": "runs/new-user/weibo"}


def sentences(language):
    if language == "chinese":
        return [document.text for document in read_documents("data/resume/test.char.bmes")]
    lines = (line for post in documents("cadec", "test") for line in post.text.splitlines())
    return [line for line in lines if line.strip()]


def seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def network_share(annotator, texts):
    """The share of the time from texts to documents that `encode` and `decode` take."""
    model, spent = annotator._predictor._model, []

    def timed(method):
        def call(*arguments):
            start = time.perf_counter()
            result = method(*arguments)
            spent.append(time.perf_counter() - start)
            return result

        return call

    model.encode, model.decode = timed(model.encode), timed(model.decode)
    whole = seconds(lambda: list(annotator.pipe(texts)), 1)
    del model.encode, model.decode
    return sum(spent) / whole


def report(archive, texts, peer_rate):
    annotator, component = ner_plugins.load(archive), spacy.blank("xx")
    component.add_pipe("ner_plugins", config={"archive": archive})
    # The component loads its model at its first text.
    annotator(texts[0])
    component(texts[0])
    print(f"\n{archive}")
    hundred_calls = seconds(lambda: list(map(annotator, texts[:100])))
    print(f"  one sentence a call     {10 * hundred_calls:.2f} ms")
    for name, work, copies in (
        ("pipe", lambda: list(annotator.pipe(texts)), 1),
        ("pipe, ten times", lambda: list(annotator.pipe(texts * 10)), 10),
        ("one long document", lambda: annotator("\n".join(texts * 10)), 10),
        ("spaCy component", lambda: list(component.pipe(texts)), 1),
    ):
        rate = copies * len(texts) / seconds(work, 5 if copies == 1 else 1)
        print(f"  {name:23} {rate:,.0f} sentences/s, {rate / peer_rate:.1f}x")
    print(f"  network's share of pipe {network_share(annotator, texts * 10):.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for language in PEERS:
        parser.add_argument(f"--{language}", nargs="+", default=[], metavar="ARCHIVE")
    arguments = parser.parse_args()
    for language, folder in PEERS.items():
        if archives := getattr(arguments, language):
            texts, peer = sentences(language), spacy.load(f"{folder}/spacy/model-best")
            rate = len(texts) / seconds(lambda peer=peer, texts=texts: list(peer.pipe(texts)))
            print(f"\nspaCy's {peer.pipe_names[-1]}: {rate:,.0f} {language} sentences/s")
            for archive in archives:
                report(archive, texts, rate)


if __name__ == "__main__":
    main()
