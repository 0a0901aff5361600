"""Forecast a series with a kernel machine whose settings are chosen by rolling-origin error."""

from kernelopt.forecasting.forecaster import Forecaster

__all__ = ["Forecaster"]
