"""From margins between pairs of classes to probabilities of all classes."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

_LEAST_SLOPE = 1e-3


def fit_sigmoid(margins: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Platt's slope and offset, so that P(positive) = expit(slope·margin + offset). The slope is always positive.

    The targets are smoothed by each class's count, which keeps a rare or separable class from a certainty.
    """
    n_positive, n_negative = positive.sum(), (~positive).sum()
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    shares = weights / weights.sum()
    centre = shares @ margins
    spread = float(np.sqrt(shares @ (margins - centre) ** 2)) or 1.0
    design = np.column_stack([(margins - centre) / spread, np.ones(len(margins))])
    prior = float(np.clip(shares @ targets, 1e-12, 1 - 1e-12))
    parameters = np.array([_LEAST_SLOPE, np.log(prior / (1 - prior))])

    def loss(at: np.ndarray) -> float:
        logits = design @ at
        return float(shares @ (np.logaddexp(0, logits) - targets * logits))

    # The loss is convex, so if it rises with the slope at the start, the least slope is the best one.
    for _ in range(50 if shares @ (design[:, 0] * (targets - prior)) > _LEAST_SLOPE else 0):
        fitted = expit(design @ parameters)
        hessian = (design.T * (shares * fitted * (1 - fitted))) @ design + 1e-12 * np.eye(2)
        step = np.linalg.solve(hessian, (shares * (targets - fitted)) @ design)
        current = loss(parameters)
        while abs(step).max() > 1e-7 and loss(parameters + step) > current:
            step /= 2
        parameters += step
        if abs(step).max() < 1e-6:
            break
    slope = max(parameters[0], _LEAST_SLOPE) / spread
    return slope, parameters[1] - slope * centre


def fit_softmax(outputs: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """A slope and offsets, so that the probabilities are softmax(slope·outputs + offsets), with Platt's smoothing."""
    n_classes, shares = outputs.shape[1], weights / weights.sum()
    targets = (np.eye(n_classes)[classes] * len(classes) + 1 / n_classes) / (len(classes) + 1)

    def loss(at: np.ndarray) -> tuple[float, np.ndarray]:
        logs, pull = log_softmax(at[0] * outputs + at[1:], axis=1), 0.3 * at[1:] / len(classes)
        by_logit = (np.exp(logs) - targets) * shares[:, None]
        gradient = np.r_[np.vdot(by_logit, outputs), by_logit.sum(axis=0) + pull]
        return pull @ at[1:] / 2 - shares @ (targets * logs).sum(axis=1), gradient

    bounds = [(_LEAST_SLOPE, None), *[(None, None)] * n_classes]
    found = minimize(loss, np.r_[3.0, np.zeros(n_classes)], jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[0], found[1:]


def couple(log_odds: np.ndarray, n_classes: int) -> np.ndarray:
    """The class probabilities that best agree with each pair's (Wu, Lin and Weng 2004, method 2).

    `log_odds` has a column for each pair i < j, in the order of `np.triu_indices`, and favours j where positive.
    """
    if n_classes == 2:
        return expit(np.hstack([-log_odds, log_odds]))
    first, second = np.triu_indices(n_classes, 1)
    wins = np.zeros((len(log_odds), n_classes, n_classes))  # wins[:, i, j] = P(i | i or j)
    wins[:, second, first] = expit(np.clip(log_odds, -16, 16))
    wins[:, first, second] = 1 - wins[:, second, first]
    system = 1 - wins * wins.transpose(0, 2, 1)  # adding 1 everywhere leaves the minimiser on Σp = 1 where it is
    classes = np.arange(n_classes)
    system[:, classes, classes] += (wins**2).sum(axis=1)
    probabilities = np.maximum(np.linalg.solve(system, np.ones((len(log_odds), n_classes, 1)))[..., 0], 1e-15)
    return probabilities / probabilities.sum(axis=1, keepdims=True)
