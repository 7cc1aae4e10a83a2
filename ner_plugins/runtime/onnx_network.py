"""A network's named functions, each an ONNX graph, on ONNX Runtime."""

import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ner_plugins.runtime.model_file import damaged

# The one function that is large enough for threads of its own.
TRANSFORMER = "transformer"
_FATAL_ERRORS_ONLY = 4


def _onnx_runtime() -> ModuleType:
    """The library, which would report its use to its makers unless told not to before it starts."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def thread_count() -> int:
    """`OMP_NUM_THREADS`, which torch follows too, or else the cores that this process may use."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def argument_name(position: int) -> str:
    return f"argument_{position}"


class OnnxNetwork:
    """Each function has its `graph`, as bytes, and the large `tables` that this looks rows up in.
    They are inputs of the graph, so that they can stay in the file."""

    def __init__(self, functions: Mapping[str, Mapping[str, Any]]) -> None:
        self._functions = {
            name: _Function(**stored, threads=thread_count() if name == TRANSFORMER else 1)
            for name, stored in functions.items()
        }

    def __call__(self, name: str, *arrays: np.ndarray) -> list[np.ndarray]:
        return self._functions[name](arrays)


class _Function:
    def __init__(self, graph: np.ndarray, tables: dict[str, np.ndarray], threads: int) -> None:
        content = graph.tobytes()
        # ONNX names a tensor's external file under this key, which protobuf stores as it is.
        if b"location" in content:
            raise damaged("its network would read another file")
        runtime = _onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, _FATAL_ERRORS_ONLY
        # Shapes differ from call to call, and a plan would be kept for each.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = runtime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
        self._tables = tables
        # A graph lacks the arguments that its function does not use.
        names = [each.name for each in self._session.get_inputs() if each.name not in tables]
        self._positions = {name: int(name.rpartition("_")[2]) for name in names}
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, arrays: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        inputs = {name: arrays[position] for name, position in self._positions.items()}
        return self._session.run(self._outputs, inputs | self._tables)
