from random import Random

import pytest

from ner_plugins import Document, Mention
from ner_plugins.evaluation.calibration import (
    Calibration,
    best_raw_threshold,
    calibration_error,
    fitted_calibration,
)

TRUTH = Calibration(0.5, -0.4)


def pair(score, is_right):
    mention = Mention("A", ((0, 1),), score)
    return Document("a", [mention] * is_right), [mention]


def overconfident(count):
    random = Random(0)
    return [pair(s := random.random(), random.random() < TRUTH(s)) for _ in range(count)]


def test_the_fit_recovers_the_true_chances():
    pairs = overconfident(6000)
    fit = fitted_calibration(pairs)
    assert (fit.slope, fit.offset) == pytest.approx((0.5, -0.4), abs=0.06)
    mended = [pair(fit(found[0].score), bool(gold.mentions)) for gold, found in pairs]
    assert calibration_error(mended) < 0.02 < 0.1 < calibration_error(pairs)
    assert fit.raw(fit(0.3)) == pytest.approx(0.3)


def test_no_threshold_is_much_better_than_the_chosen_one():
    pairs = overconfident(6000)

    def f1(threshold):
        kept = [bool(gold.mentions) for gold, found in pairs if found[0].score >= threshold]
        return 2 * sum(kept) / (len(kept) + sum(len(gold.mentions) for gold, _ in pairs))

    chosen = best_raw_threshold(pairs, fitted_calibration(pairs))
    assert f1(chosen) > max(f1(step / 20) for step in range(20)) - 0.003


@pytest.mark.parametrize("pairs", [[], [pair(1.0, True)] * 99, [pair(0.9, False)] * 99])
def test_scores_keep_their_order_whatever_the_evidence(pairs):
    fit = fitted_calibration(pairs)
    assert 0 < fit(0.2) < fit(0.7) < 1 and 0 < fit.raw(0.999) < 1


def test_the_error_weighs_each_bin_by_its_mentions():
    pairs = [pair(0.95, True), pair(0.95, False), pair(0.25, False), pair(1.0, True)]
    assert calibration_error(pairs) == pytest.approx((0.9 + 0.25) / 4)
