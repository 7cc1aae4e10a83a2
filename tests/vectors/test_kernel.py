"""One step of the kernel against autograd on each method's loss, written out from its formula."""

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from ner_plugins.kernels.simd import aligned_table
from ner_plugins.vectors.kernel import Examples, learn
from ner_plugins.vectors.recipes import Recipe, Resources
from ner_plugins.vectors.settings import Settings

WORDS = ["河水", "森林", "水", "H2O", "松树林", "沙发", "江河", "林林"]
COMPONENTS = {"河": "氵可", "江": "氵工", "森": "木木木", "林": "木木", "松": "木公", "水": "水"}
RADICALS = {"河": "水", "江": "水", "森": "木", "林": "木", "松": "木", "水": "水"}
DRAWN = "河水森林松江"
NON_COMPOSITIONAL = {"沙发"}
DIMENSION = 21
RATE = 0.5

METHODS = {
    "cbow": (Settings("cbow"), {}),
    "skipgram": (Settings("skipgram"), {}),
    "cwe": (Settings("cwe"), {}),
    "cwe without positions": (Settings("cwe", no_positions=True), {}),
    "mge": (Settings("mge"), RADICALS),
    "gwe-context": (Settings("gwe-context"), {}),
    "gwe-target": (Settings("gwe-target"), {}),
    "jwe -n": (Settings("jwe", subcharacters_from="none"), {}),
} | {
    f"jwe {name} {source}": (Settings("jwe", subcharacters_from=source), table)
    for name, table in [("+c", COMPONENTS), ("+r", RADICALS)]
    for source in ["context", "target", "both"]
}


class Reference:
    def __init__(self, settings, resources, recipe, inputs):
        self.settings, self.resources, self.recipe = settings, resources, recipe
        self.inputs = torch.tensor(inputs, dtype=torch.float64, requires_grad=True)
        self.uses = torch.zeros(len(inputs), 1, dtype=torch.float64)
        self.zero = torch.zeros(DIMENSION, dtype=torch.float64)

    def row(self, index):
        self.uses[index] += 1
        return self.inputs[index]

    def mean(self, vectors):
        return sum(vectors) / len(vectors) if vectors else self.zero

    def letters(self, word):
        return "" if word.isascii() or word in self.resources.non_compositional else word

    def w(self, word):
        return self.row(WORDS.index(word))

    def c(self, word):
        places = {1: "S", 2: "BE", 3: "BME"}[len(word)]
        if self.settings.method == "jwe" or self.settings.no_positions:
            places = [""] * len(word)
        keys = zip(self.letters(word), places, strict=False)
        return [self.row(self.recipe.character_rows[key]) for key in keys]

    def s(self, word):
        parts = [part for c in self.letters(word) for part in self.resources.parts.get(c, "")]
        return [self.row(self.recipe.part_rows[part]) for part in parts]

    def g(self, word):
        rows = self.recipe.glyph_rows
        return [
            self.inputs[rows[c]].detach() if c in DRAWN else self.zero for c in self.letters(word)
        ]

    def x(self, word):
        if not self.letters(word):
            return self.w(word)
        glyph = self.mean(self.g(word)) if self.settings.method == "gwe-context" else 0
        return (self.w(word) + self.mean(self.c(word)) + glyph) / 2

    def hiddens(self, context, target):
        method, source = self.settings.method, self.settings.subcharacters_from
        if method in ("cbow", "skipgram"):
            return [self.mean([self.w(word) for word in context])]
        if method == "jwe":
            spelt = {"context": context, "target": [target], "both": [*context, target], "none": []}
            groups = [
                [self.w(word) for word in context],
                [vector for word in context for vector in self.c(word)],
                [vector for word in spelt[source] for vector in self.s(word)],
            ]
            return [self.mean(group) for group in groups if group]
        own = self.s(target) if method == "mge" else []
        if method == "gwe-target":
            own = [g for c, g in zip(target, self.g(target), strict=False) if c in DRAWN]
        return [self.mean(group) for group in ([self.x(word) for word in context], own) if group]

    def steps(self, context, target, negatives, outputs):
        outputs = torch.tensor(outputs, dtype=torch.float64, requires_grad=True)
        hiddens = self.hiddens(context, target)
        negatives = [WORDS.index(word) for word in negatives if word != target]
        loss = -sum(
            logsigmoid(h @ outputs[WORDS.index(target)]) + logsigmoid(-outputs[negatives] @ h).sum()
            for h in hiddens
        )
        by_input, by_output = torch.autograd.grad(loss, [self.inputs, outputs], retain_graph=True)
        if self.settings.method != "jwe":
            # Each use of a row takes the whole gradient of its hidden vector.
            by_input = self.uses * torch.autograd.grad(loss, hiddens[0], retain_graph=True)[0]
            if self.settings.method == "mge" and len(hiddens) == 2:
                radicals = list(self.recipe.part_rows.values())
                by_input[radicals] = self.uses[radicals] * torch.autograd.grad(loss, hiddens[1])[0]
        return -RATE * by_input.numpy(), -RATE * by_output.numpy()


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("sentence", "centre"),
    [("河水 H2O 松树林 沙发 林林 河水 水", 2), ("森林 H2O 江河", 1), ("H2O 河水", 1)],
)
def test_a_step_equals_autograd(name, sentence, centre):
    settings, parts = METHODS[name]
    resources = Resources(
        parts,
        dict.fromkeys(DRAWN if name.startswith("gwe") else ""),
        set() if settings.method == "jwe" else NON_COMPOSITIONAL,
    )
    recipe = Recipe(WORDS, settings, resources)
    random = np.random.default_rng(0)
    inputs = aligned_table(recipe.trainable_rows + len(recipe.glyph_rows), DIMENSION)
    outputs = aligned_table(len(WORDS), DIMENSION)
    for table in inputs, outputs:
        table[:, :DIMENSION] = random.normal(0, 0.7, (len(table), DIMENSION))
    words = sentence.split()
    target, negatives = words[centre], ["水", words[centre], "江河", "森林"]
    stop = 1 if name == "skipgram" else len(words)
    context = [word for position, word in enumerate(words[:stop]) if position != centre]
    reference = Reference(settings, resources, recipe, inputs[:, :DIMENSION])
    expected = reference.steps(context, target, negatives, outputs[:, :DIMENSION])

    before, bags = (inputs.copy(), outputs.copy()), recipe.bags()
    candidates = [WORDS.index(word) for word in [target, *negatives]]
    arrays = [WORDS.index(word) for word in words], [centre], [0], [stop], [candidates]
    examples = Examples(*(np.array(values, dtype=np.uint32) for values in arrays))
    learn(inputs, outputs, bags, examples, RATE, RATE)

    for table, old, step in zip((inputs, outputs), before, expected, strict=True):
        assert np.abs(step).max() > 0.01
        np.testing.assert_allclose((table - old)[:, :DIMENSION], step, atol=2e-4)
        assert not table[:, DIMENSION:].any()


@pytest.mark.parametrize("name", ["mge", "gwe-target"])
def test_the_targets_own_parts_do_not_lessen_what_the_context_learns(name):
    """The context's step is CWE's, however plainly the radicals or glyphs name the target."""

    def learnt_words(settings, parts):
        recipe = Recipe(WORDS, settings, Resources(parts, dict.fromkeys(DRAWN)))
        inputs = aligned_table(recipe.trainable_rows + len(DRAWN), DIMENSION)
        outputs = aligned_table(len(WORDS), DIMENSION)
        inputs[len(WORDS) + len(recipe.character_rows) :, 0] = 9
        outputs[:2, 0] = -1, 1
        arrays = [2, 1], [1], [0], [2], [[1, 0]]
        examples = Examples(*(np.array(values, dtype=np.uint32) for values in arrays))
        learn(inputs, outputs, recipe.bags(), examples, RATE, RATE)
        return inputs[: len(WORDS)]

    expected = learnt_words(*METHODS["cwe"])
    assert expected[2, 0] == pytest.approx(RATE)
    np.testing.assert_allclose(learnt_words(*METHODS[name]), expected)
