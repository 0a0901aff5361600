import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client
from scipy.special import expit

from kernelopt import LSSVC, LSSVR, RVR, SVR, KernelSearchCV, load, tune
from kernelopt.kernels import RBF, Additive, Laplacian, Warped
from kernelopt.learners.replicates import category_numbers
from kernelopt.search import members
from kernelopt.search.blending import best_weights


def table(n_rows, seed=0):
    """A threshold, a skewed column and a category, with the noise-free target in `mean`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=n_rows), "size": rng.lognormal(0, 1.5, n_rows)})
    frame = frame.assign(noise=rng.normal(size=n_rows), kind=rng.choice(list("uvwxyz"), n_rows))
    return frame, np.log(frame["size"]) / 2 + (frame["a"] > 0.5) + frame["kind"].isin(["u", "v"]), rng


def test_weights_find_a_known_mixture():
    rng = np.random.default_rng(0)
    predictions = rng.normal(size=(3, 2000))
    actual = [0.7, 0.3, 0] @ predictions + rng.normal(0, 0.1, 2000)
    np.testing.assert_allclose(best_weights(predictions, actual), [0.7, 0.3, 0], atol=0.02)


def test_columns_of_one_category_share_a_number():
    frame = table(200)[0].assign(other=np.arange(200) % 3 == 0, last=np.arange(200) % 2)
    rows = pd.get_dummies(frame).to_numpy(float)
    assert category_numbers((rows - rows.mean(0)) / rows.std(0)).tolist() == [0, 1, 2, 3, 4, *[5] * 6]


def test_kernels_equal_their_formulas_and_ranks_ignore_a_monotone_map():
    X = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
    np.testing.assert_allclose(Additive(0.7, [1, 2, 1])(X), np.exp(-0.7 * abs(X[:, None] - X)) @ [0.25, 0.5, 0.25])
    np.testing.assert_allclose(Warped(RBF(1.0), [1, 2, 3])(X), RBF([1, 2, 3])(X / X.std(0)), atol=1e-9)
    np.testing.assert_allclose(Warped(Laplacian(1.0), ranks=1)(X), Warped(Laplacian(1.0), ranks=1)(np.exp(X)))


@pytest.mark.parametrize("learner", [LSSVR, SVR, RVR])
def test_auto_takes_a_sum_where_that_is_better_and_names_its_weights(learner):
    frame, mean, rng = table(1200)
    X, y = pd.get_dummies(frame, dtype=float), mean + 2 * frame["a"] * frame["noise"] + rng.normal(0, 0.1, 1200)
    auto, rbf = (
        KernelSearchCV(learner(each), max_evals=170, random_state=0).fit(X[:200], y[:200]) for each in ("auto", "rbf")
    )
    assert auto.score(X[200:], y[200:]) > 0.5 * rbf.score(X[200:], y[200:])
    assert sum(auto.kernel_weights_.values()) == pytest.approx(1) and "rough" in auto.kernel_weights_


@pytest.mark.parametrize("learner", [LSSVR, SVR, RVR])
@pytest.mark.parametrize("name", ["log", "sqrt"])
def test_a_transformed_target_is_predicted_by_its_mean(learner, name):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 2, (1500, 1))
    y = np.exp(X[:, 0] + rng.normal(0, 0.8, 1500))
    model = learner("linear", target_transform=name).fit(X, y)
    assert model.predict([[1]])[0] == pytest.approx(np.exp(1 + 0.8**2 / 2), rel=0.12)  # the median is 27% lower
    if learner is not SVR:
        lower, upper = model.predict_interval(X)
        assert np.mean((lower <= y) & (y <= upper)) == pytest.approx(0.9, abs=0.03)
    with pytest.raises(ValueError, match="cannot take the value -"):
        model.fit(X, y - 1)


def test_left_out_predictions_equal_refits_without_each_setting():
    rng = np.random.default_rng(0)
    X, settings = rng.normal(size=(30, 2)), np.r_[np.arange(30), 0, 0, 1]
    X, y, learner = X[settings], rng.normal(size=33), LSSVR(RBF(0.5), C=5, scale=False)
    refits = [learner.with_params({}).fit(X[settings != k], y[settings != k]).predict(X[[k]])[0] for k in settings]
    np.testing.assert_allclose(learner.left_out_predictions(learner.prepare(X, y)), refits, atol=1e-8)


@pytest.mark.parametrize("options", [{}, {"group": "batch"}, {"cv": "time"}])
def test_a_blend_beats_one_kernel_and_its_intervals_hold(options, tmp_path):
    frame, mean, rng = table(2300)
    frame["y"] = np.exp(mean + rng.normal(0, 0.2, 2300))
    frame = frame.assign(batch=np.arange(2300) // 10) if "group" in options else frame
    blend, single = (tune(frame[:300], "y", test=frame[300:], **options, **more) for more in ({}, {"kernel": "rbf"}))
    assert blend.scores["rmse"] < 0.9 * single.scores["rmse"] and single.best_params["target_transform"]
    blend.save(tmp_path)
    model = load(tmp_path / "model.kopt")
    lower, upper = model[-1].predict_interval(model[:-1].transform(frame[300:]))
    assert 0.86 < frame["y"][300:].between(lower, upper).mean() < 0.96
    np.testing.assert_array_equal(model.predict(frame[300:]), blend.held_out["prediction"])


def test_a_blends_probabilities_are_near_the_true_ones():
    frame, mean, rng = table(2500)
    chance = expit(2 * mean - 1)
    frame["y"] = np.where(rng.random(2500) < chance, "yes", "no")
    result, single = (tune(frame[:500], "y", test=frame[500:], **more) for more in ({}, {"kernel": "rbf"}))
    errors = [abs(each.held_out["probability_yes"] - chance[500:]).mean() for each in (result, single)]
    assert errors[0] < min(0.1, errors[1])
    assert all(isinstance(member, LSSVC) for member in result.model[-1].members_.values())


def test_a_blend_is_the_same_on_any_workers_and_after_a_kill(tmp_path, monkeypatch):
    frame, mean, _ = table(200)
    frame["y"] = mean

    def blend(**options):
        return tune(frame, "y", test=frame[:20], evals=60, **options).best_params

    expected, fit, n_fits = blend(jobs=1), members.Sum.fit, []
    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        assert blend(jobs=2) == blend(scheduler=client.scheduler.address) == expected

    def fit_or_die(*arguments):
        n_fits.append(1)
        if len(n_fits) == 3:
            raise SystemExit
        return fit(*arguments)

    monkeypatch.setattr(members.Sum, "fit", fit_or_die)
    with pytest.raises(SystemExit):
        blend(out=tmp_path)
    assert blend(out=tmp_path) == expected and len(n_fits) == 6  # five members, one of them twice


def test_a_failing_member_is_left_out_and_named_and_all_failing_is_an_error(monkeypatch):
    frame, mean, _ = table(120)
    run, failing = members.Rehearsal.run, [members.MEMBERS["full sum"]]

    def run_or_fail(rehearsal, member, *rest):
        if member in failing:
            raise ValueError("It overflowed.")
        return run(rehearsal, member, *rest)

    monkeypatch.setattr(members.Rehearsal, "run", run_or_fail)
    result = tune(frame.assign(y=mean), "y", evals=36)
    assert "full sum" not in result.model[-1].members_
    assert "The blend's member 'full sum' failed with ValueError: It overflowed." in result.notes
    failing += members.MEMBERS.values()
    with pytest.raises(ValueError, match="It overflowed"):
        tune(frame.assign(y=mean), "y", evals=36)
