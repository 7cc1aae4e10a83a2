"""The names of an ontology in the OBO flat file format, versions 1.0 to 1.4."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ner_plugins.formats.source import Source

logger = logging.getLogger(__name__)

_SIGNATURE = re.compile(r"^(?:format-version:|\[Term\]\s*$)", re.MULTILINE)
_TAGS = ("id", "name", "namespace", "default-namespace", "is_obsolete")
_SYNONYM_TAGS = ("synonym", *(f"{scope}_synonym" for scope in ("exact", "narrow", "related")))
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
# A comment or qualifiers may follow a value. Chemical names have braces too, but no `key=`.
_TRAILER = re.compile(r"\s(?:!|\{[\w:.-]+\s*=)")
_ESCAPE = re.compile(r"\\(.)")


@dataclass
class _Stanza:
    line: int
    is_term: bool
    values: dict[str, str] = field(default_factory=dict)
    synonyms: list[str] = field(default_factory=list)


def is_obo(head: str) -> bool:
    return bool(_SIGNATURE.search(head))


def obo_names(source: Source) -> Iterator[tuple[int, str, str, str | None]]:
    """The line, name, id and namespace of each term, and of each synonym that is not broader."""
    stanzas, obsolete = _stanzas(source), 0
    usual_namespace = next(stanzas).values.get("default-namespace")
    for stanza in filter(lambda each: each.is_term, stanzas):
        values = stanza.values
        names = list(filter(str.strip, [values.get("name", ""), *stanza.synonyms]))
        if values.get("is_obsolete") == "true":
            obsolete += 1
        elif not values.get("id"):
            raise source.error("this [Term] has no id; add one, or remove the term", stanza.line)
        elif not names:
            source.warn("terms without a name", f"{values['id']} has no name", stanza.line)
        else:
            namespace = values.get("namespace", usual_namespace)
            yield from ((stanza.line, name, values["id"], namespace) for name in names)
    if obsolete:
        logger.warning(f"{source.path}: left out the obsolete terms, {obsolete:,} in all")


def _stanzas(source: Source) -> Iterator[_Stanza]:
    """The file's header comes first."""
    stanza = _Stanza(1, is_term=False)
    for number, line in source.lines():
        tag, _, value = line.strip().partition(":")
        if tag.startswith("["):
            yield stanza
            stanza = _Stanza(number, tag.startswith("[Term]"))
        elif tag in _TAGS:
            stanza.values.setdefault(tag, _unescaped(_TRAILER.split(value, 1)[0]).strip())
        elif tag in _SYNONYM_TAGS:
            if not (quoted := _QUOTED.match(value.strip())):
                raise source.error("this synonym is not in quotation marks; mend it", number)
            if quoted[2] != "BROAD":
                stanza.synonyms.append(_unescaped(quoted[1]))
    yield stanza


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "nWt" else match[1], value)
