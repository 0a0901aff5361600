import numpy as np
import pandas as pd
import pytest

from kernelopt.preparation import define_problem
from kernelopt.tables import read_table

N = 60
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, N))
CLASSES = RNG.choice(["a", "b", "c"], N)


@pytest.fixture
def define(tmp_path):
    def run(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
        return define_problem(read_table(tmp_path / "data.csv", ["y"]), "y", **options)

    return run


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (Y, "regression"),
        (np.arange(N) % 25, "regression"),
        (np.arange(N) % 3, "classification"),
        (np.where(Y > 0, 0.5, 1.5), "classification"),
        (CLASSES, "classification"),
        (Y > 0, "classification"),
    ],
)
def test_the_target_shows_the_task(define, y, task):
    assert define({"x": X, "y": y}).task == task


@pytest.mark.parametrize(
    ("name", "values", "y", "reason"),
    [
        ("counter", np.arange(N) + 100, Y, "identifiers"),
        ("patient_id", np.arange(N) % 40, Y, "--group"),
        ("Sample ID", RNG.permutation(10_000)[:N], Y, "identifiers"),
        ("code", [f"S{row}" for row in range(N)], Y, "identifiers"),
        ("twin", Y, Y, "copy the target"),
        ("fahrenheit", np.round(1.8 * Y + 32, 4), Y, "copy the target"),
        ("label number", pd.factorize(CLASSES)[0], CLASSES, "copy the target"),
        ("when", pd.date_range("2024-01-01", periods=N), Y, "dates"),
        ("Date", 45_000 + 7 * np.arange(N), Y, "dates"),
        ("same", 7, Y, "never vary"),
    ],
)
def test_columns_that_would_mislead_are_left_out_and_named(define, name, values, y, reason):
    problem = define({name: values, "x": X, "y": y})
    assert list(problem.X) == ["x"]
    assert any(reason in note and repr(name) in note for note in problem.notes)


def test_good_features_stay(define):
    columns = {"close": Y + 0.01 * X, "price": RNG.permutation(10**6)[:N], "kind": CLASSES, "y": Y}
    assert define(columns).columns == {"close": None, "price": None, "kind": ["a", "b", "c"]}


def test_a_counter_stays_if_it_is_kept_or_alone(define):
    assert list(define({"year": np.arange(N), "x": X, "y": Y}, keep=["year"]).X) == ["year", "x"]
    assert list(define({"year": np.arange(N), "y": Y}).X) == ["year"]


def test_rows_without_a_target_are_left_out_and_named(define):
    problem = define({"x": X, "y": np.where(np.isin(np.arange(N), [0, 5]), np.nan, Y)})
    np.testing.assert_array_equal(problem.X["x"], np.delete(X, [0, 5]))
    assert "no target: 2, 7." in problem.notes[0]


def test_a_mistyped_cell_matters_only_in_a_column_that_is_used(define):
    columns = {"x": X, "z": ["oops", *X[1:]], "y": Y}
    with pytest.raises(ValueError, match="row 2, column 'z': 'oops'"):
        define(columns)
    assert list(define(columns, drop=["Z"]).X) == ["x"]


def test_a_column_that_marks_batches_gets_a_warning(define):
    batch = np.arange(N) // 10
    assert "--group: 'batch'" in define({"x": X, "batch": batch, "y": np.array(list("aabbcc"))[batch]}).notes[0]


def test_a_date_sorts_the_rows(define):
    problem = define({"t": np.arange(N)[::-1], "x": X, "y": Y}, date="t")
    assert list(problem.X) == ["x"]
    np.testing.assert_array_equal(problem.y, Y[::-1])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": X, "y": 1}, {}, "nothing to learn"),
        ({"x": X[:5], "y": Y[:5]}, {}, "5 rows"),
        ({"x": X, "y": [f"{value} kg" for value in Y]}, {}, "too many for classes"),
        ({"x": X, "y": CLASSES}, {"task": "regression"}, "needs numbers"),
        ({"x": Y, "y": Y}, {}, "no column from which"),
        ({"x": X, "y": Y}, {"drop": ["y"]}, "is the target"),
    ],
)
def test_hopeless_problems_are_refused(define, columns, options, message):
    with pytest.raises(ValueError, match=message):
        define(columns, **options)
