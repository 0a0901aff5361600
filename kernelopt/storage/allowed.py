"""The only classes and functions that a model file may name.

A file stores the bare name, so a class may move to another module. Once released, a name must stay allowed, and its
constructor must go on accepting the parameters that it was saved with.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "kernelopt.space": "Choice Hints Integer LogUniform LogVector Multiples Simplex Space Subset Uniform",
    "kernelopt.kernels.warps": "Knots",
    "kernelopt.solvers.nystroem": "FeatureVariance",
    "kernelopt.solvers.sparse_bayes": "Posterior Spread",
    "kernelopt.learners": "BlendClassifier BlendRegressor Expansion Model",
    "kernelopt.learners.cell_model": "CellModel Partition",
    "kernelopt.learners.held_out_errors": "HeldOutErrors",
    "kernelopt.learners.links": "Classes Moderated Quantities Scaling",
    "kernelopt.learners.lssvm_error_bars": "KeptTargets LeastSquaresBars",
    "kernelopt.learners.target_transform": "TargetTransform",
    "kernelopt.learners.rvm_error_bars": "RelevanceBars",
    "kernelopt.search": "KernelSearchCV StopOnPlateau",
    "kernelopt.preparation.encoder": "Extent TableEncoder",
    "kernelopt.preparation.domain": "Cloud Domain Shape",
    "kernelopt.preparation.several": "SeveralTargets",
    "kernelopt.forecasting.forecaster": "Forecaster Observations",
    "kernelopt.forecasting.recipe": "Recipe",
    "sklearn.pipeline": "Pipeline",
    "sklearn.compose": "ColumnTransformer TransformedTargetRegressor",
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
# So that a new kernel, learner or optimizer needs no entry above: each package, and the base of those that it exports.
_FAMILIES = {"kernelopt.kernels": "Kernel", "kernelopt.learners": "KernelMachine", "kernelopt.optimizers": "Optimizer"}


def allowed(name: str) -> Any:
    """The class or function that a file means by `name`."""
    if (found := _find(name)) is None:
        raise ValueError(f"it names {name!r}, which is not among the classes that this version may load")
    return found


def stored_name(value: Any) -> str | None:
    """The name of a class or function, if it is the allowed one and not a subclass or a namesake."""
    name = getattr(value, "__name__", None)
    return name if name and _find(name) is value else None


def _find(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    for home, base in _FAMILIES.items():
        package = import_module(home)
        found = getattr(package, name) if name in package.__all__ else None
        if isinstance(found, type) and getattr(package, base) in found.__mro__[1:]:
            return found
    return None
