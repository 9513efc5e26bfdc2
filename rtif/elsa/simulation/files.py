"""Write the synthetic download, under ELSA's own folder and file names."""

import atexit
import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat

from rtif._support.messages import check_choice, check_count
from rtif._support.storage import (
    SYNTHETIC_MARK,
    csv_text,
    refuse_to_overwrite,
    replacing,
    write_outputs,
)
from rtif.elsa.codebook import SYNTHETIC_DEATH
from rtif.elsa.reading import FORMATS, data_files, read_columns
from rtif.elsa.simulation.histories import N_NURSE_VISITS, Population, invent_population
from rtif.elsa.simulation.interviews import interview
from rtif.elsa.simulation.measurements import measure

_LABEL = "SYNTHETIC data in ELSA's layout. No real person is in it."
_TRUTH, _README = "synthetic_truth.csv", "SYNTHETIC.txt"
_FOLDERS = {
    "dta": "UKDA-5050-stata/stata/stata13_se",
    "sav": "UKDA-5050-spss/spss/spss25",
    "tab": "UKDA-5050-tab/tab",
}
_OLDER_ENDINGS = {4: "_v3", 5: "_v4", 6: "_v2", 7: ""}


def simulate(
    out: str | Path, *, format: str = "dta", dates: bool = True, seed: int = 0
) -> pd.DataFrame:
    """Write a synthetic download, made from published totals and invented effects.

    It has about the paper's numbers of people and events. Scores on it say nothing
    about ELSA. Every file has a column ``synthetic``, by which later outputs are labelled.
    The nurse file also has ``synthetic_death``, the months from the visit to death. A real
    download has nothing like it.

    Parameters
    ----------
    out : path
        The folder. An earlier synthetic download there is replaced; other data never is.
    format : {"dta", "sav", "tab"}
        Stata, SPSS or tab-separated text.
    dates : bool
        True for the older edition, with dates of diagnosis up to wave 7. False for
        today's ``_eul`` files, which have none after wave 3. The people are the same.
    seed : int
        Fixes the people.

    Returns
    -------
    DataFrame
        The truth, also written to ``synthetic_truth.csv``: for each person with a nurse
        visit, the months from it to death and to each diagnosis, observed or not.
    """
    check_choice(format, "format", FORMATS)
    out = Path(out)
    refuse_to_overwrite(out, "simulate", [_TRUTH, _README])
    earlier = [path for path in data_files(out) if path.name.lower().startswith("wave_")]
    for path in earlier:
        if SYNTHETIC_MARK not in read_columns(path, [SYNTHETIC_MARK]):
            raise ValueError(f"{path} is not synthetic. Choose a folder with no real data in it.")

    tables, truth = synthetic_tables(dates=dates, seed=seed)
    paths = {out / _FOLDERS[format] / f"{stem}.{format}": table for stem, table in tables.items()}
    for path, table in paths.items():
        write_data_file(table, path)
    for path in set(earlier) - paths.keys():
        if path.parent in [out / folder for folder in _FOLDERS.values()]:
            path.unlink()
    files = {
        _TRUTH: csv_text(truth.reset_index().assign(**{SYNTHETIC_MARK: 1})),
        _README: f"{_LABEL}\nIt was written by `rtif simulate`. Results on it are not ELSA's.\n",
    }
    write_outputs(out, "simulate", files, {"data": _LABEL, "dates": dates, "seed": seed})
    return truth


@cache
def synthetic_download(*, dates: bool = True) -> Path:
    """Give a folder that holds a synthetic download. It is removed when Python exits."""
    folder = TemporaryDirectory(prefix="synthetic-")
    atexit.register(folder.cleanup)
    simulate(folder.name, dates=dates)
    return Path(folder.name)


def synthetic_tables(*, dates: bool, seed: int) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Give each file's table by its name, and the truth."""
    rng = np.random.default_rng(check_count(seed, "seed", least=0))
    people = invent_population(rng)
    stems = [
        "wave_1_core_data_v3",
        "wave_2_core_data_v4",
        "wave_3_elsa_data_v4",
        *(f"wave_{w}_elsa_data{end if dates else '_eul'}" for w, end in _OLDER_ENDINGS.items()),
        "wave_8_elsa_data_eul_v2",
    ]
    tables = dict(zip(stems, interview(people, 7 if dates else 3, rng), strict=True))
    truth = people.onsets.assign(death=people.death).sub(people.nurse_visit, axis=0).astype(int)
    nurse = _nurse_file(people, rng)
    tables["wave_2_nurse_data_v2"] = nurse.assign(**{SYNTHETIC_DEATH: truth["death"]})
    return (
        {k: t.assign(**{SYNTHETIC_MARK: 1}).sort_values("idauniq") for k, t in tables.items()},
        truth.set_axis(pd.Index(people.ids, name="idauniq"))[:N_NURSE_VISITS].sort_index(),
    )


def write_data_file(table: pd.DataFrame, path: Path) -> None:
    """Write one file in the format that its name says."""
    with replacing(path) as partial:
        if path.suffix == ".dta":
            stamp = datetime.datetime(2000, 1, 1)  # so that one seed gives one file
            table.to_stata(
                partial, write_index=False, version=117, data_label=_LABEL, time_stamp=stamp
            )
        elif path.suffix == ".sav":
            gaps: dict = {name: [{"lo": -99, "hi": -1}] for name in table}
            pyreadstat.write_sav(table, partial, _LABEL, row_compress=True, missing_ranges=gaps)
        else:
            table.to_csv(partial, sep="\t", index=False, lineterminator="\r\n", float_format="%g")


def _nurse_file(people: Population, rng: np.random.Generator) -> pd.DataFrame:
    seen = slice(N_NURSE_VISITS)
    date = people.nurse_visit[seen]
    visit = pd.DataFrame(
        {"idauniq": people.ids[seen], "vismon": date % 12 + 1, "visyear": date // 12}
    )
    return visit.join(measure(people.traits[seen], people.age[seen], rng))
