# The public names. Type checkers read this file, and so does the lazy loader.
from . import baselines as baselines
from . import datasets as datasets
from . import elsa as elsa
from . import experiment as experiment
from . import files as files
from . import plots as plots
from . import primer as primer
from . import study as study
from . import tables as tables
from .breiman import ClassificationForest, RegressionForest
from .censoring import censoring_survival, ipc_weights, summarize_weights
from .comparison.own_cohort import compare
from .conditional import ConditionalImputationForest
from .experiment.inspection import partial_dependence, permutation_importance
from .experiment.nested import PAPER_GRID, NestedCVResult, nested_cv
from .folds import assign_folds
from .forests import IPCWeightedForest, RandomTargetImputationForest
from .metrics.concordance import concordance_index, count_pairs, uno_concordance
from .metrics.risks import brier_score, calibration_table, integrated_brier_score
from .primer import (
    MissForest,
    individual_effects,
    propensity_weights,
    select_variables,
    treatment_effects,
)

__version__: str

__all__ = [
    "PAPER_GRID",
    "ClassificationForest",
    "ConditionalImputationForest",
    "IPCWeightedForest",
    "MissForest",
    "NestedCVResult",
    "RandomTargetImputationForest",
    "RegressionForest",
    "assign_folds",
    "brier_score",
    "calibration_table",
    "censoring_survival",
    "compare",
    "concordance_index",
    "count_pairs",
    "individual_effects",
    "integrated_brier_score",
    "ipc_weights",
    "nested_cv",
    "partial_dependence",
    "permutation_importance",
    "propensity_weights",
    "select_variables",
    "summarize_weights",
    "treatment_effects",
    "uno_concordance",
]
