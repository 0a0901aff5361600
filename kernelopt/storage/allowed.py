"""The only classes and functions that a model file may name.

A file stores the bare name, so a class may move to another module. Once released, a name must stay here, and its class
must go on accepting the attributes that it was saved with; `__setstate__` can convert them.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "kernelopt.space": "Axis Choice Condition Hints Integer LogUniform LogVector Multiples Simplex Space Uniform",
    "kernelopt.kernels": "Laplacian Linear Matern Periodic Polynomial Precomputed Product RBF Sigmoid WeightedSum",
    "kernelopt.solvers.nystroem": "FeatureVariance",
    "kernelopt.solvers.sparse_bayes": "Posterior",
    "kernelopt.solvers.sparse_bayes_weights": "Spread",
    "kernelopt.solvers.sparse_bayes_variance": "Augmentation",
    "kernelopt.optimizers": "Auto CMAES GA Grid Optuna PSO QGA QPSO Random",
    "kernelopt.learners": "LSSVC LSSVR RVC RVR SVC SVR",
    "kernelopt.learners.expansion": "Expansion",
    "kernelopt.learners.intervals": "HeldOutErrors",
    "kernelopt.learners.lssvm_system": "Uncertainty",
    "kernelopt.learners.rvm_error_bars": "ErrorBars",
    "kernelopt.learners.training": "Scaling",
    "kernelopt.search": "KernelSearchCV StopOnPlateau",
    "kernelopt.preparation": "TableEncoder",
    "kernelopt.forecasting": "Forecaster",
    "kernelopt.forecasting.observations": "Observations",
    "kernelopt.forecasting.recipe": "Recipe",
    "sklearn.pipeline": "Pipeline",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.impute": "SimpleImputer",
    "sklearn.decomposition": "PCA",
    "sklearn.preprocessing": (
        "FunctionTransformer MaxAbsScaler MinMaxScaler Normalizer OneHotEncoder OrdinalEncoder PolynomialFeatures "
        "PowerTransformer QuantileTransformer RobustScaler StandardScaler"
    ),
    "sklearn.feature_selection": (
        "SelectKBest SelectPercentile VarianceThreshold chi2 f_classif f_regression mutual_info_classif "
        "mutual_info_regression r_regression"
    ),
    "sklearn.model_selection": (
        "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit RepeatedKFold "
        "RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit "
        "TimeSeriesSplit"
    ),
    "numpy": "exp expm1 float32 float64 log log10 log1p log2 sqrt",
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}


def allowed(name: str) -> Any:
    """The class or function that a file means by `name`."""
    if name not in _MODULES:
        raise ValueError(f"it names {name!r}, which is not among the classes that this version may load")
    return getattr(import_module(_MODULES[name]), name)


def stored_name(value: Any) -> str | None:
    """The name of a class or function, if it is the listed one and not a subclass or a namesake."""
    name = getattr(value, "__name__", None)
    return name if name in _MODULES and allowed(name) is value else None
