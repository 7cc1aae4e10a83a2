"""For interfaces.py: rates.py MODEL WAY... times the JSON list of texts on standard input.

It uses only what every release has, so that an earlier one can run it.
"""

import json
import statistics
import sys
import time


def work_of(way, model, texts):
    """What to time, and how many sentences that is."""
    if way in ("spacy", "component"):
        import spacy

        nlp = spacy.load(model) if way == "spacy" else spacy.blank("xx")
        if way == "component":
            nlp.add_pipe("ner_plugins", config={"archive": model})
        return lambda: list(nlp.pipe(texts)), len(texts)
    import ner_plugins

    annotator = ner_plugins.load(model)
    return {
        "pipe": (lambda: list(annotator.pipe(texts)), len(texts)),
        "ten times": (lambda: list(annotator.pipe(texts * 10)), 10 * len(texts)),
        "one document": (lambda: annotator("\n\n".join(texts * 10)), 10 * len(texts)),
        "calls": (lambda: list(map(annotator, texts[:300])), 300),
    }[way]


def rate(work, sentences):
    """The median of three runs, after one that loads and compiles."""
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return sentences / statistics.median(seconds[1:])


if __name__ == "__main__":
    texts, (model, *ways) = json.load(sys.stdin), sys.argv[1:]
    print(json.dumps({way: rate(*work_of(way, model, texts)) for way in ways}))
