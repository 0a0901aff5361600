"""Rebuild a model from JSON values and arrays, out of allowed classes alone."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.kernels.sparse import SparseRows
from kernelopt.storage.allowed import allowed
from kernelopt.storage.objects import put_together


class Decoder:
    """Decodes one model. `read_array` gives the array of a number, and all ranges together may span `room` values."""

    def __init__(self, read_array: Callable[[int], np.ndarray], room: int) -> None:
        self._read_array, self._room = cache(read_array), room
        self.objects: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(each) for each in node]
            case {"float": text}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"set": list(items)}:
                return set(self.decode(items))
            case {"frozenset": list(items)}:
                return frozenset(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"slice": list(limits)}:
                return slice(*self.decode(limits))
            case {"range": list(limits)}:
                return self._range(range(*self.decode(limits)))
            case {"name": name}:
                return allowed(name)
            case {"class": str(name), "params": dict(params), "fitted": dict(fitted)}:
                parts = ({key: self.decode(each) for key, each in part.items()} for part in (params, fitted))
                value = self.objects[len(self.objects)] = put_together(allowed(name), *parts)
                return value.set_output(transform=node["output"]) if "output" in node else value
            case dict():
                return self._other(node)
        return node

    def _other(self, node: dict[str, Any]) -> Any:
        match node:
            case {"array": int(number)}:
                return self._read_array(number)
            case {"scalar": value, "dtype": str(dtype)} if np.dtype(dtype).itemsize <= 4 * len(str(value)) + 32:
                return np.array(self.decode(value), dtype=dtype)[()]
            case {"type": str(dtype)} if np.dtype(dtype).itemsize <= 2**16:
                return np.dtype(dtype)
            case {"objects": list(items), "shape": shape}:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
            case {"sparse": list(arrays), "shape": list(shape)}:
                (rows := SparseRows(tuple(self.decode(arrays)), shape=tuple(shape))).check_format()
                return rows
            case {"masked": [data, mask]}:
                return np.ma.MaskedArray(self.decode(data), self.decode(mask))
            case {"index": values}:
                return pd.Index(self.decode(values))
            case {"random_state": state}:
                legacy = np.random.RandomState(0)
                legacy.set_state(self.decode(state))
                return legacy
            case {"generator": state}:
                generator = np.random.default_rng(0)
                generator.bit_generator.state = self.decode(state)
                return generator
        raise ValueError(f"it has an entry that is not valid, with the keys {list(node)}")

    def _range(self, values: range) -> range:
        """A few bytes can name a range that a constructor would spell out."""
        self._room -= len(values)
        if self._room < 0:
            raise ValueError("its ranges are far longer than the file")
        return values
