import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from kernelopt import plots

RNG = np.random.default_rng(0)
X = RNG.uniform(-3, 3, (40, 2))
Y = np.sin(X[:, 0]) + 0.1 * RNG.normal(size=40)


@pytest.fixture
def ax():
    return Figure().subplots()


def trials(scores, **columns):
    steps = np.arange(1, len(scores) + 1)
    return pd.DataFrame({"evaluations": steps, "elapsed": steps / 10, "mean_test_score": scores, **columns})


def lines(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def classes(name):
    return np.where(X[:, 0] > 0, name, "other")


def named(name, n_columns):
    return pd.DataFrame(X[:, :n_columns], columns=[name, "z"][:n_columns])


DRAWINGS = {
    "convergence": lambda name, ax: plots.plot_convergence(trials([1, 2], entry=name), ax=ax),
    "scores": lambda name, ax: plots.plot_scores(
        {"params": [{"k": name}, {"k": "b"}], "mean_test_score": [1, 0], "rank_test_score": [1, 2]}, ax=ax
    ),
    "weights": lambda name, ax: plots.plot_kernel_weights({name: 1.0}, ax=ax),
    "relevance": lambda name, ax: plots.plot_feature_relevance({name: 1.0}, ax=ax),
    "fit": lambda name, ax: plots.plot_fit(SVR().fit(named(name, 1), Y), named(name, 1), Y, ax=ax),
    "boundary": lambda name, ax: plots.plot_decision_boundary(
        SVC(C=100).fit(X, classes(name)), X, classes(name), ax=ax
    ),
    "predictions": lambda name, ax: plots.plot_predictions(Y, Y, name=name, ax=ax),
    "confusion": lambda name, ax: plots.plot_confusion(classes(name), classes(name), ax=ax),
    "forecast": lambda name, ax: plots.plot_forecast(Y, [0, 1], name=name, ax=ax),
}


@pytest.mark.parametrize("drawing", DRAWINGS)
def test_names_are_shown_as_typed(drawing, ax):
    name = r"_$a_b$ $\nonsense$"
    assert DRAWINGS[drawing](name, ax) is ax
    page = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(page, format="svg")
    assert f"{name}</text>" in page.getvalue()


def test_pyplot_is_used_only_when_no_axes_are_given(ax):
    before = pyplot.get_fignums()
    plots.plot_predictions(Y, Y, ax=ax)
    assert pyplot.get_fignums() == before
    figure = plots.plot_predictions(Y, Y).figure
    assert pyplot.get_fignums() == [*before, figure.number]
    pyplot.close(figure)


@given(st.lists(st.lists(st.floats(-1e6, 1e6), min_size=4, max_size=4), min_size=1, max_size=5))
def test_curves_are_quartiles_of_running_maxima(runs):
    table = pd.concat([trials(scores, repeat=repeat) for repeat, scores in enumerate(runs)])
    expected = np.percentile(np.maximum.accumulate(runs, axis=1), [25, 50, 75], axis=0).T
    np.testing.assert_allclose(plots.convergence_curves(table)[["lower", "median", "upper"]], expected, atol=1e-9)


def test_a_curve_starts_once_every_run_has_a_score_and_ended_runs_keep_their_best():
    table = pd.concat([trials([np.nan, 4, 2, 8], repeat=0), trials([1, 2], repeat=1)])
    curve = plots.convergence_curves(table, against="time")
    assert curve["time"].tolist() == [0.2, 0.3, 0.4]
    assert curve["median"].tolist() == [3, 3, 5]


def test_values_are_minimised(ax):
    table = trials([3, 5, 1]).rename(columns={"mean_test_score": "value"})
    assert plots.plot_convergence(table, ax=ax).lines[0].get_ydata().tolist() == [3, 3, 1]


def test_entries_differ_without_colour(ax):
    plots.plot_convergence(pd.concat([trials([1, 2], entry=entry) for entry in "abcdefgh"]), ax=ax)
    assert len({(line.get_linestyle(), line.get_marker()) for line in ax.lines}) == 8


def test_scores_mark_the_winner_and_draw_a_surface_only_over_all_that_varied(ax):
    grid = {"C": [0.01, 1, 100], "gamma": [0.01, 1, 100]}
    search = GridSearchCV(SVR(), grid, cv=2).fit(X, Y)
    tried, best, _surface = plots.plot_scores(search, ax=ax).collections
    assert len(tried.get_offsets()) == 9
    assert best.get_offsets().tolist() == [[search.best_params_["C"], search.best_params_["gamma"]]]
    assert ax.get_xscale() == ax.get_yscale() == "log"

    search = GridSearchCV(SVR(), {**grid, "tol": [1e-3, 1e-2]}, cv=2).fit(X, Y)
    assert len(plots.plot_scores(search, ax=Figure().subplots()).collections) == 2
    with pytest.raises(ValueError, match=r"from \['C', 'gamma', 'tol'\]"):
        plots.plot_scores(search, "gama", ax=ax)


def test_a_fit_rings_the_vectors_of_a_learner_inside_a_pipeline(ax):
    model = make_pipeline(StandardScaler(), SVR()).fit(X[:, :1], Y)
    kept = model[-1].support_
    drawn = lines(plots.plot_fit(model, X[:, :1], Y, ax=ax))
    np.testing.assert_array_equal(drawn[f"Vectors ({len(kept)})"], np.column_stack([X[kept, 0], Y[kept]]))
    np.testing.assert_allclose(drawn["Fit"][:, 1], model.predict(drawn["Fit"][:, :1]))


def test_confusion_has_actual_classes_in_rows(ax):
    plots.plot_confusion(["a", "a", "a", "b"], ["a", "b", "b", "b"], ax=ax)
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "1", (1, 0): "2", (0, 1): "0", (1, 1): "1",
    }  # fmt: skip


def test_relevance_shows_the_largest_first(ax):
    plots.plot_feature_relevance({"a": 0.1, "b": 0.6, "c": 0.3}, top=2, ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "c"]
    assert [bar.get_width() for bar in ax.patches] == [0.6, 0.3]


def test_a_forecast_continues_from_the_last_value(ax):
    plots.plot_forecast([5, 6], pd.DataFrame({"prediction": [7, 8]}), dates=[2000, 2001, 2002, 2003], ax=ax)
    assert lines(ax)["Forecast"].tolist() == [[2001, 6], [2002, 7], [2003, 8]]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.plot_fit(SVR(), X, Y), r"\(n_samples, 1\), not \(40, 2\)"),
        (lambda: plots.plot_kernel_weights(SVR()), "WeightedSum"),
        (lambda: plots.plot_feature_relevance(SVR()), "width per feature"),
        (lambda: plots.plot_convergence(trials([np.nan])), "No trial has a score"),
        (lambda: plots.plot_convergence(trials([1]), against="cost"), "Choose from"),
        (lambda: plots.plot_predictions([1, 2], [1]), "2 actual values and 1 predictions"),
        (lambda: plots.plot_forecast([1, 2], [3], dates=[1, 2]), "2 dates"),
    ],
)
def test_what_cannot_be_drawn_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
