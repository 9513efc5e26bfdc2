"""From a folder of ELSA's files to one table a disease, with everyone accounted for."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rtif._support.storage import SYNTHETIC_MARK, csv_text, write_outputs
from rtif.datasets import Cohort
from rtif.elsa.codebook import SYNTHETIC_DEATH, load_codebook
from rtif.elsa.extracting import read_nurse_visit, read_wave
from rtif.elsa.paper import paper_counts
from rtif.elsa.reading import find_files
from rtif.elsa.targets import Fate, Undated, derive_targets, died_first

SYNTHETIC = "synthetic data, not ELSA"
REAL = "an ELSA download"
_MOSTLY_UNDATED = {
    "midpoint": "Most diagnoses have no date. Their times are rough, and some may be old "
    "diagnoses that were reported late.",
    "censor": "Most diagnoses have no full date, so the paper's rule has censored most cases.",
}
_NO_DEATHS = (
    "These files do not say who died, so the dead are censored at their last interview. Risks "
    "worked out from these tables will be too high, most of all for the old."
)


@dataclass(frozen=True, repr=False)
class Harmonized:
    """What :func:`harmonize` made of a download.

    Attributes
    ----------
    cohorts : dict
        ``(X, y)`` by disease, indexed by ``idauniq``. Times are in months. ``y`` has ``time``,
        ``event`` and ``upper``; and ``competing``, for deaths, only if the download is synthetic.
    flow : DataFrame
        How many people met each fate, one column a disease, beside the paper's counts.
    notes : list of str
        Columns that were absent, values that were blanked, and whether deaths are unknown.
    files : list of str
        The names of the files that were read.
    undated : str
        The rule for diagnoses with no full date.
    synthetic : bool
        Whether any file was written by :func:`simulate`.
    """

    cohorts: dict[str, Cohort]
    flow: pd.DataFrame
    notes: list[str]
    files: list[str]
    undated: Undated
    synthetic: bool

    @property
    def source(self) -> str:
        """Words that say where the data came from."""
        return SYNTHETIC if self.synthetic else REAL

    def describe(self) -> dict[str, object]:
        """Say how the tables were made, for a run's record."""
        return {
            "data": self.source,
            "read": self.files,
            "undated": self.undated,
            "notes": self.notes,
        }

    def flow_csv(self) -> str:
        """Give the flow table as text, labelled with its source."""
        return csv_text(self.flow.rename_axis("people").reset_index().assign(data=self.source))

    def save(self, out: str | Path) -> None:
        """Write a CSV file a disease, ``flow.csv`` and the record ``rtif-harmonize.json``.

        Tables of synthetic data end in one more column, ``synthetic``.
        """
        mark = {SYNTHETIC_MARK: 1} if self.synthetic else {}
        files = {
            f"{disease}.csv": csv_text(y.join(X).assign(**mark).reset_index())
            for disease, (X, y) in self.cohorts.items()
        }
        files["flow.csv"] = self.flow_csv()
        write_outputs(Path(out), "harmonize", files, self.describe())

    def __repr__(self) -> str:
        """Show no one's row."""
        return f"Harmonized({len(self.cohorts)} diseases, from {self.source})"


def harmonize(
    download: str | Path, *, codebook: str | Path | None = None, undated: Undated = "midpoint"
) -> Harmonized:
    """Read an ELSA download, and derive the RTIF paper's eight tables.

    Today's ELSA download has no full record of deaths, so its dead are censored, and a note says
    so. A synthetic one knows them: see :func:`died_first`.

    Parameters
    ----------
    download : path
        The unzipped folder, with Stata, SPSS or tab files at any depth.
    codebook : path, optional
        A TOML file of changes to the built-in codebook.
    undated : {"midpoint", "censor"}
        As in :func:`derive_targets`.
    """
    book = load_codebook(codebook)
    patterns = {f"wave {number}": wave.file for number, wave in book.waves.items()}
    paths = find_files(Path(download), {"the nurse visit": book.nurse.file} | patterns)
    nurse, visit, features = read_nurse_visit(paths["the nurse visit"], book)
    notes, synthetic, answers = nurse.notes, SYNTHETIC_MARK in nurse.table, {}
    for number, wave in book.waves.items():
        source, answers[int(number)] = read_wave(paths[f"wave {number}"], wave, book)
        notes += source.notes
        synthetic |= SYNTHETIC_MARK in source.table
    knows_deaths = synthetic and SYNTHETIC_DEATH in nurse.table
    if not knows_deaths:
        cure = " To get synthetic deaths, run `rtif simulate` again." if synthetic else ""
        notes.append(_NO_DEATHS + cure)

    cohorts, flows = {}, {}
    for disease in book.diseases:
        by_wave = {number: tables[disease] for number, tables in answers.items()}
        interviews = pd.concat(by_wave, names=["wave"]).swaplevel()
        targets = derive_targets(
            interviews, visit, undated=undated, baseline_wave=book.study.baseline_wave
        )
        y = targets[["time", "event", "upper"]].dropna().astype({"event": int})
        if knows_deaths:
            y["competing"] = died_first(targets, nurse.table[SYNTHETIC_DEATH])
        cohorts[disease] = Cohort(features.loc[y.index], y)
        paper = paper_counts().reindex([disease]).iloc[0]
        flows[disease] = {
            "In any file": len(targets),
            **targets["fate"].value_counts(sort=False),
            "People analysed": len(y),
            "People in the paper": paper["people"],
            "Events": y["event"].sum(),
            "Events in the paper": paper["events"],
        }
    flow = pd.DataFrame(flows).astype("Int64")
    n_undated = flow.loc[[Fate.UNDATED, Fate.CENSORED_UNDATED]].to_numpy().sum()
    if n_undated > flow.loc[[Fate.DATED, Fate.YEAR_ONLY]].to_numpy().sum():
        notes.append(_MOSTLY_UNDATED[undated])
    files = [path.name for path in paths.values()]
    return Harmonized(cohorts, flow, notes, files, undated, synthetic)
