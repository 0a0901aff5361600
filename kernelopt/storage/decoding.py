"""Rebuild a model from JSON values and arrays, out of allowed classes alone."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from kernelopt.storage.allowed import allowed


class Decoder:
    """Decodes one model. `read_array` gives the array of a number."""

    def __init__(self, read_array: Callable[[int], np.ndarray]) -> None:
        self._read_array = cache(read_array)
        self._objects: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self.decode(each) for each in node]
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"set": items}:
                return set(self.decode(items))
            case {"frozenset": items}:
                return frozenset(self.decode(items))
            case {"dict": pairs}:
                return dict(self.decode(pairs))
            case {"slice": limits}:
                return slice(*self.decode(limits))
            case {"range": limits}:
                return range(*self.decode(limits))
            case {"name": name}:
                return allowed(name)
            case {"same": number}:
                return self._objects[number]
            case {"object": name, "id": number, "state": state}:
                return self._object(name, number, state)
            case dict():
                return self._numpy(node)
        return node

    def _numpy(self, node: dict[str, Any]) -> Any:
        match node:
            case {"array": int(number)}:
                return self._read_array(number)
            case {"scalar": value, "dtype": str(dtype)}:
                return np.array(self.decode(value), dtype=dtype)[()]
            case {"type": str(dtype)}:
                return np.dtype(dtype)
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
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
        raise ValueError(f"it has an entry of an unknown kind, with the keys {list(node)}")

    def _object(self, name: str, number: int, state: dict[str, Any]) -> Any:
        instance = self._objects[number] = object.__new__(allowed(name))
        attributes = {key: self.decode(each) for key, each in state.items()}
        if hasattr(instance, "__setstate__"):
            instance.__setstate__(attributes)
        else:
            vars(instance).update(attributes)
        return instance
