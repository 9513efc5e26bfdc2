"""The report of ``rtif compare``."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from rtif import plots
from rtif.censoring import since
from rtif.comparison.scoring import Comparison, describe_cohort, inspected_model
from rtif.experiment.assessment import one_row_each, usual_start
from rtif.outcome import Outcome, check_outcome
from rtif.report import Section, picture, render


def comparison_report(
    X: Any, y: Any, found: Comparison, title: str, method: str, notes: Sequence[str]
) -> str:
    """Give the HTML page."""
    counts, columns = describe_cohort(X, y)
    outcome = check_outcome(y)
    people = one_row_each(outcome)[1]
    start = usual_start(people)
    estimate = "Aalen–Johansen" if outcome.n_causes > 1 else "Kaplan–Meier"
    results, horizon = found.results.set_index("model").rename_axis(None), f"{found.horizon:g}"

    def with_interval(value: str, lower: str, upper: str, sign: str = "") -> list[str]:
        rows = results[[value, lower, upper]].to_numpy()
        return [
            f"{a:{sign}.3f} ({b:{sign}.3f} to {c:{sign}.3f})" if pd.notna(a) else ""
            for a, b, c in rows
        ]

    scores = results[[]].assign(
        **{
            "Harrell's C": with_interval("c_index", "lower", "upper"),
            "minus Cox's": with_interval("vs_cox", "vs_cox_lower", "vs_cox_upper", "+"),
            "Uno's C": results["uno_c"].round(3),
            "Brier": results["brier"].round(4),
        }
    )
    sections = [
        Section(
            "Who has the event",
            f"{counts} This is the {estimate} estimate of the "
            "risk. It is read at regular times, so that it shows no one's own.",
            figure=picture(lambda ax: plots.incidence_plot(since(people, start), ax=ax)),
        ),
        Section(
            "Which model orders people best",
            f"Scores on held-out people ({method}). C is 0.5 for a coin and 1 for a perfect order. "
            "The 95% intervals allow for the folds' shared training rows; a difference whose "
            f"interval holds 0 shows no winner. Uno's C and the Brier score run to time {horizon}. "
            "A lower Brier score is better.",
            scores,
            picture(
                lambda ax: plots.interval_plot(
                    results, "c_index", "Harrell's C, with 95% interval", 0.5, ax=ax
                )
            ),
        ),
        Section(
            "Whether the risks are the right size",
            f"Held-out people, in fifths of predicted risk by time {horizon}. Points on the "
            "diagonal are calibrated. RTIF and the IPC forest predict no risks. "
            + _about_risks(outcome, people, start),
            figure=picture(lambda ax: plots.calibration_plot(found.calibration, ax=ax)),
        ),
        Section(
            f"What one model relies on: {inspected_model(results.index)}",
            "The fall in held-out C when one column is shuffled, for up to 20 columns. Correlated "
            "columns cover for each other. Importance is not cause.",
            figure=picture(lambda ax: plots.importance_plot(found.importance[:20], ax=ax))
            if len(found.importance)
            else None,
        ),
        Section(
            "How the columns were read",
            "Distinct values and gaps, by column.",
            columns,
            points=notes,
        ),
    ]
    return render(f"Survival models on {title}", found.warnings, sections)


def _about_risks(outcome: Outcome, people: Outcome, start: float) -> str:
    text = (
        "The risks allow for the competing events."
        if outcome.n_causes > 1
        else "No competing event was named. If death can forestall the event and is counted as "
        "censoring, these risks are too high."
    )
    if people.entry is not None:
        text += f" They are for someone who is free of everything at about time {start:g}."
    if len(people) < len(outcome):
        text += " Each person's is predicted from their first row."
    return text + (" Every figure is weighted." if outcome.weight is not None else "")
