"""Writes one ONNX graph, streaming its weights to disk as they are added."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Value = str
Shape = list[int | str]

_PAGE = 4096  # larger tensors go to the data file, page-aligned so that they can be mapped


class GraphWriter:
    def __init__(self, path: Path) -> None:
        self._path, self.name = path, path.stem
        self._data = path.with_suffix(".data")
        self._data.write_bytes(b"")
        self._domains = {""}
        self._graph = onnx.GraphProto(name=self.name)
        self._small_constants: dict[tuple[Any, ...], Value] = {}
        self._output_names: dict[Value, str] = {}

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> Value:
        self._graph.input.append(_declare(name, dtype, shape))
        return name

    def output(self, value: Value, name: str, dtype: DTypeLike, shape: Shape) -> None:
        # Renamed on saving: an Identity node would copy a cache that is updated in place.
        self._output_names[value] = name
        self._graph.output.append(_declare(name, dtype, shape))

    def constant(self, array: NDArray[Any] | np.generic) -> Value:
        array = np.asarray(array)
        name = f"constant_{len(self._graph.initializer)}"
        if array.nbytes < _PAGE:
            key = (array.dtype, array.shape, array.tobytes())
            if key not in self._small_constants:
                self._small_constants[key] = name
                self._graph.initializer.append(numpy_helper.from_array(array, name))
            return self._small_constants[key]
        with self._data.open("ab") as data:
            data.write(bytes(-data.tell() % _PAGE))
            place = {"location": self._data.name, "offset": data.tell(), "length": array.nbytes}
            data.write(np.ascontiguousarray(array).data)
        self._graph.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(
        self, count: int, kind: str, *inputs: Any, **attributes: Any
    ) -> list[Value]:
        """Add a node such as "Add" or "com.microsoft.FastGelu".

        An input is a value, "" to leave it out, or an array, list or number to hold constant.
        """
        domain, _, operator = kind.rpartition(".")
        self._domains.add(domain)
        name = f"{operator}_{len(self._graph.node)}"
        values = [x if isinstance(x, str) else self.constant(np.asarray(x)) for x in inputs]
        outputs = [f"{name}.{index}" for index in range(count)]
        node = helper.make_node(operator, values, outputs, name, domain=domain, **attributes)
        self._graph.node.append(node)
        return outputs

    def save(self, opset: int) -> None:
        for node in self._graph.node:
            for values in node.input, node.output:
                values[:] = [self._output_names.get(value, value) for value in values]
        opsets = [helper.make_opsetid(name, 1 if name else opset) for name in sorted(self._domains)]
        model = helper.make_model(
            self._graph,
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets[:1]),
            producer_name="simplot",
        )
        onnx.save(model, self._path)


def _declare(name: str, dtype: DTypeLike, shape: Shape) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)
