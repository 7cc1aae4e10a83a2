"""The concepts of CADEC, whose meddra/ and sct/ repeat each mention with codes for its label."""

import re
from typing import Any

from ner_plugins.core.document import Concept
from ner_plugins.formats.brat_lines import SPANS, AnnotationFile, spans_of
from ner_plugins.formats.source import BYTE_ORDER_MARK, Source

TERMINOLOGIES = {"meddra": "MedDRA", "sct": "SNOMEDCT"}

_MAX_MEGABYTES = 100
_LINE = re.compile(rf"T(?P<id>T\S*)\s+(?P<codes>[^\t]*?) {SPANS}(?:\t|  |$)")
# "10028836", "81680005 | Neck pain |", or several of them. CONCEPT_LESS has no code.
_CODE = re.compile(r"(?<![\w-])(\d{6,18})\b(?: *\| *([^|+]*[^|+\s]))?")


def add_codes(original: AnnotationFile, layer: Source, terminology: str) -> None:
    """A line TT7 is about the mention T7, or else about the one with its offsets."""
    by_id = {each.details["id"]: each for each in original.mentions}
    by_spans = {frozenset(each.spans): each for each in original.mentions}
    # One of CADEC's files has a name in Latin-1, and the codes are sound all the same.
    content = layer.content(_MAX_MEGABYTES).decode(layer.encoding, "replace")
    for number, line in enumerate(content.removeprefix(BYTE_ORDER_MARK).split("\n"), 1):
        if not line.strip():
            continue
        mention = None
        if match := _LINE.match(line.strip()):
            namesake, spans = by_id.get(match["id"]), frozenset(spans_of(match))
            is_same = namesake is not None and frozenset(namesake.spans) == spans
            mention = namesake if is_same else by_spans.get(spans)
        if match is None or mention is None:
            message = f"{line[:60]!r} is about no mention of original/; it was passed over"
            layer.warn("codes without a mention", message, number)
            continue
        details: Any = mention.details
        codes = _CODE.findall(match["codes"])
        concepts = [Concept(f"{terminology}:{code}", name or None) for code, name in codes]
        details["concepts"] = tuple(dict.fromkeys([*details.get("concepts", ()), *concepts]))
