"""The conditional forest, at its defaults and guide included, against survival forests."""

import math
from collections.abc import Iterator

import numpy as np
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

from rtif import ConditionalImputationForest
from tools.bench.comparison import Comparison
from tools.bench.r_peers import r_version, run_r
from tools.bench.timing import best_times, seconds
from tools.bench.workloads import SURVEY, Shape

SHAPES = (
    SURVEY,
    Shape(500, 5, "continuous", 0.6),
    Shape(600, 8, "gaps"),
    Shape(2_000, 2_000, "genotypes"),
    Shape(20_000, 30, "gaps"),
    Shape(20_000, 20, "categories", 0.005),
)


def _race(shape: Shape) -> Iterator[Comparison]:
    (X, y, _), new = shape.simulate(), shape.new_people(2_000).X
    ours, times = ConditionalImputationForest(), np.unique(y["time"][y["event"]])
    [fit] = best_times(lambda: ours.fit(X, y))
    [curves] = best_times(lambda: ours.predict_survival(new, times))
    mtry, work = math.ceil(math.sqrt(shape.n_columns)), "Fit conditional forest"
    if r_version("grf"):
        theirs = run_r("grf", X=X, y=y[["time", "event"]], new_X=new, trees=500, mtry=mtry)
        yield Comparison(
            work, str(shape), "grf", "s", fit, theirs["fit"], 3 if shape == SURVEY else 1
        )
        yield Comparison("Curves for 2,000", str(shape), "grf", "s", curves, theirs["curves"])
    if shape == SURVEY:
        slow = RandomSurvivalForest(500, max_features=mtry, min_samples_leaf=5, low_memory=True)
        theirs_ = seconds(lambda: slow.fit(X, Surv.from_dataframe("event", "time", y)))
        yield Comparison(work, str(shape), "scikit-survival", "s", fit, theirs_, 50)


def against_survival_forests() -> Iterator[Comparison]:
    """Compare fitting, and predicting curves."""
    for shape in SHAPES:
        yield from _race(shape)
