import numpy as np
import pandas as pd
import pytest

from kernelopt import LSSVR, suggest, tune


def uniform(rng, n_rows, n_columns):
    return pd.DataFrame(rng.uniform(0, 10, (n_rows, n_columns)), columns=list("abcdefgh"[:n_columns]))


def with_category(rng, n_rows):
    return uniform(rng, n_rows, 2).assign(kind=rng.choice(["u", "v", "w"], n_rows))


def together(rng, n_rows):
    frame = uniform(rng, n_rows, 3)
    return frame.assign(b=2 * frame["a"] + rng.normal(0, 0.15, n_rows))


def counted(rng, n_rows):
    return uniform(rng, n_rows, 5).assign(a=rng.integers(1, 9, n_rows), b=rng.lognormal(1, 0.6, n_rows))


# Each has its inputs, and its noise-free result.
PROCESSES = {
    "hill": (lambda rng, n: uniform(rng, n, 3), lambda x: -((x.a - 3) ** 2) - (x.b - 7) ** 2 + 0.3 * x.a * x.c),
    "two peaks": (
        lambda rng, n: uniform(rng, n, 2),
        lambda x: (
            8 * np.exp(-((x.a - 2) ** 2 + (x.b - 8) ** 2) / 4) + 6 * np.exp(-((x.a - 7) ** 2 + (x.b - 3) ** 2) / 9)
        ),
    ),
    "category": (
        with_category,
        lambda x: -((x.a - x.kind.map({"u": 2, "v": 5, "w": 8})) ** 2) + 9 * (x.kind == "w") + x.b,
    ),
    "together": (together, lambda x: 6 * x.a - 2 * x.b - (x.a - 5) ** 2 - (x.c - 4) ** 2),  # best far off their line
    "whole numbers": (
        counted,
        lambda x: -((x.a - 5.7) ** 2) - 8 * np.log(x.b / 3) ** 2 + np.sin(x.c / 2) * 3 + x.d / 2,
    ),
}


def tuned(name, seed=0):
    inputs, result = PROCESSES[name]
    rng = np.random.default_rng(seed)
    frame = inputs(rng, 250)
    frame["y"] = result(frame) + rng.normal(0, 0.03 * result(frame).std(), 250)
    return tune(frame, "y", test=frame[:20]).model, frame


@pytest.mark.parametrize("name", PROCESSES)
def test_the_first_suggestion_is_near_the_true_best_and_among_the_data(name):
    (model, _), (inputs, result) = tuned(name), PROCESSES[name]
    found, possible = suggest(model, maximize=True), result(inputs(np.random.default_rng(1), 100_000))
    assert result(found)[0] > possible.max() - 0.05 * (possible.max() - possible.quantile(0.01))
    assert len(found.drop(columns="prediction").drop_duplicates()) == 5 and found["prediction"].is_monotonic_decreasing
    assert (found["lower"] < found["prediction"]).all() and (found["prediction"] < found["upper"]).all()
    np.testing.assert_allclose(found["prediction"], model.predict(found))
    if name == "together":
        assert abs(found["b"] - 2 * found["a"]).max() < 1
        assert abs(suggest(model, maximize=True, fix={"a": 2})["b"] - 4).max() < 1
    if name == "whole numbers":
        assert found["a"].dtype == int


def test_fixed_inputs_limits_and_aims():
    model, frame = tuned("category")
    found = suggest(model, aim=1.5, fix={"Kind": "U"}, limit={"a": (1, 3.25)}, count=3)
    assert set(found["kind"]) == {"u"} and found["a"].between(1, 3.25).all() and len(found) == 3
    np.testing.assert_allclose(found["prediction"], 1.5, atol=0.05)
    assert suggest(model, minimize=True, limit={"b": (-50, None)})["b"].min() >= frame["b"].min()
    beyond = suggest(model, maximize=True, limit={"b": (0, 13)}, extrapolate=True, count=1)
    assert beyond["b"][0] > 12 and "'b'" in beyond["warning"][0]
    for options, cause in [
        ({}, "exactly one"),
        ({"aim": "high"}, "must be a number"),
        ({"maximize": True, "fix": {"c": 1}}, "no column 'c'"),
        ({"maximize": True, "fix": {"kind": "x"}}, "one of 'u'"),
        ({"maximize": True, "fix": {"a": "hot"}}, "takes a number"),
        ({"maximize": True, "limit": {"a": (3, 1)}}, "lower end first"),
    ]:
        with pytest.raises(ValueError, match=cause):
            suggest(model, **options)
    with pytest.raises(ValueError, match="tune"):
        suggest(LSSVR().fit(frame[["a"]], frame["y"]), maximize=True)


def test_a_class_is_made_likely():
    frame = uniform(np.random.default_rng(0), 300, 2)
    frame["y"] = np.where(np.hypot(frame["a"] - 3, frame["b"] - 6) < 2.5, "good", "bad")
    model = tune(frame, "y", evals=40).model
    found = suggest(model, aim="good", count=1)
    assert np.hypot(found["a"][0] - 3, found["b"][0] - 6) < 2 and found["probability_good"][0] > 0.9
    with pytest.raises(ValueError, match="'bad', 'good'"):
        suggest(model, maximize=True)


def test_a_category_keeps_to_its_own_range_on_few_rows():
    rng = np.random.default_rng(0)
    kinds = np.array(["van", *"abcdefgh"])[np.arange(72) % 9]
    weight = np.where(kinds == "van", rng.uniform(38, 41, 72), rng.uniform(17, 41, 72))
    frame = pd.DataFrame({"kind": kinds, "weight": weight, "mpg": 60 - weight + rng.normal(size=72)})
    assert suggest(tune(frame, "mpg", evals=24).model, maximize=True, fix={"kind": "van"})["weight"].min() > 33
