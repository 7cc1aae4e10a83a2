"""CRAFT's repository as documents: each article with the mentions of its ten ontologies."""

from collections.abc import Iterator
from pathlib import Path

from ner_plugins.core.document import Document
from ner_plugins.formats.findings import Findings
from ner_plugins.formats.knowtator import Layer, document_of, layers_in
from ner_plugins.formats.source import Source, files_of
from ner_plugins.formats.tidying import trimmed

ONTOLOGIES = ("CHEBI", "CL", "GO_BP", "GO_CC", "GO_MF", "MOP", "NCBITaxon", "PR", "SO", "UBERON")


def craft_articles(repository: Path, split: str, findings: Findings) -> Iterator[Document]:
    """`repository` is a folder or a zip. The extension classes are left out."""
    source = Source(repository, findings=findings)
    with files_of(source) as files:
        by_name = {str(file.name): file for file in files}

        def file(name: str) -> Source:
            if name not in by_name:
                raise source.error(f"is not CRAFT, since it lacks {name}; fetch it again")
            return by_name[name]

        for id in file(f"articles/ids/craft-ids-{split}.txt").text().split():
            layers = [
                _labelled(layer, name)
                for name in ONTOLOGIES
                for layer in layers_in(
                    file(f"concept-annotation/{name}/{name}/knowtator/{id}.txt.knowtator.xml")
                )
            ]
            yield trimmed(document_of(file(f"articles/txt/{id}.txt"), layers), source)


def _labelled(layer: Layer, ontology: str) -> Layer:
    """Only the folder tells the Gene Ontology's three branches apart."""
    annotations = [
        each._replace(label=ontology, details={"concepts": each.details.get("concepts", ())})
        for each in layer.annotations
    ]
    return layer._replace(annotations=annotations, relations=[])
