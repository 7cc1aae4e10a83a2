"""An ONNX graph whose products with its weights are taken in 8-bit integers.

Each column of a weight matrix has its own scale, and so has each token's vector. One scale for a
whole batch would drown most tokens in a few large ones, and tie a text's result to its batch.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

_RUNTIME_DOMAIN = "com.microsoft"
# A processor without VNNI adds pairs of products in 16 bits, which larger weights could overflow.
_LARGEST_WEIGHT = 64
_STEP, _ZERO, _LEAST = "eight_bit_step", "eight_bit_zero", "eight_bit_least_scale"
_CONSTANTS: dict[str, np.generic] = {
    _STEP: np.float32(1 / 127),
    _ZERO: np.uint8(128),
    _LEAST: np.float32(1e-20),
}


def in_eight_bits(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model itself, changed."""
    graph, nodes, rounded = model.graph, [], set()
    matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    added: dict[str, np.ndarray | np.generic] = dict(_CONSTANTS)
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in matrices:
            nodes.append(node)
            continue
        rows, weights = node.input
        if rows not in rounded:
            rounded.add(rows)
            nodes += _rounding(rows)
        added |= _rounded_columns(matrices[weights])
        nodes += _product(rows, weights, node.output[0])
    replaced = _inputs(graph.node) - _inputs(nodes)
    tensors = [tensor for tensor in graph.initializer if tensor.name not in replaced]
    tensors += [numpy_helper.from_array(np.asarray(each), name) for name, each in added.items()]
    for field, content in (("node", nodes), ("initializer", tensors)):
        graph.ClearField(field)
        getattr(graph, field).extend(content)
    model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))
    return model


def _inputs(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    return {name for node in nodes for name in node.input}


def _rounded_columns(tensor: onnx.TensorProto) -> dict[str, np.ndarray]:
    weights = numpy_helper.to_array(tensor)
    scales = np.maximum(np.abs(weights).max(0), _CONSTANTS[_LEAST]) / _LARGEST_WEIGHT
    integers = np.round(weights / scales).astype(np.int8)
    return {f"{tensor.name}_integers": integers, f"{tensor.name}_scales": scales}


def _rounding(rows: str) -> Iterator[onnx.NodeProto]:
    yield helper.make_node("Abs", [rows], [f"{rows}_sizes"])
    yield helper.make_node("ReduceMax", [f"{rows}_sizes"], [f"{rows}_largest"], axes=[-1])
    yield helper.make_node("Max", [f"{rows}_largest", _LEAST], [f"{rows}_scales"])
    yield helper.make_node("Div", [rows, f"{rows}_scales"], [f"{rows}_shares"])
    yield helper.make_node("QuantizeLinear", [f"{rows}_shares", _STEP, _ZERO], [f"{rows}_integers"])


def _product(rows: str, weights: str, output: str) -> Iterator[onnx.NodeProto]:
    factors = [f"{rows}_integers", f"{weights}_integers", _STEP, f"{weights}_scales", _ZERO]
    unscaled = f"{output}_unscaled"
    yield helper.make_node("MatMulIntegerToFloat", factors, [unscaled], domain=_RUNTIME_DOMAIN)
    yield helper.make_node("Mul", [unscaled, f"{rows}_scales"], [output])
