"""Relevance vector machines."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kernelopt.kernels import Kernel
from kernelopt.learners.base import Solution
from kernelopt.learners.classifier import Classifier
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.links import Moderated
from kernelopt.learners.regressor import RegressorWithIntervals
from kernelopt.learners.rvm_error_bars import KeptRows, on_common_basis
from kernelopt.learners.training import TrainingSet
from kernelopt.runtime.memory import blocks, scratch
from kernelopt.runtime.threads import map_in_threads, one_blas_thread
from kernelopt.solvers.sparse_bayes import Posterior, fit_classification, fit_regression


def _candidate_bases(training: TrainingSet, kernel: Kernel) -> np.ndarray:
    """Shape (n_bases, n_samples)."""
    if training.landmarks is None and kernel.definite is not None:  # then it is known to be symmetric
        return training.gram(kernel)
    n_samples, n_bases = training.pairs.shape
    bases = scratch("gram", (n_bases, n_samples), np.float64)
    for block in blocks(n_samples, n_bases, 2**17):
        bases[:, block] = training.kernel_rows(kernel, block).T
    return bases


def _counts(training: TrainingSet) -> np.ndarray:
    """The weights as numbers of observations, which say how much the rows prove.

    Class weights only shift the balance. So do sample weights with a mean below 1: taken literally, weights that sum
    to 1 would leave nothing to learn from.
    """
    mean_count = max(float(np.asarray(training.features.weights).mean()), 1.0)
    return training.weights * (mean_count / training.weights.mean())


def _fit_each(
    fit: Callable[..., Posterior], targets: np.ndarray, training: TrainingSet, kernel: Kernel
) -> tuple[Solution, tuple[Posterior, ...]]:
    """There is a posterior for each output."""
    bases, counts = _candidate_bases(training, kernel), _counts(training)

    def fit_one(target: np.ndarray) -> Posterior:
        with one_blas_thread():  # a change in rounding can lead to another local optimum
            return fit(bases, target, counts)

    kept, posteriors = on_common_basis(map_in_threads(fit_one, list(targets), worthwhile=bases.size > 2**17))
    coefficients = np.zeros((len(kept), len(posteriors)))
    for column, posterior in zip(coefficients.T, posteriors, strict=True):
        column[posterior.active] = posterior.mean
    expansion = Expansion(coefficients, np.array([posterior.bias for posterior in posteriors]))
    details = {"log_marginal_likelihood": sum(posterior.log_marginal_likelihood for posterior in posteriors)}
    return Solution(expansion, all(each.converged for each in posteriors), kept=kept, details=details), posteriors


class RVC(Classifier):
    """Relevance vector classifier; one against the rest for more than two classes.

    Its probabilities are moderated: they move towards even odds where the weights are uncertain.

    Parameters
    ----------
    kernel, class_weight, scale, cell_size, random_state
        As for `SVC`. The kernel need not be positive definite.
    n_landmarks : int, optional
        Let only this many rows, drawn at random, become relevance vectors.

    Attributes
    ----------
    support_ : ndarray of shape (n_vectors,)
        The training rows that are relevance vectors.
    log_marginal_likelihood_ : float
        Laplace's approximation to it, summed over the classes if there are more than two.
    """

    probability = True
    log_marginal_likelihood_ = property(lambda self: self._detail("log_marginal_likelihood"))

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        solution, posteriors = _fit_each(fit_classification, training.real_targets > 0, training, kernel)
        yield replace(solution, link=Moderated(np.asarray(training.coded.classes), posteriors))


class RVR(RegressorWithIntervals):
    """Relevance vector regression.

    Sample weights count as repeated rows; if their mean is below 1, they are scaled up to that.

    The first use of its error bars, or `save`, costs up to ten more fits, whose held-out errors set their size. The
    model holds its training rows for that, but its file holds only the relevance vectors and a summary.

    Parameters
    ----------
    floor, target_transform
        As for `LSSVR`.
    kernel, scale, n_landmarks, cell_size, random_state
        As for `RVC`. `scale` standardises the target too.

    Attributes
    ----------
    support_ : ndarray of shape (n_vectors,)
        The training rows that are relevance vectors.
    noise_std_ : float, or ndarray of shape (n_targets,)
        The noise level that the fit found, in the target's units.
    log_marginal_likelihood_ : float
        Of the targets in their own units, summed over them. Greater is better, among models of the same rows.
    """

    noise_std_ = property(lambda self: self._detail("noise_std"))
    log_marginal_likelihood_ = property(lambda self: self._detail("log_marginal_likelihood"))

    def solve(self, training: TrainingSet, kernel: Kernel, values: list[float]) -> Iterator[Solution]:
        solution, posteriors = _fit_each(fit_regression, training.targets, training, kernel)
        link, counts = self._link(training), _counts(training)
        noise_stds = np.sqrt([[posterior.noise_variance for posterior in posteriors]]) * link.scaling.unit
        evidence = solution.details["log_marginal_likelihood"] - (counts.sum() - 1) * np.log(link.scaling.unit).sum()
        details = {"log_marginal_likelihood": float(evidence), "noise_std": link.shaped_like_y(noise_stds)[0]}
        kept = KeptRows(posteriors, training.pairs.rows, training.targets.T, counts, len(training.pairs.basis))
        yield replace(solution, uncertainty=None if self.is_pairwise else kept, details=details)
