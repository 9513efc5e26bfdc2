"""Score checked risks, in the whole cohort and in subgroups, and say what to beware of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rtif.censoring import summarize_weights
from rtif.experiment.dropout import model_censoring, who_leaves
from rtif.features.ranges import FEWEST_BEHIND
from rtif.metrics.influence import AtHorizon
from rtif.metrics.intervals import FEWEST_PEOPLE, SCORES, Scorer, cloglog
from rtif.metrics.risks import check_thresholds
from rtif.metrics.weighting import Weighting
from rtif.outcome import Outcome, check_numbers, check_same_rows
from rtif.prediction.eligibility import refuse_unscorable, who_is_judged

_ENOUGH_EVENTS, _ENOUGH_CLUSTERS = 100, 30
_SAMPLE = 10_000


@dataclass(frozen=True, repr=False)
class Validation:
    """The result of :func:`rtif.validate`. It holds summaries, and no one's row.

    ``lower`` and ``upper`` are always the ends of a 95% confidence interval.

    Attributes
    ----------
    scores : DataFrame
        By score: ``estimate``, ``lower`` and ``upper``.
    calibration : DataFrame
        For up to ten groups of rising risk, each of ten ``people`` or more: the mean ``predicted``
        risk, and the ``observed`` risk with its ``lower`` and ``upper``.
    net_benefit : DataFrame
        By threshold: the model's ``estimate``, ``lower`` and ``upper``, and that of ``treat_all``.
        It is NaN where from one to nine people would be treated, or none of them was followed.
    subgroups : DataFrame or None
        With ``by``, by subgroup and score: ``estimate``, ``lower``, ``upper``, ``people``,
        ``events``, and a ``note`` that says why a subgroup has no scores.
    differences : DataFrame or None
        For one of rtif's models, a row for each ``feature``, ``level`` and ``statistic`` (count,
        mean, share or missing): its value in ``training`` and in ``validation``, their
        ``training_sd`` and ``validation_sd``, and ``smd``, the difference over the pooled SD.
    horizon, given : float
        The times to which and from which risks are judged. ``given`` is None for the very start.
    people, events : int
        How many were judged, and how many of them had the event by the horizon.
    observed, expected : float
        Their observed risk, and their mean predicted risk.
    censoring : str
        Where the censoring weights came from: ``"one curve"``, or a ``"model"``.
    warnings : list of str
        Reasons for caution.
    """

    scores: pd.DataFrame
    calibration: pd.DataFrame
    net_benefit: pd.DataFrame
    subgroups: pd.DataFrame | None
    differences: pd.DataFrame | None
    horizon: float
    given: float | None
    people: int
    events: int
    observed: float
    expected: float
    censoring: str
    warnings: list[str]

    def __repr__(self) -> str:
        """Show the scores, and the warnings."""
        counts = f"{self.people:,} people, with {self.events:,} events by time {self.horizon:g}"
        text = self.scores.rename_axis(None).to_string(float_format="{:.3f}".format)
        return "\n".join([counts, text, *(f"Warning: {warning}" for warning in self.warnings)])


def judge(
    outcome: Outcome,
    predicted: ArrayLike,
    horizon: float,
    features: tuple[np.ndarray, np.ndarray],
    labels: pd.Series | None,
    given: float | None,
    thresholds: ArrayLike | None,
) -> Validation:
    """Do the work of ``validate``. The `features` are columns, and which are categories."""
    risk = check_numbers(predicted, "risk")
    check_same_rows(y=outcome.time, risk=risk)
    if risk.min() < 0 or risk.max() > 1 or not risk.any():
        raise ValueError(
            f"Risks must be from 0 to 1, and not all 0; these are {risk.min():g} to {risk.max():g}."
        )
    columns, is_category = np.vstack([features[0], cloglog(risk)]), np.append(features[1], False)
    rows, people, notes = who_is_judged(outcome, horizon, given, columns, is_category)

    def scorer_of(some: np.ndarray) -> Scorer:
        refuse_unscorable(group := people.take(some), horizon, given)
        weighting = _modelled_weights(columns[:, rows[some]], is_category, group)
        return Scorer(AtHorizon(group, horizon, weighting), risk[rows[some]])

    scorer, subgroups = scorer_of(np.arange(len(rows))), None
    if labels is not None:
        codes, levels = pd.factorize(labels.iloc[rows], sort=True, use_na_sentinel=False)
        is_few = np.bincount(codes) < FEWEST_BEHIND  # a rare label may identify someone
        if is_few.any():
            codes = np.where(is_few, (~is_few).sum(), (~is_few).cumsum() - 1)[codes]
            levels = [*levels[~is_few], "(rare levels)"]
        tables = [_subgroup(scorer_of, people, codes == k) for k in range(len(levels))]
        names = ["(missing)" if pd.isna(level) else level for level in levels]
        subgroups = pd.concat(tables, keys=names, names=["subgroup", "score"])
    cuts = _usual_thresholds(scorer.risk) if thresholds is None else check_thresholds(thresholds)
    return Validation(
        scores := scorer.scores(),
        scorer.calibration(),
        scorer.net_benefit(cuts),
        subgroups,
        None,
        horizon,
        given,
        len(people),
        int(people.event.sum()),
        float(scorer.observed.value),
        float(scorer.cohort.plain_mean(scorer.risk).value),
        "one curve" if scorer.cohort.ratios is None else "model",
        [*notes, *_cautions(scorer, scores)],
    )


def _modelled_weights(columns: np.ndarray, flags: np.ndarray, people: Outcome) -> Weighting | None:
    """Model censoring if need be. In a large cohort, a sample is enough to say whether it is."""
    if people.entry is not None:
        return None
    if len(people) > 2 * _SAMPLE:
        some = np.random.default_rng(0).choice(len(people), _SAMPLE, replace=False)
        if who_leaves(columns[:, some], flags, people.take(some))[1] is None:
            return None
    return model_censoring(columns, flags, people)[1]


def _subgroup(scorer_of: Any, people: Outcome, is_member: np.ndarray) -> pd.DataFrame:
    n_people, n_events = is_member.sum(), people.event[is_member].sum()
    scores = pd.DataFrame(np.nan, SCORES, ["estimate", "lower", "upper"])
    note = f"Fewer than {FEWEST_PEOPLE} people had the event, or fewer did not."
    if min(n_events, n_people - n_events) >= FEWEST_PEOPLE:
        try:
            scores, note = scorer_of(is_member).scores(), ""
        except ValueError as error:
            note = str(error)
    n_shown = n_events if n_people >= FEWEST_PEOPLE else np.nan
    return scores.assign(people=n_people, events=n_shown, note=note)


def _usual_thresholds(risk: np.ndarray) -> np.ndarray:
    """Go up in round steps, as far as a hundredth of the cohort would still be treated."""
    top = np.clip(np.quantile(risk, max(min(0.99, 1 - FEWEST_PEOPLE / len(risk)), 0)), 1e-4, 0.99)
    per_unit = max(10 ** np.ceil(np.log10(10 / top)), 100)
    steps = np.arange(1, int(top * per_unit) + 1)
    return steps[(steps <= 20) | (steps % 5 == 0)] / per_unit


def _cautions(scorer: Scorer, scores: pd.DataFrame) -> Iterator[str]:
    people, shares = scorer.people, scorer.cohort.shares
    if scorer.cohort.ratios is not None:
        yield (
            "The features or the risk predict who is censored, so every figure but C is weighted "
            "by a model of censoring."
        )
    if (n_events := people.event.sum()) < _ENOUGH_EVENTS:
        yield (
            f"There are only {n_events} events by the horizon. With fewer than {_ENOUGH_EVENTS}, "
            "the scores are imprecise, and their intervals may be too narrow."
        )
    if people.id is not None and scorer.n_clusters < _ENOUGH_CLUSTERS:
        yield f"With only {scorer.n_clusters} ids, the intervals may be too narrow."
    weights = summarize_weights(shares * len(shares))
    if weights.effective_sample_size < len(shares) / 4:
        yield (
            f"A few people carry much of the weight: one stands in for {weights.largest:.0f}, and "
            f"the effective sample size is {weights.effective_sample_size:,.0f}. The intervals may "
            "be too narrow. If few were followed so long, use an earlier horizon."
        )
    if np.isnan(scores["estimate"]["slope"]):
        yield "There is no slope: the risks are all equal, or the cases' hardly overlap the rest."
