"""Making a `model.ner` from an archive. This loads torch."""

import json
import logging
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp.models import Model

from ner_plugins.archives.contents import CONFIG_FILE, summary_of
from ner_plugins.core.contexts import Excerpt, Place, WordsInContext
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, atomic_output
from ner_plugins.dataset_readers.indexers import BatchIndexer
from ner_plugins.decoding.parser_decoder import at_random
from ner_plugins.details.storing import stored_form
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.host.console import say
from ner_plugins.models.array_network import ArrayNetwork, NotExportable, embedders_of
from ner_plugins.models.mention_model import MentionModel
from ner_plugins.modules.embedders.word_embedding import WordEmbedding
from ner_plugins.modules.onnx_export import stored_function, traced_graph
from ner_plugins.modules.quantisation import in_eight_bits
from ner_plugins.runtime.array_model import (
    FEATURES,
    FEWEST_STEPPED_SENTENCES,
    ArrayModel,
    Feature,
    is_by_word,
)
from ner_plugins.runtime.heads import HEADS
from ner_plugins.runtime.model_file import write_model_file
from ner_plugins.runtime.onnx_network import TRANSFORMER, OnnxNetwork
from ner_plugins.runtime.stored_model import Part, StoredModel, built
from ner_plugins.workflows.loading import load_predictor

logger = logging.getLogger(__name__)

MODEL_FILE = "model.ner"
# The most F1 that a transformer may lose by being stored in 8 bits.
_TOLERATED_LOSS = 0.002
_LARGEST_DIFFERENCE = 0.02
# Sentences of these lengths, in two batches, show the tracer which axes vary.
_SAMPLE_LENGTHS = ([12, 9, 5, 3], [7])
_LARGE_SAMPLE_LENGTHS = ([4, 3] * FEWEST_STEPPED_SENTENCES, [2] * FEWEST_STEPPED_SENTENCES)

Calls = dict[str, list[tuple[np.ndarray, ...]]]


def export(archive: PathLike, output: PathLike, dev: Iterable[Document] = ()) -> dict[str, Any]:
    """Write the model, and return its card. A transformer is stored in 8 bits if its score on the
    `dev` documents allows that."""
    predictor = load_predictor(archive)
    model, pipeline = predictor._model, predictor.pipeline
    features = _features(model, predictor._dataset_reader)
    for module in model.modules():
        if isinstance(module, WordEmbedding):
            module.apply_projection()
    network, head = ArrayNetwork(model, features), model.stored_head()
    calls = _recorded_calls(network, features, head)
    graphs = {name: traced_graph(network, network.function(name), calls[name]) for name in calls}
    stored = StoredModel(
        card=summary_of(archive).card,
        segmenter=asdict(pipeline.segmenter),
        window=pipeline.window,
        non_breaking=sorted(pipeline.non_breaking),
        features={key: _part(feature) for key, feature in features.items()},
        head=head,
        functions={name: stored_function(graph) for name, graph in graphs.items()},
        rescoring=asdict(model.description.rescoring),
    )
    _require_agreement(stored, network, calls)
    if TRANSFORMER in graphs:
        stored.card["encoder_bits"] = 32
        if gold := [document for document in dev if document.labelled]:
            stored = _smallest_that_scores(stored, graphs[TRANSFORMER], gold)
    if model.detailer:
        stored = replace(stored, details=stored_form(model.detailer))
    with atomic_output(output) as scratch:
        write_model_file(vars(stored), scratch)
    return stored.card


def export_run(folder: Path) -> None:
    """What follows `allennlp train`. The run is whole already, so no failure here may spoil it."""
    output = folder / MODEL_FILE
    try:
        output.unlink(missing_ok=True)
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        if not issubclass(Model.resolve_class_name(config["model"]["type"])[0], MentionModel):
            return
        export(folder / "model.tar.gz", output, _validation_documents(config))
    except Exception as error:
        logger.info("the export failed", exc_info=True)
        cause = error.message if isinstance(error, InputError) else repr(error)[:200]
        say(f"no {MODEL_FILE} was written, so use model.tar.gz: {cause}", sys.stderr)
    else:
        say(f"wrote {output}", sys.stdout)


def _validation_documents(config: dict[str, Any]) -> Iterator[Document]:
    if path := config.get("validation_data_path"):
        settings = config.get("validation_dataset_reader", config["dataset_reader"])
        yield from DatasetReader.from_params(Params(settings)).documents(path)


def _features(model: MentionModel, reader: Any) -> dict[str, Feature]:
    indexers = {key: reader.token_indexers[key] for key in embedders_of(model)}
    for indexer in indexers.values():
        if not isinstance(indexer, BatchIndexer):
            raise NotExportable(indexer)
    return {key: indexer.feature(model.vocab) for key, indexer in indexers.items()}


def _part(feature: Any) -> Part:
    [kind] = [name for name, each in FEATURES.items() if each is type(feature)]
    return {
        "kind": kind,
        "settings": {each.name: getattr(feature, each.name) for each in fields(feature)},
    }


def _recorded_calls(network: ArrayNetwork, features: dict[str, Feature], head: Part) -> Calls:
    calls: Calls = defaultdict(list)

    def recording(name: str, *arrays: np.ndarray) -> list[np.ndarray]:
        calls[name].append(arrays)
        return _run(network, name, arrays)

    is_stepped = all(map(is_by_word, features.values()))
    model = ArrayModel(features, at_random(recording), built(head, HEADS), is_stepped)
    # A word of the lexicon in each sentence, so that the number of matches varies too.
    entry = next(iter(network.model.description.lexicon_counts), "a").split()
    for lengths in _SAMPLE_LENGTHS + _LARGE_SAMPLE_LENGTHS * is_stepped:
        model([_alone(*entry, *("abcdefghijkl"[:size] for size in range(1, n))) for n in lengths])
    if TRANSFORMER in calls:  # Its passes may each have had one row, which would fix that axis.
        calls[TRANSFORMER].append(tuple(each.repeat(2, 0) for each in calls[TRANSFORMER][0]))
    return calls


def _alone(*words: str) -> WordsInContext:
    return WordsInContext([Place(Excerpt(words, (True,) * len(words)), 0, len(words))])


def _run(network: ArrayNetwork, name: str, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
    with torch.no_grad():
        return [each.numpy() for each in network.function(name)(*map(torch.tensor, arrays))]


def _require_agreement(stored: StoredModel, network: ArrayNetwork, calls: Calls) -> None:
    """Tracing follows one path through the code, and some transformers take another elsewhere."""
    exported = OnnxNetwork(stored.functions)
    for name, made in calls.items():
        for arrays in (made[0], made[-1]):
            for ours, torchs in zip(
                exported(name, *arrays), _run(network, name, arrays), strict=True
            ):
                if not np.allclose(ours, torchs, _LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE):
                    raise InputError(
                        f"ONNX Runtime does not compute the model's {name} as torch does"
                    )


def _smallest_that_scores(stored: StoredModel, graph: Any, dev: list[Document]) -> StoredModel:
    tables = stored.functions[TRANSFORMER]["tables"]
    function = stored_function(in_eight_bits(graph)) | {"tables": tables}
    small = replace(
        stored,
        card=stored.card | {"encoder_bits": 8},
        functions=stored.functions | {TRANSFORMER: function},
    )
    exact, rough = _f1(stored, dev), _f1(small, dev)
    logger.info(f"dev F1 is {exact:.4f} with 32 bits, and {rough:.4f} with 8")
    return small if rough >= exact - _TOLERATED_LOSS else stored


def _f1(stored: StoredModel, gold: list[Document]) -> float:
    # Two forms of one model may be compared on text that it was trained on.
    stored, scorer = (
        replace(stored, rescoring=stored.rescoring | {"trained_validation": []}),
        Scorer(),
    )
    for document, found in zip(gold, stored.pipeline()(gold), strict=True):
        scorer.add_document(document, found.mentions)
    return scorer.overall.f1
