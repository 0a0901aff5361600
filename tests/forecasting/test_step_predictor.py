import numpy as np
import pytest

from kernelopt import LSSVR, RVR
from kernelopt.forecasting.backtest import step_predictor


@pytest.mark.parametrize("n_features", [3, 150])
@pytest.mark.parametrize("learner", [LSSVR(), LSSVR(scale=False), LSSVR("laplacian"), LSSVR("linear"), RVR()], ids=repr)
def test_it_follows_the_rows_as_predict_does(learner, n_features):
    rng = np.random.default_rng(0)
    X = 50 + rng.normal(size=(80, 1)) + 0.1 * rng.normal(size=(80, n_features))
    model = learner.fit(X[:60], X[:60, 0])
    predict = step_predictor(model, 10)
    for rows in (X[60:70], X[70:]):
        np.testing.assert_allclose(predict(rows), model.predict(rows), atol=1e-9)
