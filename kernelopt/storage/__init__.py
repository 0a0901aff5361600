"""The `.kopt` model file: JSON and arrays in a zip archive, with no pickle."""

from kernelopt.storage.archive import load, save

__all__ = ["load", "save"]
