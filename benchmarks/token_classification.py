"""Hugging Face's token classification, tuned whole on the encoder that `init` takes for English.

Each sentence is an example, with BIO tags on the first piece of each word. The tags hold the
longest unbroken mentions. It runs in bfloat16, as our frozen encoder does where the CPU has that.
"""

import copy
import random
import time

import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    get_linear_schedule_with_warmup,
)

from ner_plugins import Document, Mention
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.evaluation.report import overall_counts
from ner_plugins.modules.embedders.transformer import in_precision
from ner_plugins.workflows.encoders import ENCODERS, ENGLISH

RATES, EPOCHS, SCORED_EPOCHS, BATCH_SIZE = (5e-5, 1.5e-4), 12, (6, 9, 12), 8
_IGNORED = -100


def tags_of(passage):
    tags = ["O"] * len(passage.tokens)
    for label, at in sorted(passage.token_gold(), key=lambda each: -len(each.positions)):
        if at[-1] - at[0] < len(at) and all(tags[position] == "O" for position in at):
            tags[at[0] : at[-1] + 1] = [f"B-{label}"] + [f"I-{label}"] * (len(at) - 1)
    return tags


def runs_of(tags):
    """A label with its first and last token. An I- tag may open a mention, as in seqeval."""
    runs = []
    for position, tag in enumerate(tags):
        if tag[0] == "I" and runs and runs[-1][0] == tag[2:] and runs[-1][2] == position - 1:
            runs[-1][2] = position
        elif tag != "O":
            runs.append([tag[2:], position, position])
    return runs


class Classifier:
    def __init__(self, train):
        labels = sorted({mention.label for each in train for mention in each.mentions})
        self.tags = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODERS[ENGLISH])
        self.model = AutoModelForTokenClassification.from_pretrained(
            ENCODERS[ENGLISH], num_labels=len(self.tags)
        )
        self.collate = DataCollatorForTokenClassification(self.tokenizer)

    def example(self, passage):
        pieces = self.tokenizer(
            list(passage.tokens.words), is_split_into_words=True, truncation=True
        )
        words, tags = pieces.word_ids(), tags_of(passage)
        labels = [
            _IGNORED if word in (None, before) else self.tags.index(tags[word])
            for before, word in zip([None, *words], words, strict=False)
        ]
        return {**pieces, "labels": labels}

    def epochs(self, train, rate):
        """Trains, and yields each epoch's number when it ends."""
        examples = [self.example(p) for each in train for p in Segmenter()(each).passages()]
        steps, shuffler = EPOCHS * -(-len(examples) // BATCH_SIZE), random.Random(0)
        optimizer = torch.optim.AdamW(self.model.parameters(), rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
        for epoch in range(1, EPOCHS + 1):
            self.model.train()
            # Batches of like length spare it the time of padding.
            examples.sort(key=lambda each: len(each["labels"]) * shuffler.uniform(0.8, 1.2))
            batches = [examples[n : n + BATCH_SIZE] for n in range(0, len(examples), BATCH_SIZE)]
            for batch in shuffler.sample(batches, len(batches)):
                with in_precision("auto", "cpu"):
                    loss = self.model(**self.collate(batch)).loss
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
            yield epoch

    @torch.no_grad()
    def __call__(self, texts):
        self.model.eval()
        found = [[] for _ in texts]
        passages = [
            (n, p) for n, t in enumerate(texts) for p in Segmenter()(Document(t)).passages()
        ]
        passages.sort(key=lambda each: len(each[1].tokens))
        with in_precision("auto", "cpu"):
            for first in range(0, len(passages), 32):
                group = passages[first : first + 32]
                batch = self.collate([self.example(passage) for _, passage in group])
                is_first_piece = batch.pop("labels") != _IGNORED
                best = self.model(**batch).logits.argmax(2)
                for (number, passage), row, kept in zip(group, best, is_first_piece, strict=True):
                    for label, start, last in runs_of([self.tags[each] for each in row[kept]]):
                        spans = passage.tokens.spans(range(start, last + 1))
                        found[number].append(Mention(label, spans))
        return found


def tuned_on_dev(train, dev):
    best_f1, best = -1, None
    for rate in RATES:
        start, classifier = time.process_time(), Classifier(train)
        for epoch in classifier.epochs(train, rate):
            if epoch in SCORED_EPOCHS:
                paused = time.process_time()
                found = classifier([each.text for each in dev])
                f1 = 100 * overall_counts(list(zip(dev, found, strict=True))).f1
                print(
                    f"rate {rate}, epoch {epoch}: dev F1 {f1:.1f} after {paused - start:.0f} CPU "
                    "seconds of training",
                    flush=True,
                )
                if f1 > best_f1:
                    best_f1, best = f1, copy.deepcopy(classifier)
                start += time.process_time() - paused
    return best
