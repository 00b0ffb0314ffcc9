"""Writing an ONNX graph, one operation to a call."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from hermes_tui.engines.router.categories import CATEGORIES
from hermes_tui.engines.router.model import FORMAT

_OPSET, _IR_VERSION = 20, 9
FLOAT, INT64 = 1, 7
"""ONNX's numbers for these types."""


class Graph:
    def __init__(self) -> None:
        self._onnx = import_module("onnx")
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self._inputs.append(self._onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, operation: str, *operands: object, **attributes: object) -> str:
        """An operand is the name of an earlier result, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = f"{operation.lower()}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operation, names, [result], **attributes))
        return result

    def _constant(self, value: object) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def finish(self, properties: Mapping[str, str]) -> bytes:
        """The file, whose output is the last result."""
        helper = self._onnx.helper
        self._nodes[-1].output[0] = "probabilities"
        output = helper.make_tensor_value_info("probabilities", FLOAT, (1, len(CATEGORIES)))
        graph = helper.make_graph(self._nodes, "router", self._inputs, [output], self._constants)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )
        identity = hashlib.sha256(graph.SerializeToString()).hexdigest()[:16]
        described = {"format": str(FORMAT), "identity": identity, "categories": " ".join(CATEGORIES)}
        helper.set_model_props(model, {**described, **properties})
        self._onnx.checker.check_model(model)
        return bytes(model.SerializeToString())
