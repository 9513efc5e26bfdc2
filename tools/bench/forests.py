"""Fitting and predicting, against ranger and scikit-learn."""

import math
import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from rtif import RandomTargetImputationForest, RegressionForest
from tools.bench.comparison import Comparison
from tools.bench.r_peers import r_version, run_r
from tools.bench.timing import best_times, seconds
from tools.bench.workloads import CONTINUOUS, SURVEY, Shape

# With the number of trees. The peers are too slow to grow many on the large ones.
OTHER_SHAPES = {
    Shape(500, 5, "continuous", 0.6): 500,
    Shape(2_000, 2_000, "genotypes"): 100,
    Shape(20_000, 30, "gaps"): 30,
    Shape(20_000, 20, "categories"): 30,
    Shape(50_000, 20, "survey", 0.005): 30,
    Shape(65_000, 44, "continuous"): 20,
    Shape(500_000, 50, "survey"): 10,
}


def race(shape: Shape, n_trees: int, rounds: int) -> dict[str, dict[str, float]]:
    """Give each library's best times, and the size and error of its forest."""
    train, new = shape.simulate(), shape.new_people(min(20_000, 4_000_000 // shape.n_columns))
    mtry, one = math.ceil(math.sqrt(shape.n_columns)), new.X[:1]
    settings: dict[str, Any] = {"max_features": mtry, "min_samples_leaf": 5, "random_state": 0}

    def in_python(forest: Any) -> dict[str, float]:
        found = {"fit": seconds(lambda: forest.fit(train.X, train.target))}
        found["many"] = min(seconds(lambda: forest.predict(new.X)) for _ in range(2))
        found["one"] = min(seconds(lambda: forest.predict(one)) for _ in range(3))
        found["error"] = np.mean((forest.predict(new.X) - new.target) ** 2)
        found["size"] = len(pickle.dumps(forest)) / 1e6
        if isinstance(forest, RegressionForest):
            return found | {"leaves": forest.forest_.n_leaves}
        return found | {"leaves": sum(tree.get_n_leaves() for tree in forest.estimators_)}

    def ranger() -> dict[str, float]:
        data = {"X": train.X, "target": train.target, "new_X": new.X, "new_target": new.target}
        is_category = train.X.dtypes == "category"
        return run_r("ranger", **data, is_category=is_category, trees=n_trees, mtry=mtry)

    contestants = {
        "rtif": lambda: in_python(RegressionForest(n_trees, **settings)),
        "scikit-learn": lambda: in_python(RandomForestRegressor(n_trees, **settings)),
    } | ({"ranger": ranger} if r_version("ranger") else {})
    runs = [{name: run() for name, run in contestants.items()} for _ in range(rounds)]
    return {
        name: {figure: min(run[name][figure] for run in runs) for figure in runs[0][name]}
        for name in contestants
    }


def _rows(shape: Shape, n_trees: int, rounds: int, is_headline: bool) -> Iterator[Comparison]:
    """Compare with the faster peer at each job; for the headline's fit, with both."""
    peers = race(shape, n_trees, rounds)
    ours, data = peers.pop("rtif"), str(shape)
    fastest = {job: min(peers, key=lambda p: peers[p][job]) for job in ("fit", "many", "one")}
    for peer in peers if is_headline else [fastest["fit"]]:
        theirs = peers[peer]
        likeness = ", ".join(f"{x} {ours[x] / theirs[x] - 1:+.1%}" for x in ("leaves", "error"))
        goal = 10 if is_headline else 1
        yield Comparison("Fit", data, peer, "s", ours["fit"], theirs["fit"], goal, likeness)
    for job, work in {"many": "Predict many", "one": "Predict one"}.items():
        peer, goal = fastest[job], 3 if is_headline else 1
        yield Comparison(work, data, peer, "s", ours[job], peers[peer][job], goal)
    if shape == SURVEY:
        sizes = ours["size"], peers["scikit-learn"]["size"]
        yield Comparison("Size of the model", data, "scikit-learn", "MB", *sizes, 3)


def at_the_papers_size() -> Iterator[Comparison]:
    """Race 100 trees; then time RTIF's own draw, and a second thread."""
    for shape in (SURVEY, CONTINUOUS):
        yield from _rows(shape, 100, rounds=4, is_headline=True)
    X, y, _ = SURVEY.simulate()
    one, two = (RandomTargetImputationForest(max_features=7, n_jobs=n) for n in (1, 2))
    times = best_times(lambda: two.fit(X, y), lambda: one.fit(X, y))
    yield Comparison(
        "RTIF, 500 trees, 2 threads", str(SURVEY), "1 thread", "s", times[0], times[1], 1.8
    )


def on_other_shapes() -> Iterator[Comparison]:
    """Race on tables that the engine was not tuned to."""
    for shape, n_trees in OTHER_SHAPES.items():
        yield from _rows(shape, n_trees, 3 if shape.n_rows <= 500 else 1, is_headline=False)
