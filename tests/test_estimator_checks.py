"""scikit-learn's own checks of an estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import rtif
from rtif import baselines


class WithPlainTarget:
    """The checks pass a plain y. Read it as times, and censor none, so that they all apply."""

    def fit(self, X, y):
        return super().fit(X, as_outcome(y))

    def score(self, X, y):
        return super().score(X, as_outcome(y))


def as_outcome(y):
    if y is None:
        return y
    rank = np.unique(np.asarray(y), return_inverse=True)[1].ravel()
    return pd.DataFrame({"time": 1 + rank + np.linspace(0, 0.5, len(rank)), "event": 1})


class Rtif(WithPlainTarget, rtif.RandomTargetImputationForest): ...


class Ipc(WithPlainTarget, rtif.IPCWeightedForest): ...


class Conditional(WithPlainTarget, rtif.ConditionalImputationForest): ...


class Ensemble(WithPlainTarget, rtif.HazardEnsemble): ...


class Cox(WithPlainTarget, baselines.CoxModel): ...


@pytest.mark.parametrize(
    "estimator",
    [
        rtif.RegressionForest(8, min_samples_leaf=1),
        rtif.ClassificationForest(8, min_samples_leaf=1),
        rtif.MissForest(3, 2),
        Rtif(3),
        Ipc(3),
        Conditional(3),
        Ensemble(3),
        Cox(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes(estimator):
    does_not_apply = {"check_transformer_n_iter": "A table with no gap takes no round of filling."}
    results = check_estimator(estimator, on_fail=None, expected_failed_checks=does_not_apply)
    assert len(results) > 35
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
