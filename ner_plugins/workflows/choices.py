"""What a corpus is like, and the model and settings that follow, each with its reason."""

import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import reading
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import UNSPACED
from ner_plugins.decoding import grid
from ner_plugins.evaluation.reach import LETTER, WIDEST_GRID, choose_tokenizer, count_characters
from ner_plugins.evaluation.repetition import Repetition
from ner_plugins.features.lexicon import Lexicon
from ner_plugins.resources.word_lists import SPACY_PREFIX, read_lexicon, read_plain_lexicon
from ner_plugins.workflows.encoders import (
    AUTO,
    CHINESE,
    ENCODERS,
    ENGLISH,
    OTHER_LANGUAGE,
    Encoder,
    checked_encoder,
    is_english,
)

_HAN, _KANA = regex.compile(r"\p{Han}"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# A run reads about this many tokens, but takes at least this many steps.
_TOKENS_A_RUN, _FEWEST_STEPS = 3_000_000, 1000
# On small data a plain grid gains from more steps, and one on a frozen encoder needs fewer.
_FEWEST_PLAIN_STEPS, _FEWEST_FROZEN_STEPS, _FROZEN_EPOCHS = 1800, 550, 12
_SMALL, _LARGE = 30_000, 250_000
_ENCODER_ADVICE = (
    "On this little data, --encoder auto gained 3 to 25 points of F1 for us. It downloads a "
    "transformer, trains in a few minutes on a CPU, and gives a larger and slower model."
)
# Real text is often in lower case, in upper case or unpunctuated, and annotated text seldom.
_RESTYLED_SHARE = 0.15
# Pooling gains on CRAFT, which has 0.79 and 0.93, and not on CADEC, which has 0.11 and 0.85.
_POOLED_REPEATED_SHARE, _POOLED_AGREEMENT = 0.5, 0.9

_SUMS_AND_TOKEN_DROPOUT = {"span_sums": True, "token_dropout": 0.1}

Settings = dict[str, Any]


class Wishes(NamedTuple):
    """What the user asked for. The data settles the rest."""

    model: str | None = None
    encoder: str | None = None
    lexicon: str | None = None
    vectors: str | None = None
    start_from: Path | None = None
    tune_encoder: bool = False
    terms: Path | None = None
    teacher: Path | None = None


class Survey:
    """Training documents as a model would read them: with this segmenter, or one to suit them."""

    def __init__(self, documents: list[Document], segmenter: Segmenter | None = None) -> None:
        self.tokenizer_reason = None
        if segmenter is None:
            tokenizer, self.tokenizer_reason = choose_tokenizer(documents)
            segmenter = Segmenter(tokenizer)
        self.documents, self.segmenter, self.tokenizer = documents, segmenter, segmenter.tokenizer
        letters, han, kana, unspaced = count_characters(documents, LETTER, _HAN, _KANA, UNSPACED)
        self.is_chinese = unspaced > letters / 2 and han > 0.9 * unspaced
        self.is_japanese = kana > 0.1 * unspaced
        self.labels = {mention.label for document in documents for mention in document.mentions}
        self.words: list[Sequence[str]] = []
        self.counts, self.repetition = grid.MentionCounts(), Repetition()
        for text in map(segmenter, documents):
            self.repetition.add(text)
            for passage in text.passages():
                self.words.append(passage.tokens.words)
                self.counts.add(passage.token_gold())
        self.sentences, self.tokens = len(self.words), sum(map(len, self.words))
        self.is_small = self.tokens < _SMALL
        self.overlapping = sum(self.counts.overlaps.values())
        self.is_flat = not self.overlapping and not self.counts.discontinuous

    @property
    def language(self) -> str:
        """A key of `ENCODERS`."""
        if self.is_chinese:
            return CHINESE
        return ENGLISH if is_english(self.documents) else OTHER_LANGUAGE

    def summary(self) -> str:
        units = self.tokenizer.replace("_", " ")
        return (
            f"Training has {self.sentences:,} sentences, {self.tokens:,} {units} and "
            f"{self.counts.total:,} mentions under {len(self.labels)} labels, with "
            f"{self.overlapping:,} overlaps and {self.counts.discontinuous:,} discontinuous."
        )


def choose(survey: Survey, wishes: Wishes, reasons: list[str]) -> tuple[str, Settings]:
    """The model, and the changes to its template's settings. `reasons` grows by why."""
    model = _model(survey, wishes.model, wishes.encoder, reasons)
    settings: Settings = {"tokenizer": survey.tokenizer, "vectors": _located(wishes.vectors)}
    if survey.tokenizer == "characters":
        reasons.append(f"Each character is a token, as {survey.tokenizer_reason}.")
        if model != "wc_lstm_crf":
            settings["filters"] = 0
    elif survey.tokenizer == "word_parts":
        reasons.append(f"Words are also split where capitals begin, as {survey.tokenizer_reason}.")
    settings["lexicon"] = _lexicon(survey, wishes, reasons)
    if not (settings["lexicon"] or wishes.vectors or wishes.encoder):
        reasons.append("Words are learnt from these files alone; --vectors or --encoder add more.")
    if survey.is_small and not (wishes.encoder or wishes.teacher):
        reasons.append(_ENCODER_ADVICE)
    if model == "span_grid":
        settings |= _width(survey, reasons) | _pooling(survey.repetition, reasons)
    if model == "span_grid" and survey.is_small and not wishes.tune_encoder:
        settings |= _small_grid(survey, bool(wishes.encoder), reasons)
    else:
        settings |= schedule(survey, reasons)
    settings["restyled_share"] = _RESTYLED_SHARE
    if wishes.encoder:
        settings |= _transformer(survey, wishes.encoder, wishes.tune_encoder, settings, reasons)
    if model == "span_grid" and "mixed_layers" in settings:
        settings |= _SUMS_AND_TOKEN_DROPOUT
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


def _lexicon(survey: Survey, wishes: Wishes, reasons: list[str]) -> str | None:
    if lexicon := _located(wishes.lexicon):
        if not _matches(lexicon, survey):
            example = read_lexicon(lexicon).words[0]
            raise InputError(
                f"no word of it with two or more characters is in the training text; its first "
                f"is {example!r}. Give a lexicon for that text, with a word first in each row",
                wishes.lexicon,
            )
        return lexicon
    if survey.is_chinese:
        candidates = {
            "the words of --vectors": _located(wishes.vectors),
            "jieba's dictionary": _jieba_dictionary(),
        }
        for name, source in candidates.items():
            if source and _matches(source, survey):
                reasons.append(
                    f"The text is Chinese, so the lexicon is {name}; --lexicon names another."
                )
                return source
    return None


def _matches(source: str, survey: Survey) -> bool:
    return len(Lexicon.of(read_plain_lexicon(source).words).match(survey.words).words) > 0


def _width(survey: Survey, reasons: list[str]) -> Settings:
    widest = survey.counts.widest
    if widest <= grid.MAX_WIDTH:
        return {}
    limit = min(widest, WIDEST_GRID)
    reasons.append(f"A mention spans {widest} tokens, so the width limit is raised to {limit}.")
    return {"max_width": limit}


def _pooling(repetition: Repetition, reasons: list[str]) -> Settings:
    share, agreement = repetition.repeated_share, repetition.agreement
    if share < _POOLED_REPEATED_SHARE or agreement < _POOLED_AGREEMENT:
        return {}
    reasons.append(
        f"{share:.0%} of the mentions repeat one in their document, and a repeated phrase keeps "
        f"its label {agreement:.0%} of the time, so its scores are pooled."
    )
    return {"pool_repeats": True}


def _small_grid(survey: Survey, is_frozen: bool, reasons: list[str]) -> Settings:
    if is_frozen:
        return schedule(survey, reasons, _FEWEST_FROZEN_STEPS, _FROZEN_EPOCHS)
    settings = schedule(survey, reasons, _FEWEST_PLAIN_STEPS) | _SUMS_AND_TOKEN_DROPOUT
    return settings | {"word_dropout": 0.3, "learning_rate": 0.006}


def schedule(
    survey: Survey, reasons: list[str], fewest_steps: int = _FEWEST_STEPS, usual_epochs: int = 20
) -> Settings:
    batch_size = 32 if survey.sentences > 3000 else 16 if survey.sentences > 500 else 8
    by_tokens = min(max(round(_TOKENS_A_RUN / max(survey.tokens, 1)), 3), usual_epochs)
    by_steps = min(math.ceil(fewest_steps / math.ceil(survey.sentences / batch_size)), 200)
    settings: Settings = {"batch_size": batch_size, "epochs": max(by_tokens, by_steps)}
    reasons.append(f"{settings['epochs']} epochs in batches of {batch_size} suit this much data.")
    if survey.tokens > _LARGE:
        settings |= {"dropout": 0.3, "word_dropout": 0.1, "learning_rate": 0.006}
    return settings


def _transformer(
    survey: Survey, name: str, is_tuned: bool, settings: Settings, reasons: list[str]
) -> Settings:
    if name == AUTO:
        name = ENCODERS[survey.language]
        reasons.append(f"The text is {survey.language}, so the encoder is {name}.")
    encoder = checked_encoder(name)
    changes = {"transformer": encoder.source, "transformer_dim": encoder.width}
    if not is_tuned:
        return changes | _frozen(survey, encoder, reasons)
    epochs = max(3, settings["epochs"] // 3)
    reasons.append(f"A tuned transformer is slow but learns quickly: {epochs} epochs will do.")
    changes |= {"epochs": epochs, "batch_size": min(settings["batch_size"], 16)}
    return changes | {"dropout": 0.3, "learning_rate": 0.002}


def _frozen(survey: Survey, encoder: Encoder, reasons: list[str]) -> Settings:
    from ner_plugins.workflows.layer_probe import best_layers, layer_scores

    texts = [survey.segmenter(document) for document in survey.documents if document.mentions]
    layers = best_layers(layer_scores(encoder.source, encoder.depth, texts))
    reasons.append(
        f"The encoder stays frozen. Of its {encoder.depth} layers, a quick probe of your mentions "
        f"chose {' and '.join(map(str, layers))}."
    )
    return {"mixed_layers": layers}


def _located(source: str | None) -> str | None:
    if source is None or source.startswith(SPACY_PREFIX):
        return source
    with reading(source):
        return str(Path(source).resolve(strict=True))


def _jieba_dictionary() -> str:
    package = importlib.util.find_spec("jieba")
    assert package and package.origin
    return str(Path(package.origin).with_name("dict.txt"))
