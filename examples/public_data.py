"""Read the public data sets that the experiments share. docs/data.md says where to get them."""

import os
from pathlib import Path

import pandas as pd


def read_table(file_name):
    path = Path(os.environ.get("KERNELOPT_DATA", "")) / "data" / file_name
    if not path.is_file():
        raise SystemExit(f"Set KERNELOPT_DATA to a folder that holds data/{file_name} (see docs/data.md).")
    return pd.read_csv(path)


def read_xy(file_name):
    """The features and the target, which is the last column."""
    table = read_table(file_name)
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
