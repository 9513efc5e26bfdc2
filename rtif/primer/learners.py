"""A forest, XGBoost and BART behind one small interface, so that each method is written once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rtif._support.boosting import boost, boosting_matrix
from rtif._support.extras import import_extra
from rtif._support.messages import check_choice, check_count
from rtif.base import count_threads
from rtif.breiman import engine_classes
from rtif.cox.design import Design
from rtif.folds import drawn_together, same_values
from rtif.primer.inputs import Target, Task
from rtif.trees import bootstrap_from, grow_forest, out_of_bag_importance

N_FOLDS = 5


class Fit(NamedTuple):
    """A fitted learner.

    ``predict`` takes encoded columns, one row a *feature*. It gives a mean, or the chance of
    class 1, or with three classes or more one column a class. ``importance`` gives one value a
    feature in use.
    """

    predict: Callable[[np.ndarray], np.ndarray]
    importance: Callable[[], np.ndarray]


class Learner:
    """Anything that can be fitted to a task. Subclasses write :meth:`fit`."""

    def fit(self, task: Task, seed: int) -> Fit:
        """Fit on the task's rows and features."""
        raise NotImplementedError

    def held_out(self, task: Task, seed: int) -> np.ndarray:
        """Predict every row with a model that did not train on it, by five folds."""
        fold, n_classes = deal_folds(task, N_FOLDS, seed), engine_classes(task.target.n_classes)
        predictions = np.empty((len(fold), n_classes) if n_classes else len(fold))
        for k in range(N_FOLDS):
            fit = self.fit(task.among(fold != k), seed + k)
            predictions[fold == k] = fit.predict(task.columns)[fold == k]
        return predictions


def deal_folds(task: Task, n_folds: int, seed: int) -> np.ndarray:
    """Deal shuffled rows into folds like cards, so that each gets its share of every class."""
    firsts = np.unique(task.copies, return_index=True)[1]  # a row's copies follow it
    shuffled = np.random.default_rng(seed).random(len(firsts))
    classes = task.target.values[firsts] * bool(task.target.n_classes)
    return (np.lexsort([shuffled, classes, task.counts[firsts] > 0]).argsort() % n_folds)[
        task.copies
    ]


@dataclass(frozen=True)
class ForestLearner(Learner):
    """A forest on this book's engine. It holds rows out by leaving them out of the bag.

    Each node tries a third of the features, or their square root if that is more. Unless
    ``min_samples_leaf`` is given, a leaf has five people; for classes, as many as hold five
    of the rarest, up to 50 or a tenth of the people.
    """

    n_estimators: int = 300
    n_jobs: int | None = None
    min_samples_leaf: int | None = None

    def fit(self, task: Task, seed: int) -> Fit:
        """Fit on the task's rows and features."""
        return self._grow(task, seed, out_of_bag=False)[0]

    def held_out(self, task: Task, seed: int) -> np.ndarray:
        """Predict every row with the trees that did not draw it."""
        return self._grow(task, seed, out_of_bag=True)[1]

    def settings(self, task: Task) -> tuple[int, int]:
        """Give ``max_features`` and ``min_samples_leaf``."""
        p, leaf = len(task.features), 5
        if task.target.n_classes:
            sizes = np.bincount(task.target.values.astype(int), task.counts)
            leaf = min(
                round(5 * sizes.sum() / sizes[sizes > 0].min()), 50, max(int(sizes.sum()) // 10, 3)
            )
        return max(math.ceil(math.sqrt(p)), p // 3), self.min_samples_leaf or leaf

    def _grow(self, task: Task, seed: int, out_of_bag: bool) -> tuple[Fit, np.ndarray]:
        if self.n_estimators < 50:
            raise ValueError(
                "n_estimators must be at least 50, so that every row is out of some bag."
            )
        if self.min_samples_leaf is not None:
            check_count(self.min_samples_leaf, "min_samples_leaf")
        columns, n_rows = task.columns[task.features], len(task.counts)
        pool, (max_features, leaf) = np.repeat(np.arange(n_rows), task.counts), self.settings(task)

        def draw_rows(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return bootstrap_from(pool, n_rows, rng), task.target.values

        # Copies in different arms are different people, of whom only some may be in training.
        draw = drawn_together(draw_rows, same_values([task.copies, task.counts]))
        n_threads = count_threads(self.n_jobs)
        forest, predictions = grow_forest(
            columns,
            task.is_category[task.features],
            draw,
            n_trees=self.n_estimators,
            max_features=max_features,
            min_leaf=leaf,
            seed=seed,
            n_threads=n_threads,
            out_of_bag=out_of_bag,
            n_classes=engine_classes(task.target.n_classes),
        )
        fit = Fit(
            lambda new: forest.predict(task.features_of(new), n_threads),
            lambda: out_of_bag_importance(forest, columns, draw, seed, task.counts > 0, n_threads),
        )
        return fit, predictions


def with_large_leaves(learner: Learner, task: Task) -> Learner:
    """Give a forest whose leaves have no set size large ones, and larger for a rare outcome."""
    if not isinstance(learner, ForestLearner) or learner.min_samples_leaf is not None:
        return learner
    values = task.target.values[task.counts > 0]
    shares = np.unique(values, return_counts=True)[1] / len(values)
    rarest_share = shares.min() if task.target.n_classes else 0.5
    size = min(round(np.sqrt(len(values) / rarest_share) / 2), len(values) // 10)
    return replace(learner, min_samples_leaf=max(size, 3))


@dataclass(frozen=True)
class BoostingLearner(Learner):
    """XGBoost, with the extra ``xgboost``. Importance is a feature's total gain.

    The number of rounds is the best on a fifth of the training rows, up to
    ``n_estimators``; the model is then refitted on all of them.
    """

    n_estimators: int = 500
    max_depth: int = 3
    learning_rate: float = 0.1
    column_share: float = 0.5  # tried at each node

    def fit(self, task: Task, seed: int) -> Fit:
        """Fit on the task's rows and features."""
        values, n_classes = task.target
        objective: dict[str, Any] = {"objective": "reg:squarederror"}
        if n_classes > 2:
            objective = {"objective": "multi:softprob", "num_class": n_classes}
        elif n_classes:
            objective = {"objective": "binary:logistic"}
        # XGBoost works in single precision, so a number is centred and scaled for it.
        centre, scale = (0, 1) if n_classes else (values.mean(), values.std())

        settings = {"max_depth": self.max_depth, "eta": self.learning_rate, "seed": seed}
        settings["colsample_bynode"] = self.column_share
        kinds = task.is_category[task.features]
        rows = np.repeat(np.arange(len(values)), task.counts)
        booster = boost(
            task.columns[task.features][:, rows],
            kinds,
            (values[rows] - centre) / scale,
            deal_folds(task, 5, seed)[rows] == 0,
            objective | settings,
            self.n_estimators,
        )
        gains = booster.get_score(importance_type="total_gain")

        def predict(new: np.ndarray) -> np.ndarray:
            matrix = boosting_matrix(task.features_of(new), kinds)
            return centre + scale * booster.predict(matrix).astype(float)

        return Fit(predict, lambda: np.array([gains.get(f"f{k}", 0.0) for k in range(len(kinds))]))


@dataclass(frozen=True)
class BartLearner(Learner):
    """BART from the bartz library, with the extra ``bart``.

    Importance is a feature's share of all the splits. bartz has no model for three
    classes or more, so they are a chain of probits: the first class against the rest,
    then the second against those after it, and so on. Gaps take the median and get a flag.
    It compiles for about ten seconds for each new shape of table.
    """

    n_estimators: int = 200
    n_burn: int = 1000
    n_draws: int = 250
    thin: int = 4  # steps between kept draws; predicting costs more than stepping
    progress: bool = False

    def fit(self, task: Task, seed: int) -> Fit:
        """Fit on the task's rows and features."""
        values, n_classes = task.target
        if n_classes <= 2:
            posterior = self.posterior(task, seed)
            return Fit(posterior.mean, posterior.inclusion)
        links = [
            self.posterior(
                replace(task.among(values >= k), target=Target(1.0 * (values == k), 2)), seed + k
            )
            for k in range(n_classes - 1)
        ]

        def predict(new: np.ndarray) -> np.ndarray:
            stops = np.column_stack([*(link.mean(new) for link in links), np.ones(new.shape[1])])
            return stops * np.cumprod(np.insert(1 - stops[:, :-1], 0, 1, axis=1), axis=1)

        return Fit(predict, lambda: np.mean([link.inclusion() for link in links], axis=0))

    def posterior(self, task: Task, seed: int) -> "Posterior":
        """Sample the model for a number, or for two classes."""
        values, n_classes = task.target
        design = Design.learn(task.columns, task.is_category)
        if not (is_used := np.isin(design.owners, task.features)).any():
            raise ValueError("BART needs at least one feature that varies.")
        centre, scale = (0, 1) if n_classes else (values.mean(), values.std())
        # A gap's flag gets little of the prior, or its feature would get double.
        prior = np.append(
            np.ones(len(design.numbers)), np.where(np.isnan(design.flag_values), 0.1, 1)
        )
        # Rows are masked, not removed, so that one compilation serves every fold. Their
        # outcomes go unused, but they still count toward the ten rows that a split needs.
        model = import_extra("bartz").Bart(
            (design.matrix(task.columns) * is_used).T.astype(np.float32),
            ((values - centre) / scale).astype(np.float32),
            outcome_type="binary" if n_classes else "continuous",
            missing=task.counts == 0,
            varprob=prior.astype(np.float32),
            num_trees=self.n_estimators,
            n_burn=self.n_burn,
            n_save=self.n_draws,
            n_skip=self.thin,
            num_chains=None,
            printevery=100 if self.progress else None,
            run_mcmc_kw={"inner_loop_length": 100},  # steps between chances for Ctrl-C
            seed=seed,
        )
        return Posterior(model, design, task.features, centre, scale)


class Posterior(NamedTuple):
    """A sampled BART model."""

    model: Any
    design: Design
    features: np.ndarray
    centre: float
    scale: float

    def draws(self, columns: np.ndarray) -> np.ndarray:
        """Give one row a posterior draw and one column a person."""
        matrix = self.design.matrix(columns).T.astype(np.float32)
        return self.centre + self.scale * np.asarray(
            self.model.predict(matrix, kind="mean_samples"), float
        )

    def mean(self, columns: np.ndarray) -> np.ndarray:
        """Give each person's posterior mean."""
        return self.draws(columns).mean(axis=0)

    def inclusion(self) -> np.ndarray:
        """Give each feature's share of the splits, averaged over the draws."""
        splits = np.asarray(self.model.varcount)
        shares = (splits / np.maximum(splits.sum(axis=1, keepdims=True), 1)).mean(axis=0)
        return np.array([shares[self.design.owners == feature].sum() for feature in self.features])


def choose_learner(model: str | Learner, progress: bool) -> Learner:
    """Give the learner of that name, having checked that its library is installed."""
    named = {"forest": ForestLearner, "xgboost": BoostingLearner, "bart": BartLearner}
    if not isinstance(model, Learner):
        check_choice(model, "model", tuple(named))
        model = BartLearner(progress=progress) if model == "bart" else named[model]()
    for kind, module in {BoostingLearner: "xgboost", BartLearner: "bartz"}.items():
        if isinstance(model, kind):
            import_extra(module)
    return model
