"""Turn a model into JSON values and a list of arrays."""

import math
import zlib
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.kernels.sparse import SparseRows
from kernelopt.storage.allowed import stored_name
from kernelopt.storage.objects import taken_apart


class Encoder:
    """Encodes one model. Equal arrays, such as the rows of a blend's members, are stored once."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.n_objects = 0
        self._numbers: dict[tuple, int] = {}
        self._seen: dict[int, tuple[dict[str, Any], Any]] = {}  # holds each value, so that its id stays its own

    def encode(self, value: Any, place: str) -> Any:
        """`place` says where in the model the value lies, for the message if it cannot be stored."""
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        if isinstance(value, np.generic):
            return {"scalar": self.encode(value.item(), place), "dtype": value.dtype.str}
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, list):
            return self._each(value, place)
        if type(value) in (tuple, set, frozenset):
            return {type(value).__name__: self._each(value, place)}
        if isinstance(value, dict):
            return {"dict": [[self.encode(k, place), self.encode(v, f"{place}[{k!r}]")] for k, v in value.items()]}
        if isinstance(value, range) and len(value) > 1000:  # a file's ranges may not be far longer than the file
            return self._numpy(np.array(value), place)
        if isinstance(value, slice | range):
            return {type(value).__name__: self._each([value.start, value.stop, value.step], place)}
        if isinstance(value, PurePath):
            return str(value)
        if isinstance(value, np.ndarray | np.dtype | np.random.RandomState | np.random.Generator):
            return self._numpy(value, place)
        if isinstance(value, SparseRows):
            return {"sparse": self._each([value.data, value.indices, value.indptr], place), "shape": list(value.shape)}
        if isinstance(value, pd.Index | pd.Series):
            return {"index": self.encode(value.to_numpy(), place)}
        if name := stored_name(value):
            return {"name": name}
        return self._object(value, place)

    def _each(self, values: Any, place: str) -> list[Any]:
        return [self.encode(value, f"{place}[{index}]") for index, value in enumerate(values)]

    def _numpy(self, value: Any, place: str) -> dict[str, Any]:
        if isinstance(value, np.dtype):
            return {"type": value.str}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self.encode(value.get_state(legacy=False), place)}
        if isinstance(value, np.random.Generator):
            return {"generator": self.encode(value.bit_generator.state, place)}
        if isinstance(value, np.ma.MaskedArray):
            return {"masked": self._each([value.data, np.ma.getmaskarray(value)], place)}
        if value.dtype == object:
            return {"objects": self._each(value.ravel(), place), "shape": list(value.shape)}
        content = (
            value.shape,
            value.dtype.str,
            value.flags.fnc,
            zlib.crc32(np.ascontiguousarray(value).ravel().view(np.uint8).data),
        )
        if (number := self._numbers.get(content)) is None or not np.array_equal(self.arrays[number], value):
            number = self._numbers[content] = len(self.arrays)
            self.arrays.append(value)
        self._seen[id(value)] = ({"array": number}, value)
        return self._seen[id(value)][0]

    def _object(self, value: Any, place: str) -> dict[str, Any]:
        name = stored_name(type(value))
        if name is None:
            what = getattr(value, "__qualname__", type(value).__qualname__)
            raise ValueError(
                f"{place} is {what}, which a model file cannot hold, since restoring it would mean running code. "
                "Replace it, save only the search's best_estimator_, or use pickle for files that you trust."
            )
        self.n_objects += 1
        node: dict[str, Any] = {"class": name}
        for part, fields in zip(("params", "fitted"), taken_apart(value), strict=True):
            node[part] = {key: self.encode(each, f"{place}.{key}") for key, each in fields.items()}
        output = vars(value).get("_sklearn_output_config")  # what `set_output` noted, which has no public reader
        return node | ({"output": output["transform"]} if output else {})
