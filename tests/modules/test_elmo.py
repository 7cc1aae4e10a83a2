import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.modules.elmo import Elmo, batch_to_ids

from ner_plugins.modules.embedders.elmo import CachedElmo
from tests.support import real_data, write_elmo

A, B = ["my", "knees", "ache"], ["no", "pain", "at", "all", "today"]


@pytest.fixture
def files(tmp_path):
    return write_elmo(tmp_path)


def count_sentences(elmo):
    counts = []
    elmo.bilm.register_forward_hook(lambda _, inputs, __: counts.append(len(inputs[0])))
    return counts


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("weights", ["random", "allennlp's"])
def test_it_matches_a_fresh_allennlp_elmo_whatever_came_before(files, weights, training):
    if weights != "random":
        files = [str(real_data(f"elmo-fixture/{n}")) for n in ("options.json", "lm_weights.hdf5")]
    ours = CachedElmo(Vocabulary(), *files).train(training)
    for batch in ([A], [B], [A], [B, A, A]):
        ids = batch_to_ids(batch)
        [expected] = Elmo(*files, 1, dropout=0)(ids)["elmo_representations"]
        torch.testing.assert_close(ours(ids), expected)


def test_frozen_it_reads_each_training_sentence_once_and_still_learns_its_mix(files):
    elmo = CachedElmo(Vocabulary(), *files)
    counts = count_sentences(elmo)
    for batch in ([A, A], [B, A], [A], [A, B]):
        elmo(batch_to_ids(batch)).sum().backward()
    assert counts == [1, 1]
    assert elmo.mix.gamma.grad != 0


def test_the_cache_stops_at_its_bound(files):
    elmo = CachedElmo(Vocabulary(), *files, cache_megabytes=1)
    counts = count_sentences(elmo)
    ids = batch_to_ids([[str(number)] * 50 for number in range(100)])
    torch.testing.assert_close(elmo(ids), elmo(ids))
    sentence_bytes = 50 * (3 * 16 * 4 + 50 * 4)
    assert counts == [100, 100 - 2**20 // sentence_bytes]


@pytest.mark.parametrize(("requires_grad", "training"), [(True, True), (False, False)])
def test_nothing_is_cached_in_fine_tuning_or_prediction(files, requires_grad, training):
    elmo = CachedElmo(Vocabulary(), *files, requires_grad=requires_grad).train(training)
    counts = count_sentences(elmo)
    elmo(batch_to_ids([A]))
    elmo(batch_to_ids([A]))
    assert counts == [1, 1]


def test_training_without_weights_is_refused(files):
    with pytest.raises(ConfigurationError, match="pretrained_file"):
        CachedElmo(Vocabulary(), files[0])
