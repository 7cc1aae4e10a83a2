"""What a corpus is like, and the model and settings that follow, each with its reason."""

import importlib.util
import math
from collections import Counter
from pathlib import Path
from typing import Any

import regex

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import TOKENIZERS
from ner_plugins.decoding import grid

MODELS = ("span_grid", "transition_ner", "wc_lstm_crf")

_LETTER, _HAN = regex.compile(r"\p{L}"), regex.compile(r"\p{Han}")
# Scripts with no spaces between words.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
# A run reads about this many tokens, but takes at least this many steps.
_TOKENS_A_RUN, _FEWEST_STEPS = 3_000_000, 1000
_LARGE = 250_000

Settings = dict[str, Any]


class Survey:
    def __init__(self, documents: list[Document]) -> None:
        characters = Counter("".join(document.text for document in documents))
        letters, han, unspaced = (
            sum(count for character, count in characters.items() if kind.match(character))
            for kind in (_LETTER, _HAN, _UNSPACED)
        )
        self.tokenizer = "characters" if unspaced > letters / 2 else "words"
        self.is_chinese = self.tokenizer == "characters" and han > 0.9 * unspaced
        self.labels = {mention.label for document in documents for mention in document.mentions}
        self.sentences = self.tokens = 0
        self.counts: Counter[str] = Counter()
        for document in documents:
            for passage in passages_of(document, TOKENIZERS[self.tokenizer]):
                self.sentences += 1
                self.tokens += len(passage.tokens)
                self.counts.update(grid.shapes_of(passage.token_gold()))
        self.overlapping = sum(self.counts[kind] for kind in grid.OVERLAPS)
        self.is_flat = not self.overlapping and not self.counts["discontinuous"]

    def summary(self) -> str:
        return (
            f"Training has {self.sentences:,} sentences, {self.tokens:,} {self.tokenizer} and "
            f"{self.counts['mention']:,} mentions under {len(self.labels)} labels, with "
            f"{self.overlapping:,} overlaps and {self.counts['discontinuous']:,} discontinuous."
        )


def choose(
    survey: Survey, model: str | None, files: Settings, encoder: str | None, reasons: list[str]
) -> tuple[str, Settings]:
    """The model, and the changes to its template's settings. `reasons` grows by why."""
    model = _model(survey, model, encoder, reasons)
    settings = {"tokenizer": survey.tokenizer, "vectors": files["vectors"]}
    if survey.tokenizer == "characters":
        settings["filters"] = 0
        reasons.append("Each character is a token, as the script puts no spaces between words.")
    settings["lexicon"] = files["lexicon"]
    if survey.is_chinese and not files["lexicon"]:
        settings["lexicon"] = files["vectors"] or _jieba_dictionary()
        source = "the words of --vectors" if files["vectors"] else "jieba's dictionary"
        reasons.append(f"The text is Chinese, so the lexicon is {source}; --lexicon names another.")
    elif not files["vectors"] and not encoder:
        reasons.append("Words are learnt from these files alone; --vectors or --encoder add more.")
    if model == "span_grid":
        settings |= _width(survey, reasons)
    settings |= schedule(survey, reasons)
    if encoder:
        settings |= _transformer(encoder, settings, reasons)
    return model, settings


def _model(survey: Survey, asked: str | None, encoder: str | None, reasons: list[str]) -> str:
    if asked == "wc_lstm_crf" and not survey.is_flat:
        reasons.append("wc_lstm_crf, as asked. It finds no overlapping or discontinuous mention.")
    elif asked:
        reasons.append(f"{asked}, as asked.")
    elif survey.is_chinese and survey.is_flat and not encoder:
        reasons.append("wc_lstm_crf, because the text is Chinese and its mentions are flat.")
        return "wc_lstm_crf"
    elif survey.is_flat:
        reasons.append("span_grid, the fastest of our models on this kind of text.")
    else:
        reasons.append("span_grid, because it finds overlapping and discontinuous mentions.")
    return asked or "span_grid"


def _width(survey: Survey, reasons: list[str]) -> Settings:
    widest = grid.Shapes(survey.counts).widest
    if widest <= grid.MAX_WIDTH:
        return {}
    limit = min(widest, 4 * grid.MAX_WIDTH)
    reasons.append(f"A mention spans {widest} tokens, so the width limit is raised to {limit}.")
    return {"max_width": limit}


def schedule(survey: Survey, reasons: list[str]) -> Settings:
    batch_size = 32 if survey.sentences > 3000 else 16 if survey.sentences > 500 else 8
    by_tokens = min(max(round(_TOKENS_A_RUN / max(survey.tokens, 1)), 3), 20)
    by_steps = min(math.ceil(_FEWEST_STEPS / math.ceil(survey.sentences / batch_size)), 200)
    settings: Settings = {"batch_size": batch_size, "epochs": max(by_tokens, by_steps)}
    reasons.append(f"{settings['epochs']} epochs in batches of {batch_size} suit this much data.")
    if survey.tokens > _LARGE:
        settings |= {"dropout": 0.3, "word_dropout": 0.1, "learning_rate": 0.006}
    return settings


def _transformer(name: str, settings: Settings, reasons: list[str]) -> Settings:
    from transformers import AutoConfig

    try:
        size = AutoConfig.from_pretrained(name, trust_remote_code=False).hidden_size
    except (OSError, ValueError) as error:
        raise InputError(f"--encoder {name!r} is no transformer that loads here. {error}") from None
    epochs = max(3, settings["epochs"] // 3)
    reasons.append(f"A pretrained transformer is slow but learns quickly: {epochs} epochs will do.")
    source = str(Path(name).resolve()) if Path(name).is_dir() else name
    changes = {"epochs": epochs, "batch_size": min(settings["batch_size"], 16), "dropout": 0.3}
    return changes | {"transformer": source, "transformer_dim": size, "learning_rate": 0.002}


def _jieba_dictionary() -> str:
    package = importlib.util.find_spec("jieba")
    assert package and package.origin
    return str(Path(package.origin).with_name("dict.txt"))
