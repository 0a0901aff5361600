import numpy as np
import pandas as pd
import pytest

from kernelopt import predict, tune


def rows(rng, n_rows, n_columns):
    """Normal, skewed, flat and counted columns, of which two go together, and a category."""
    draws = [rng.normal, lambda size: rng.lognormal(0, 0.7, size), rng.uniform, lambda size: rng.poisson(2, size)]
    frame = pd.DataFrame({f"x{k}": draws[k % 4](size=n_rows) for k in range(n_columns)})
    frame = frame.assign(twin=frame["x0"] + rng.normal(0, 0.1, n_rows), kind=rng.choice(["u", "v", "w"], n_rows))
    return frame.assign(y=frame["x0"] + 3 * frame["x2"] + 2 * (frame["kind"] == "u") + rng.normal(0, 0.1, n_rows))


def model_of(frame):
    return tune(frame, "y", test=frame[:10], kernel="linear", evals=3).model


@pytest.mark.parametrize(("n_rows", "n_columns"), [(50, 4), (50, 100), (400, 4), (400, 100)])
def test_rows_like_the_training_rows_are_seldom_marked(n_rows, n_columns):
    rngs = map(np.random.default_rng, range(6))
    rates = [
        (predict(model_of(rows(rng, n_rows, n_columns)), rows(rng, 500, n_columns))["warning"] != "").mean()
        for rng in rngs
    ]
    assert np.mean(rates) < 0.05


@pytest.mark.parametrize(("n_rows", "n_columns"), [(50, 4), (400, 4), (400, 100)])
def test_each_kind_of_doubtful_row_is_marked_by_its_column(n_rows, n_columns):
    frame = rows(np.random.default_rng(0), n_rows, n_columns)
    usual = frame.median(numeric_only=True).to_dict() | {"kind": "v"}
    changes = [{}, {"x2": 2.0}, {"x2": 1e6}, {"x0": 1.3, "twin": -1.3}, {"kind": "new"}, {"x2": np.nan}]
    found = predict(model_of(frame), pd.DataFrame([usual | each for each in changes]))
    assert found["warning"].tolist()[:3] == ["", *["Outside the training range: 'x2'."] * 2]
    assert found["warning"][3].startswith("Unlike any") and "'x0'" in found["warning"][3]
    assert found["warning"].tolist()[4:] == ["Unknown category: 'kind'.", "Missing, so filled in: 'x2'."]
    widths = found["upper"] - found["lower"]
    assert (widths[4:] > 2 * widths[0]).all()


def test_the_middle_of_a_ring_is_an_unseen_combination():
    angles = np.random.default_rng(0).uniform(0, 7, 200)
    model = model_of(pd.DataFrame({"a": np.cos(angles), "b": np.sin(angles), "y": angles}))
    assert predict(model, pd.DataFrame({"a": [0, 0.6], "b": [0, 0.8]}))["warning"].map(bool).tolist() == [True, False]


def test_intervals_hold_where_an_input_is_missing():
    rng = np.random.default_rng(0)
    model, new = model_of(rows(rng, 300, 4)), rows(rng, 1000, 4)
    found = predict(model, new.assign(x2=np.nan))
    assert new["y"].between(found["lower"], found["upper"]).mean() > 0.85
