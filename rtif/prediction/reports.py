"""The reports of ``rtif fit`` and ``rtif validate``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rtif import plots
from rtif.comparison.report import cohort_section, columns_section
from rtif.files import CohortFile
from rtif.outcome import check_outcome
from rtif.prediction.development import Development, Sufficiency
from rtif.prediction.judging import Validation
from rtif.report import Section, about_the_outcome, chart, render, selection_section, with_intervals

_SCORES = {
    "c_index": "Harrell's C",
    "auc": "AUC",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier score",
    "observed_expected": "Observed over expected",
    "slope": "Calibration slope",
}
_HOW_TO_READ = (
    "C and the AUC judge order (discrimination): 0.5 is a coin, and 1 is perfect.",
    "The Brier score is a mean squared error. Scaled, it is 0 for giving everyone the same risk, "
    "and 1 for no error.",
    "Observed over expected should be 1. Above that, the risks are too low.",
    "The slope should be 1. Below that, the risks are too far apart.",
)
_MOST_ROWS = 60


def fit_report(data: CohortFile, selection: dict, found: Development) -> str:
    """Give the HTML page on a new model."""
    held_out, enough, name = found.held_out, found.sufficiency, type(found.model).__name__
    judged = {"This model": held_out} | (
        {"Plain Cox": found.cox_held_out} if found.cox_held_out else {}
    )
    method = (
        f"Each person's risk came from a model that had not seen them ({found.n_folds}-fold "
        f"cross-validation). The saved {name} was then fitted to everyone. The 95% intervals leave "
        "out the luck of training, and say nothing of other cohorts: for those, run rtif validate."
    )
    sections = [
        _cohort_section(data, held_out),
        _scores_section("How well it predicts", method, judged),
        *_risk_sections(held_out),
        Section("Whether there were enough events", _about_the_events(enough)),
        _hazard_ratio_section(found),
        _shapes_section(found),
        *([_steps_section(found)] if name == "HazardEnsemble" else []),
        selection_section(selection),
        columns_section(data.X, data.y, data.notes),
    ]
    cautions = list(held_out.warnings)
    if enough.shrinkage < 0.9:
        cautions.append(f"{enough.events:,} events are few for {enough.terms:,} terms: see below.")
    return render(f"A model from {data.title}", fit_conclusion(data, found), cautions, sections)


def fit_conclusion(data: CohortFile, found: Development) -> str:
    """Say in a sentence how a new model did."""
    return f"In cross-validation on {data.title}, {verdict(found.held_out)}."


def validation_report(
    data: CohortFile, selection: dict, found: Validation, model_name: str, by: str | None
) -> str:
    """Give the HTML page on a saved model in another cohort."""
    method = f"The model is {model_name}. It was not refitted. The intervals are for 95%."
    sections = [
        _scores_section("How well it predicts", method, {"estimate": found}),
        *_risk_sections(found),
    ]
    if found.subgroups is not None:
        sections.append(_subgroup_section(found.subgroups, str(by)))
    if found.differences is not None:
        sections.append(_differences_section(found.differences))
    sections += [
        _cohort_section(data, found),
        selection_section(selection),
        columns_section(data.X, data.y, data.notes),
    ]
    conclusion = f"On {data.title}, {verdict(found)}."
    return render(f"A model judged on {data.title}", conclusion, found.warnings, sections)


def verdict(found: Validation) -> str:
    """Say what the intervals show about order, and about size."""
    c, ratio, slope = (found.scores.loc[name] for name in ("c_index", "observed_expected", "slope"))
    order = "ordered people" if c["lower"] > 0.5 else "was not shown to order people"
    faults = [
        words
        for words, is_shown in {
            "too low": ratio["lower"] > 1,
            "too high": ratio["upper"] < 1,
            "too far apart": slope["upper"] < 1,
            "too close together": slope["lower"] > 1,
        }.items()
        if is_shown
    ]
    size = " and ".join(faults) or "not clearly too high or too low"
    span = f"from time {found.given:g} to" if found.given else "by time"
    return (
        f"the model {order} better than chance (C {c['estimate']:.2f}, {c['lower']:.2f} to "
        f"{c['upper']:.2f}), and its risks {span} {found.horizon:g} were {size} "
        f"({found.expected:.1%} predicted, {found.observed:.1%} observed)"
    )


def _scores_section(title: str, method: str, judged: dict[str, Validation]) -> Section:
    found = next(iter(judged.values()))
    columns = {name: with_intervals(each.scores) for name, each in judged.items()}
    text = f"{found.people:,} people, with {found.events:,} events by time {found.horizon:g}."
    table = pd.DataFrame(columns, found.scores.index.map(_SCORES))
    return Section(title, f"{text} {method}", table, points=_HOW_TO_READ)


def _risk_sections(found: Validation) -> list[Section]:
    curve, groups = found.net_benefit.dropna(), found.calibration
    rows = curve.groupby(pd.cut(curve.index, 6), observed=True).tail(1) if len(curve) else curve
    benefits = {"the model": with_intervals(rows), "treat everyone": rows["treat_all"].round(3)}
    return [
        Section(
            "Whether the risks are the right size",
            f"People in groups of rising risk by time {found.horizon:g}. Points on the diagonal "
            "are calibrated, and each bar is a 95% interval for the observed risk.",
            figures={"Calibration curve": _chart(plots.calibration_plot, groups)}
            if len(groups)
            else {},
        ),
        Section(
            "Whether acting on them would help",
            "Suppose that everyone whose risk reaches a threshold is treated. Net benefit counts "
            "the cases treated, for each person seen, less the needless treatments at the rate of "
            "exchange that the threshold implies. The model helps where it beats both treating "
            "everyone and treating no one, which scores 0.",
            pd.DataFrame(benefits).rename(index=lambda share: f"from a risk of {100 * share:g}%"),
            {"Decision curve": _chart(plots.decision_plot, curve)} if len(curve) else {},
        ),
    ]


def _chart(plot: Callable[..., object], *what: Any, small: bool = False) -> str:
    return chart(lambda ax: plot(*what, ax=ax), small=small)


def _cohort_section(data: CohortFile, found: Validation) -> Section:
    unit = [f"Time is in {data.unit}."] if data.unit else []
    points = about_the_outcome(check_outcome(data.y), found.given or None)
    return cohort_section(data.X, data.y, [*unit, *points])


def _about_the_events(enough: Sufficiency) -> str:
    counts = (
        f"There are {enough.events:,} events for {enough.terms:,} terms (numbers, and flags for "
        f"levels and gaps): {enough.events / max(enough.terms, 1):.1f} a term."
    )
    if enough.shrinkage == 0:
        return (
            f"No. {counts} With so few, a plain Cox model on all of them cannot be told from luck. "
            "Choose fewer features, from what is known of the disease, with --keep."
        )
    kept = (
        f"A plain Cox model should keep about {enough.shrinkage:.0%} of its effects in new people "
        "(the heuristic shrinkage factor), and the usual aim is 90%."
    )
    if enough.shrinkage >= 0.9:
        return f"Yes. {counts} {kept}"
    return (
        f"No. {counts} {kept} That would take about {float(f'{enough.needed:.2g}'):,.0f} events, "
        "or fewer features. Shrinking effects mends the risks on average, but each person's still "
        "depends much on who happened to be in the cohort."
    )


def _hazard_ratio_section(found: Development) -> Section:
    if (ratios := found.hazard_ratios) is None:
        return Section("Hazard ratios", "There are too many terms to give each a hazard ratio.")
    # One unit of some numbers is too little to show, so they get a power of ten near their SD.
    spreads = pd.Series(found.model.cohort_.sd[:-1], found.model.encoding_.names)
    powers = np.trunc(np.log10(spreads[spreads > 0])).reindex(ratios.index).fillna(0)
    scaled = ratios[["hazard_ratio", "lower", "upper"]].pow(10**powers, axis=0)
    terms = [f"{term}, per {10**k:,.15g}" if k else term for term, k in powers.items()]
    table = ratios.assign(**{"hazard ratio": with_intervals(scaled, "hazard_ratio", "#.3g")})
    return Section(
        "Hazard ratios",
        "From a plain Cox model of the event with every feature, no bends and no penalty; the "
        "saved model's own effects are drawn below. Each is for one unit of a number, unless it "
        "says otherwise, or for a level against its reference. The intervals are for 95%. These "
        "are associations, and not causes. A term that fewer than five people have is not shown.",
        table.filter(["hazard ratio", "note"]).set_axis(terms),
    )


def _shapes_section(found: Development) -> Section:
    top = 1.1 * max((shape.max() for shape in found.shapes.values()), default=1)

    text = (
        f"The mean risk by time {found.held_out.horizon:g}, if everyone had each value of one "
        "feature (partial dependence). It describes the model, and not what a change would do."
    )
    table = None
    if found.strength is not None:
        text += " The table has the points of risk by which a feature moves a person, on average."
        table = (100 * found.strength[:20]).round(1).to_frame("points")
    figures = {
        str(name): _chart(plots.dependence_plot, shape, top, small=True)
        for name, shape in found.shapes.items()
    }
    return Section("The shape of each strong effect", text, table, figures, bars="points")


def _steps_section(found: Development) -> Section:
    steps = found.model.summary()
    return Section(
        "What the model found",
        "Each part of the model of the event, with its gain in log likelihood. A gain of a few "
        "units is often luck.",
        points=[
            f"{step.capitalize()}: {what} ({round(gain)})" for step, what, gain in steps.to_numpy()
        ],
    )


def _subgroup_section(subgroups: pd.DataFrame, by: str) -> Section:
    groups = subgroups.groupby(level=0, sort=False, dropna=False)
    scores = {name: with_intervals(rows, form=".2f") for name, rows in groups}
    table = pd.DataFrame.from_dict(scores, "index", columns=list(_SCORES.values()))
    firsts = groups.first()
    counts = firsts[["people", "events"]].astype("Int64").set_axis(table.index)
    return Section(
        f"By {by}",
        "C is often lower within a subgroup, whose people are more alike. Among many intervals, "
        "one in twenty misses by chance.",
        counts.join(table.drop(columns=["AUC", "Brier score"])),
        points=[f"{name}: {note}" for name, note in firsts["note"].items() if note],
    )


def _differences_section(differences: pd.DataFrame) -> Section:
    is_about_all = differences["feature"].str.startswith("(")
    rank = differences["smd"].abs().fillna(0).mask(is_about_all, np.inf)
    shown = differences[rank.rank(ascending=False, method="first") <= _MOST_ROWS]

    def cell(row: pd.Series, cohort: str) -> str:
        if np.isnan(value := row[cohort]):
            return ""
        forms = {"count": f"{value:,.0f}", "mean": f"{value:,.4g} ({row[f'{cohort}_sd']:,.4g})"}
        return forms.get(row["statistic"], f"{value:.0%}")

    levels = shown["level"].mask(shown["statistic"] == "missing", "missing")
    table = pd.DataFrame(
        {k: shown.apply(cell, axis=1, cohort=k) for k in ("training", "validation")}
    )
    return Section(
        "How the two cohorts differ",
        "Counts, shares, and means with their standard deviations (the case mix). The difference "
        "is in standard deviations: beyond 0.2 or so, it is worth a thought."
        + f" These are the {_MOST_ROWS} largest."
        * (len(differences) > _MOST_ROWS),
        table.assign(difference=shown["smd"].round(2) + 0).set_axis(
            shown["feature"] + (": " + levels).where(levels != "", "")
        ),
    )
