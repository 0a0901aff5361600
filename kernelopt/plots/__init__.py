"""Plots of searches, models and forecasts. Each draws on `ax`, or on a new figure, and returns the axes."""

from kernelopt.plots.convergence import convergence_curves, plot_convergence
from kernelopt.plots.explaining import plot_calibration, plot_residuals, plot_responses
from kernelopt.plots.forecast import plot_backtest, plot_forecast
from kernelopt.plots.front import plot_pareto_front
from kernelopt.plots.models import plot_decision_boundary, plot_fit
from kernelopt.plots.predictions import plot_confusion, plot_predictions
from kernelopt.plots.scores import plot_scores
from kernelopt.plots.shares import plot_feature_relevance, plot_kernel_weights

__all__ = [
    "convergence_curves",
    "plot_backtest",
    "plot_calibration",
    "plot_confusion",
    "plot_convergence",
    "plot_decision_boundary",
    "plot_feature_relevance",
    "plot_fit",
    "plot_forecast",
    "plot_kernel_weights",
    "plot_pareto_front",
    "plot_predictions",
    "plot_residuals",
    "plot_responses",
    "plot_scores",
]  # fmt: skip
