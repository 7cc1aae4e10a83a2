"""The factory of the spaCy component `ner_plugins`.

spaCy imports this for every pipeline, whether or not it has the component. It lies outside the
package because importing the package is how AllenNLP is told to take the plugin.
"""

from typing import Any

from spacy.language import Language

NAME = "ner_plugins"


@Language.factory(NAME, assigns=["doc.ents", "doc.spans", "doc._.mentions"])
def make_component(
    nlp: Language,
    name: str,
    archive: str,
    spans_key: str = "sc",
    set_ents: bool = True,
    cuda_device: int = -1,
    threshold: float | None = None,
) -> Any:
    from ner_plugins.spacy_component import MentionFinder

    return MentionFinder(name, archive, spans_key, set_ents, cuda_device, threshold)
