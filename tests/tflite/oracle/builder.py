"""Writes .tflite files op by op, and runs them in TensorFlow Lite Micro."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int64": 4, "int16": 7, "int8": 9}
SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


@dataclass(frozen=True)
class Value:
    """A tensor of a model. It is quantised if it has a scale."""

    index: int
    shape: tuple[int, ...]
    dtype: np.dtype
    scale: Any
    zero_point: int


class Builder:
    """A model with one subgraph."""

    def __init__(self) -> None:
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.model = schema.ModelT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.inputs: list[Value] = []

    def value(
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        scale: Any = None,
        zero_point: int = 0,
        axis: int = 0,
    ) -> Value:
        tensor = schema.TensorT()
        tensor.shape, tensor.type = [int(dim) for dim in shape], TYPES[np.dtype(dtype).name]
        if scale is not None:
            scales = np.atleast_1d(scale).astype(np.float32)
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.quantizedDimension = scales, axis
            tensor.quantization.zeroPoint = [int(zero_point)] * len(scales)
        self.graph.tensors.append(tensor)
        index = len(self.graph.tensors) - 1
        return Value(index, tuple(tensor.shape), np.dtype(dtype), scale, int(zero_point))

    def constant(
        self, data: ArrayLike, scale: Any = None, zero_point: int = 0, axis: int = 0
    ) -> Value:
        """A stored tensor. Python's integers become int32."""
        array = data if isinstance(data, np.ndarray) else np.array(data, np.int32)
        value = self.value(array.shape, array.dtype, scale, zero_point, axis)
        self.graph.tensors[value.index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        return value

    def state(self, value: Value) -> Value:
        self.graph.tensors[value.index].isVariable = True
        return value

    def make_sparse(self, value: Value) -> None:
        self.graph.tensors[value.index].sparsity = schema.SparsityParametersT()

    def input(self, value: Value, name: str, open_axes: Sequence[int] = ()) -> Value:
        tensor = self.graph.tensors[value.index]
        tensor.name = name
        if open_axes:
            dims = enumerate(value.shape)
            tensor.shapeSignature = [-1 if axis in open_axes else dim for axis, dim in dims]
        self.graph.inputs.append(value.index)
        self.inputs.append(value)
        return value

    def output(self, value: Value, name: str) -> Value:
        self.graph.tensors[value.index].name = name
        self.graph.outputs.append(value.index)
        return value

    def op(
        self,
        name: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[Value],
        table: str | None = None,
        **options: Any,
    ) -> Value:
        """Adds an op, with `options` in the schema's `<table>Options`, and gives its first output."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code = schema.OperatorCodeT()
        code.builtinCode, code.deprecatedBuiltinCode = number, min(number, 127)
        code.customCode = name if number == schema.BuiltinOperator.CUSTOM else None
        known = [vars(other) for other in self.model.operatorCodes]
        if vars(code) not in known:
            self.model.operatorCodes.append(code)
        operator = schema.OperatorT()
        operator.opcodeIndex = (known + [vars(code)]).index(vars(code))
        operator.inputs = [-1 if value is None else value.index for value in inputs]
        operator.outputs = [value.index for value in outputs]
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            operator.builtinOptions = getattr(schema, f"{table}OptionsT")()
            for field, setting in options.items():
                if not hasattr(operator.builtinOptions, field):
                    raise KeyError(f"{table}Options has no {field}")
                setattr(operator.builtinOptions, field, setting)
        self.graph.operators.append(operator)
        return outputs[0]

    def file(self) -> bytes:
        writer = flatbuffers.Builder()
        writer.Finish(self.model.Pack(writer), b"TFL3")
        return bytes(writer.Output())

    def names(self, indices: Sequence[int]) -> list[str]:
        return [self.graph.tensors[index].name for index in indices]

    def run(self, runs: Sequence[dict[str, NDArray]]) -> list[dict[str, NDArray]]:
        """TensorFlow Lite Micro's results for each set of inputs in turn, from the reset state."""
        interpreter = runtime.Interpreter.from_bytes(self.file(), arena_size=1 << 22)
        results = []
        for inputs in runs:
            for position, name in enumerate(self.names(self.graph.inputs)):
                interpreter.set_input(inputs[name], position)
            interpreter.invoke()
            outputs = enumerate(self.names(self.graph.outputs))
            results.append({name: interpreter.get_output(at).copy() for at, name in outputs})
        return results
