"""A million characters with no line break or full stop, through the small stored models."""

import sys

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import MAX_DOCUMENT_CHARACTERS
from tests.support import ROOT, load
from tests.training.processes import exit_code_of

ARCHIVES = ROOT / "fixtures/archives/1"
ENGLISH, CHINESE = "then simvastatin gave me a mild headache and ", "我住在苏州，"
PHRASES = {"span_grid": ENGLISH, "transition": ENGLISH, "wc_lstm": CHINESE, "tagger": CHINESE}


def read_a_million(name):
    import resource

    predictor, phrase = load(ARCHIVES / f"{name}.tar.gz"), PHRASES[name]
    predictor.predict_json({"text": phrase})
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    text = phrase * (10**6 // len(phrase) + 1)
    output = predictor.predict_json({"text": text})
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - kilobytes < 2 * 10**6
    if name == "tagger":
        assert len(output["tags"]) == len(text) and len(set(output["tags"][-6:])) > 1
    else:
        assert output["mentions"][-1]["spans"][0][0] > len(text) - 2 * len(phrase)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory as Linux gives it")
@pytest.mark.parametrize("name", PHRASES)
def test_it_is_read_to_its_end_in_under_2_gb(name):
    assert exit_code_of(read_a_million, name) == 0


@pytest.mark.parametrize("name", PHRASES)
def test_a_document_past_the_limit_is_refused(name):
    with pytest.raises(InputError, match="limit is 20,000,000; split it"):
        load(ARCHIVES / f"{name}.tar.gz").predict_json({"text": "a " * MAX_DOCUMENT_CHARACTERS})
