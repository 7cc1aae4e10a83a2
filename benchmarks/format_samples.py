"""Files of any size in the formats of other tools, for benchmarks/formats.py.

A document has ten sentences of 25 tokens, and a mention to every ten tokens.
"""

import json
import random
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

SENTENCE, DOCUMENT = 25, 250
LABELS = ["DNA", "RNA", "protein", "cell_line", "cell_type"]
ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
ID = "<ID>"

Make = Callable[[Path, int], None]


class Marked(NamedTuple):
    label: str
    first: int  # of its two tokens
    start: int
    end: int
    text: str


class Text(NamedTuple):
    words: list[str]
    starts: list[int]
    text: str
    mentions: list[Marked]

    @property
    def tags(self) -> list[str]:
        tags = ["O"] * len(self.words)
        for each in self.mentions:
            tags[each.first : each.first + 2] = f"B-{each.label}", f"I-{each.label}"
        return tags


@cache
def texts(length: int) -> list[Text]:
    chance, made = random.Random(0), []
    known = ["".join(chance.choices("etaoinshr", k=chance.randint(2, 8))) for _ in range(5000)]
    for _ in range(200):
        words = chance.choices(known, k=length)
        text = " ".join(words)
        starts = [0, *(at + 1 for at, character in enumerate(f"{text} ") if character == " ")]
        mentions = []
        for first in range(chance.choice([0, 6]), length - 1, 10):
            start, end = starts[first], starts[first + 2] - 1
            mentions.append(Marked(chance.choice(LABELS), first, start, end, text[start:end]))
        made.append(Text(words, starts, text, mentions))
    return made


def rendered(render: Callable[[Text], str], tokens: int, length: int) -> Iterator[str]:
    pieces = islice(cycle(list(map(render, texts(length)))), tokens // length)
    return (piece.replace(ID, str(number)) for number, piece in enumerate(pieces))


def one_file(
    render: Callable[[Text], str], head: str = "", foot: str = "", length: int = DOCUMENT
) -> Make:
    def make(path: Path, tokens: int) -> None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(head)
            file.writelines(rendered(render, tokens, length))
            file.write(foot)

    return make


def records(record: Callable[[Text], Any], length: int = SENTENCE) -> Make:
    return one_file(lambda each: json.dumps(record(each)) + "\n", length=length)


def folder_of(files: dict[str, Callable[[Text], str]]) -> Make:
    def make(path: Path, tokens: int) -> None:
        path.mkdir()
        for suffix, render in files.items():
            for number, content in enumerate(rendered(render, tokens, DOCUMENT)):
                (path / f"{number}{suffix}").write_text(content, encoding="utf-8")

    return make


def workbook(render: Callable[[Text], str], head: str, length: int) -> Make:
    def make(path: Path, tokens: int) -> None:
        from openpyxl import Workbook

        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(head.split(","))
        for rows in rendered(render, tokens, length):
            for row in rows.splitlines():
                sheet.append(row.split(","))
        book.save(path)

    return make


def each_mention(pattern: str, each: Text) -> str:
    return "".join(pattern.format(m=m, length=m.end - m.start) for m in each.mentions)


def text_row(each: Text) -> str:
    return f"{ID},{each.text},7B\n"


def token_rows(each: Text) -> str:
    return "".join(f"{ID},{word},{tag}\n" for word, tag in zip(each.words, each.tags, strict=True))


def prodigy(each: Text) -> Any:
    places = zip(each.words, each.starts, strict=False)
    tokens = [{"text": word, "start": at, "end": at + len(word)} for word, at in places]
    spans = [{"start": m.start, "end": m.end, "label": m.label} for m in each.mentions]
    return {"text": each.text, "tokens": tokens, "spans": spans, "answer": "accept"}


def cluener(each: Text) -> Any:
    labels: dict[str, Any] = {}
    for m in each.mentions:
        labels.setdefault(m.label, {})[m.text] = [[m.start, m.end - 1]]
    return {"text": each.text, "label": labels}


def bioc(each: Text) -> str:
    marks = each_mention(
        '<annotation id="{m.first}"><infon key="type">{m.label}</infon>'
        '<location offset="{m.start}" length="{length}"/><text>{m.text}</text></annotation>',
        each,
    )
    passage = f"<passage><offset>0</offset><text>{each.text}</text>{marks}</passage>"
    return f"<document><id>{ID}</id>{passage}</document>\n"


def knowtator(each: Text) -> str:
    marks = each_mention(
        '<annotation><mention id="m{m.first}"/><span start="{m.start}" end="{m.end}"/>'
        '<spannedText>{m.text}</spannedText></annotation><classMention id="m{m.first}">'
        '<mentionClass id="{m.label}"/></classMention>',
        each,
    )
    return f'<annotations textSource="{ID}.txt">{marks}</annotations>'


def i2b2(each: Text) -> str:
    marks = each_mention('<{m.label} start="{m.start}" end="{m.end}" text="{m.text}"/>', each)
    return f"<deIdi2b2><TEXT>{each.text}</TEXT><TAGS>{marks}</TAGS></deIdi2b2>"


def webanno(each: Text) -> str:
    cells = {m.first + at: f"{m.label}[{m.first + 1}]" for m in each.mentions for at in (0, 1)}
    rows = [
        f"1-{number + 1}\t{at}-{at + len(word)}\t{word}\t{cells.get(number, '_')}\t\n"
        for number, (word, at) in enumerate(zip(each.words, each.starts, strict=False))
    ]
    return f"#FORMAT=WebAnno TSV 3.3\n#T_SP={ENTITY}|value\n\n\n#Text={each.text}\n{''.join(rows)}"


def xmi(each: Text) -> str:
    core = "http:///de/tudarmstadt/ukp/dkpro/core/api"
    tokens = "".join(
        f'<parts:Token xmi:id="t{at}" sofa="1" begin="{at}" end="{at + len(word)}"/>\n'
        for word, at in zip(each.words, each.starts, strict=False)
    )
    marks = each_mention(
        '<ner:NamedEntity xmi:id="m{m.first}" sofa="1" begin="{m.start}" end="{m.end}" '
        'value="{m.label}"/>\n',
        each,
    )
    return (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" '
        f'xmlns:ner="{core}/ner/type.ecore" xmlns:parts="{core}/segmentation/type.ecore">'
        f'{tokens}{marks}<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="{each.text}"/>'
        "</xmi:XMI>"
    )


def inclusive(each: Text) -> list[list[Any]]:
    return [[m.first, m.first + 1, m.label] for m in each.mentions]


SAMPLES: dict[str, Make] = {
    "huggingface.jsonl": records(lambda each: {"tokens": each.words, "ner_tags": each.tags}),
    "spacy.jsonl": records(
        lambda each: [each.text, {"entities": [[m.start, m.end, m.label] for m in each.mentions]}]
    ),
    "prodigy.jsonl": records(prodigy),
    "gliner.jsonl": records(lambda each: {"tokenized_text": each.words, "ner": inclusive(each)}),
    "dygie.jsonl": records(lambda each: {"sentences": [each.words], "ner": [inclusive(each)]}),
    "spert.jsonl": records(
        lambda each: {
            "tokens": each.words,
            "entities": [
                {"type": m.label, "start": m.first, "end": m.first + 2} for m in each.mentions
            ],
        }
    ),
    "cluener.jsonl": records(cluener),
    "cmeee.jsonl": records(
        lambda each: {
            "text": each.text,
            "entities": [
                {"type": m.label, "start_idx": m.start, "end_idx": m.end, "entity": m.text}
                for m in each.mentions
            ],
        }
    ),
    "pubtator.txt": one_file(
        lambda each: (
            f"{ID}|t|{each.text}\n{ID}|a|\n"
            + each_mention(ID + "\t{m.start}\t{m.end}\t{m.text}\t{m.label}\tD01\n", each)
        )
    ),
    "bioc.xml": one_file(bioc, "<collection>", "</collection>"),
    "knowtator": folder_of({".txt": lambda each: each.text, ".txt.knowtator.xml": knowtator}),
    "i2b2": folder_of({".xml": i2b2}),
    "webanno": folder_of({".tsv": webanno}),
    "xmi": folder_of({".xmi": xmi}),
    "texts.csv": one_file(text_row, "id,text,ward\n", length=SENTENCE),
    "tokens.csv": one_file(token_rows, "sentence,word,tag\n", length=SENTENCE),
    "mentions.csv": one_file(
        lambda each: each_mention(f"{ID},{each.text}," + "{m.label},{m.start},{m.end}\n", each),
        "document,text,label,start,end\n",
        length=SENTENCE,
    ),
    "texts.xlsx": workbook(text_row, "id,text,ward", SENTENCE),
    "tokens.xlsx": workbook(token_rows, "sentence,word,tag", SENTENCE),
}
