from dataclasses import replace

import numpy as np
import pytest

from ner_plugins.resources.character_tables import read_character_table
from ner_plugins.vectors import negative_sampling
from ner_plugins.vectors.negative_sampling import initial_inputs, train
from ner_plugins.vectors.recipes import Recipe, Resources
from ner_plugins.vectors.settings import CWE_METHODS, WORD_METHODS, Settings

SMALL = Settings(dimension=16, sample=0, epochs=20)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(negative_sampling, "BLOCK_TOKENS", 300)


@pytest.mark.parametrize("method", [*WORD_METHODS, *CWE_METHODS, "jwe"])
def test_each_method_separates_the_topics(method, corpus, fixtures, features, topic_gap):
    parts = read_character_table(fixtures / "radicals.txt") if method in ("mge", "jwe") else {}
    resources = Resources(parts, features if method.startswith("gwe") else {})
    settings = replace(SMALL, method=method, threads=2)
    assert topic_gap(train(corpus, settings, resources).words) > 1


def test_one_thread_and_one_seed_repeat_exactly(corpus):
    first, again, other = (
        train(corpus, replace(SMALL, method="cwe", sample=0.01, seed=seed), Resources()).words.table
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_cwe_exports_and_composes_by_place():
    recipe = Recipe(["河水", "水", "水河", "H2O"], Settings("cwe"), Resources())
    inputs = np.random.default_rng(0).random((recipe.trainable_rows, 3))
    c = {
        character + place: inputs[row] for (character, place), row in recipe.character_rows.items()
    }
    words = recipe.word_vectors(inputs)
    assert words[0] == pytest.approx(inputs[0] + (c["河B"] + c["水E"]) / 2)
    assert words[3] == pytest.approx(inputs[3])
    characters = recipe.character_vectors(inputs, np.array([3, 2, 1, 1]))
    assert characters["河"] == pytest.approx((3 * c["河B"] + c["河E"]) / 4)
    composed = recipe.compose("水河水", inputs, characters)
    assert composed == pytest.approx((c["水B"] + characters["河"] + c["水E"]) / 3)
    assert recipe.compose("沙河", inputs, characters) is None


def test_jwe_exports_the_word_alone():
    recipe = Recipe(["河水", "水"], Settings("jwe"), Resources())
    inputs = np.random.default_rng(0).random((recipe.trainable_rows, 3))
    assert np.array_equal(recipe.word_vectors(inputs), inputs[:2])


@pytest.mark.parametrize("dimension", [3, 12, 20])
def test_glyphs_keep_their_dot_products_at_another_dimension(dimension, features):
    settings, resources = Settings("gwe-context", dimension), Resources(glyphs=features)
    recipe = Recipe(["河水", "树"], settings, resources)
    frozen = initial_inputs(recipe, settings, resources)[recipe.trainable_rows :]
    original = np.array([features[character] for character in "河水树"])
    np.testing.assert_allclose(frozen @ frozen.T, original @ original.T, atol=1e-5)
