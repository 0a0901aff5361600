"""Read tables as people save them, and write files that are whole and safe to open."""

from kernelopt.tables.reading import read_table
from kernelopt.tables.table import Table

__all__ = ["Table", "read_table"]
