"""`allennlp predict` with our predictors: files go in batches, and a mistake names its line."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from allennlp.commands import predict
from allennlp.common.file_utils import cached_path
from allennlp.common.util import JsonDict, lazy_groups_of

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import is_standard_output, is_stream, numbered_lines, open_file, writing
from ner_plugins.features.batching import batches_of

Line = tuple[int, str]


class LinePredictManager(predict._PredictManager):
    def __init__(
        self, predictor: Any, input_file: str, output_file: str | None, *rest: Any, **options: Any
    ) -> None:
        # The host would empty the output here, before it has read a line.
        super().__init__(predictor, input_file, None, *rest, **options)
        self._output_path = output_file
        if output_file and is_standard_output(output_file):
            self._print_to_console = False

    def run(self) -> None:
        with ExitStack() as self._closing:
            if self._dataset_reader is None and hasattr(self._predictor, "reads_documents"):
                self._answer_lines()
            else:
                super().run()
            self._open_output()  # An empty input gives an empty output.
        sys.stdout.flush()  # On exit, a closed pipe would be reported as an error.

    def _maybe_print_to_console_and_file(self, *arguments: Any, **options: Any) -> None:
        self._open_output()
        super()._maybe_print_to_console_and_file(*arguments, **options)

    def _open_output(self) -> None:
        if self._output_path and self._output_file is None:  # type: ignore[has-type]
            self._closing.enter_context(writing(self._output_path))
            if not is_stream(self._output_path):
                Path(self._output_path).parent.mkdir(parents=True, exist_ok=True)
            file = open_file(self._output_path, "wt", encoding="utf-8")
            if is_stream(self._output_path):  # Its reader may be waiting for each line.
                file.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
            self._output_file = self._closing.enter_context(file)

    def _answer_lines(self) -> None:
        answers = (pair for batch in self._batches() for pair in self._answers(batch))
        for index, (record, answer) in enumerate(answers):
            shown = json.dumps(record) if self._print_to_console else None
            self._maybe_print_to_console_and_file(index, answer, shown)

    def _batches(self) -> Iterable[list[Line]]:
        path = None if self._input_file == "-" else Path(cached_path(self._input_file))
        lines = numbered_lines(path) if path else enumerate(sys.stdin, 1)
        filled = (line for line in lines if line[1].strip())
        # The host's default is 1. A pipe keeps that, since its writer may wait for each answer.
        if self._batch_size == 1 and path and path.is_file():
            return batches_of(filled, lambda line: line[1])
        return lazy_groups_of(filled, self._batch_size)

    def _answers(self, batch: list[Line]) -> Iterator[tuple[JsonDict, str]]:
        try:
            records = [self._predictor.load_line(text) for _, text in batch]
            yield from zip(records, self._predict_json(records), strict=True)
        except InputError as error:
            if len(batch) == 1:
                raise error.at(self._input_file, batch[0][0]) from None
            # Halving finds the line, and those before it still get their answers.
            yield from self._answers(batch[: len(batch) // 2])
            yield from self._answers(batch[len(batch) // 2 :])


predict._PredictManager = LinePredictManager
