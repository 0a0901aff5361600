import json
import os
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    if "KERNELOPT_DATA" not in os.environ:
        pytest.skip("KERNELOPT_DATA does not name a folder of public data sets (see docs/data.md)")
    return Path(os.environ["KERNELOPT_DATA"])


@pytest.fixture(scope="session")
def dataset(data_folder):
    """Load `(X, y)` from a public data set whose target is its last column."""

    def load(name):
        table = pd.read_csv(data_folder / "data" / f"{name}.csv")
        return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()

    return load


@pytest.fixture(scope="session")
def oracle(data_folder):
    return json.loads((data_folder / "oracles" / "lssvmlab.json").read_text())
