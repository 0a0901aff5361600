"""Write the fixture of the current format version: `python tests/storage/make_fixture.py`.

It holds fitted models of every kind, with their predictions. Never replace the fixture of a released version.
"""

from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, Forecaster, KernelSearchCV, save
from kernelopt.kernels import RBF, Additive, Linear, Matern, Warped
from kernelopt.learners import BlendRegressor
from kernelopt.preparation import TableEncoder
from kernelopt.storage.archive import VERSION

rng = np.random.default_rng(0)
X = rng.normal(size=(24, 2))
y = np.sin(2 * X[:, 0]) + rng.normal(0, 0.1, 24)
labels = np.array(["low", "mid", "top"])[np.digitize(y, [-0.4, 0.4])]
pipeline = Pipeline(
    [("prepare", TableEncoder({"a": None, "b": None})), ("learner", LSSVR(Matern([1, 2]), scale=False))]
)
bent = Warped(Matern(), ranks=0.5, bends=True) + Warped(Additive())
regressors = [
    BlendRegressor([("bent", LSSVR(bent)), ("plain", LSSVR())], [2, 1]),
    SVR(RBF() + Linear()),
    RVR(),
    LSSVR(n_landmarks=8),
    pipeline,
    KernelSearchCV(LSSVR(), max_evals=3, random_state=0),
]
models = [model.fit(X, y) for model in regressors]
models.append(LSSVR(target_transform="log").fit(X, np.exp(y)))
models += [model.fit(X, labels) for model in (SVC(probability=True), LSSVC(probability=True), RVC())]
methods = ("predict", "predict_proba", "predict_interval")
answers = [{name: getattr(model, name)(X[:4] + 0.1) for name in methods if hasattr(model, name)} for model in models]
forecaster = Forecaster(horizon=2, max_evals=3).fit(np.sin(np.arange(40.0)), dates=1980 + np.arange(40))
save(
    {
        "X": X[:4] + 0.1,
        "models": models,
        "answers": answers,
        "forecaster": forecaster,
        "forecast": forecaster.predict(),
    },
    Path(__file__).with_name(f"version{VERSION}.kopt"),
)
