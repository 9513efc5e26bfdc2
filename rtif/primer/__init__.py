"""The four uses of tree ensembles in Hu and Li's primer, each with any of three learners."""

from rtif.primer import datasets
from rtif.primer.effects import individual_effects, treatment_effects
from rtif.primer.learners import BartLearner, BoostingLearner, ForestLearner
from rtif.primer.missforest import MissForest
from rtif.primer.propensity import balance, propensity_scores, propensity_weights, weighted_effects
from rtif.primer.selection import Selection, score_selection, select_variables

__all__ = [
    "BartLearner",
    "BoostingLearner",
    "ForestLearner",
    "MissForest",
    "Selection",
    "balance",
    "datasets",
    "individual_effects",
    "propensity_scores",
    "propensity_weights",
    "score_selection",
    "select_variables",
    "treatment_effects",
    "weighted_effects",
]
