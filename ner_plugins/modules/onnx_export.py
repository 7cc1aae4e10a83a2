"""Tracing a torch function into an ONNX graph, and making the graph smaller."""

import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from ner_plugins.runtime.onnx_network import argument_name

# The first whose scatter can add.
_OPSET = 16
# A table of this size stays in the file, and one of the second is stored in 16 bits.
_MAPPED_BYTES, _HALVED_BYTES = 1 << 20, 1 << 23


class _Traced(torch.nn.Module):
    def __init__(self, owner: torch.nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self._function = owner, function

    def forward(self, *arguments: torch.Tensor) -> Any:
        return self._function(*arguments)


def traced_graph(
    owner: torch.nn.Module, function: Callable[..., Any], calls: Sequence[Sequence[np.ndarray]]
) -> onnx.ModelProto:
    """`owner` has the function's weights. An axis is free if its size differs among `calls`."""
    example = max(calls, key=lambda call: min(array.size for array in call))
    names = [argument_name(position) for position in range(len(example))]
    free_axes = {
        name: {
            axis: f"{name}_{axis}"
            for axis, sizes in enumerate(zip(*(array.shape for array in arrays), strict=True))
            if len(set(sizes)) > 1
        }
        for name, arrays in zip(names, zip(*calls, strict=True), strict=True)
    }
    torch.onnx.register_custom_op_symbolic("::index_add", _add_to_rows, _OPSET)
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                _Traced(owner, function).eval(),
                tuple(torch.tensor(array) for array in example),
                written := io.BytesIO(),  # type: ignore[arg-type]
                input_names=names,
                dynamic_axes=free_axes,
                opset_version=_OPSET,
                dynamo=False,
            )
    finally:
        torch.onnx.unregister_custom_op_symbolic("::index_add", _OPSET)
    model = onnx.load_from_string(written.getvalue())
    # These would name the source files, and with them the user's folders.
    for node in model.graph.node:
        node.ClearField("doc_string")
    return model


def _add_to_rows(graph: Any, base: Any, _axis: Any, rows: Any, values: Any, _scale: Any) -> Any:
    """torch's own translation of `index_add` keeps only one of the values that share a row."""
    last_axis = graph.op("Constant", value_t=torch.tensor([1]))
    return graph.op(
        "ScatterND", base, graph.op("Unsqueeze", rows, last_axis), values, reduction_s="add"
    )


def stored_function(model: onnx.ModelProto) -> dict[str, Any]:
    """The graph, which this changes, and the large tables that it only looks rows up in."""
    graph, readers, tables = model.graph, defaultdict(list), {}
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    for tensor in list(graph.initializer):
        is_looked_up = all(node.op_type == "Gather" for node in readers[tensor.name])
        if not is_looked_up or (table := numpy_helper.to_array(tensor)).nbytes < _MAPPED_BYTES:
            continue
        if table.dtype == np.float32 and table.nbytes >= _HALVED_BYTES:
            table = table.astype(np.float16)
            for node in readers[tensor.name]:
                _widen_output(graph, node)
        tables[tensor.name], kind = table, helper.np_dtype_to_tensor_dtype(table.dtype)
        graph.input.append(helper.make_tensor_value_info(tensor.name, kind, table.shape))
        graph.initializer.remove(tensor)
    return {"graph": np.frombuffer(model.SerializeToString(), np.uint8), "tables": tables}


def _widen_output(graph: onnx.GraphProto, node: onnx.NodeProto) -> None:
    wide, node.output[0] = node.output[0], f"{node.output[0]}_half"
    cast = helper.make_node("Cast", [node.output[0]], [wide], to=onnx.TensorProto.FLOAT)
    graph.node.insert(list(graph.node).index(node) + 1, cast)
