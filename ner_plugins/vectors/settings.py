"""What can be chosen for a run. The defaults are JWE's published settings, but for the epochs."""

from dataclasses import dataclass
from pathlib import Path

from ner_plugins.core.files import PathLike

WORD_METHODS = ("cbow", "skipgram")
GWE_METHODS = ("gwe-context", "gwe-target")
CWE_METHODS = ("cwe", "mge", *GWE_METHODS)
RNN_METHODS = ("rnn-skipgram", "rnn-glove")
GLYPH_METHODS = (*GWE_METHODS, *RNN_METHODS)
CHARACTER_METHODS = (*CWE_METHODS, "jwe", *RNN_METHODS)
METHODS = (*WORD_METHODS, *CHARACTER_METHODS)

SUBCHARACTER_SOURCES = ("context", "target", "both", "none")
GLYPH_OPTIMIZERS = ("adam", "adagrad")

SGD_RATE = 0.025
ADAM_RATE = 0.001


@dataclass(frozen=True)
class Settings:
    method: str = "jwe"
    dimension: int = 200
    window: int = 5
    negatives: int = 10
    sample: float = 1e-4
    min_count: int = 5
    epochs: int = 5
    rate: float | None = None
    threads: int = 1
    seed: int = 1
    subcharacters_from: str = "target"
    no_positions: bool = False
    separate_grus: bool = False
    font_index: int = 0
    glyph_epochs: int = 2
    glyph_optimizer: str = "adam"

    @property
    def initial_rate(self) -> float:
        return self.rate or (ADAM_RATE if self.method in RNN_METHODS else SGD_RATE)


@dataclass(frozen=True)
class Files:
    """What a run reads and writes. Each field is the option of the same name."""

    corpus: Path
    output: PathLike
    segmented: bool = False
    simplify: bool = False
    encoding: str = "utf-8"
    character_output: PathLike | None = None
    compose: Path | None = None
    components: Path | None = None
    radicals: Path | None = None
    non_compositional: Path | None = None
    font: Path | None = None
    glyphs: Path | None = None
