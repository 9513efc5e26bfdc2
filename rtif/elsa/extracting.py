"""Turn ELSA's columns, whose names change from wave to wave, into plain tables."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from rtif._support.storage import SYNTHETIC_MARK
from rtif.elsa.codebook import SYNTHETIC_DEATH, Codebook, Disease, Feature, Questions, Visit, Wave
from rtif.elsa.diagnoses import month_number
from rtif.elsa.reading import index_by_person, matching, read_columns

_FIELDWORK_REACH = 15  # months: no wave's fieldwork ran for more than 16


@dataclass
class SourceFile:
    """The needed columns of one file, and notes on whatever was absent or odd in it."""

    path: Path
    table: pd.DataFrame
    codebook: Codebook
    notes: list[str]

    @classmethod
    def read(cls, path: Path, visit: Visit, patterns: list[str], book: Codebook) -> "SourceFile":
        """Read the id, the visit's date and the columns that match `patterns`."""
        always = [book.study.id, visit.month, visit.year, SYNTHETIC_MARK]
        source = cls(path, read_columns(path, always + patterns), book, [])
        source.table = index_by_person(
            source.table, source.essential(book.study.id).columns[0], path
        )
        return source

    def columns(self, pattern: str) -> pd.DataFrame:
        """Give the columns that match, which may be none."""
        return self.table[matching(pattern, self.table.columns)]

    def essential(self, pattern: str) -> pd.DataFrame:
        """Give the columns that match, or stop."""
        if (found := self.columns(pattern)).shape[1] == 0:
            raise ValueError(
                f"{self.path.name} has no column {pattern}, which is essential. Use the whole "
                "file from the download or, if the column has a new name, give it with --codebook."
            )
        return found

    def optional(self, pattern: str) -> pd.Series:
        """Give the column that matches, or a blank one."""
        found = self.columns(pattern)
        return found.iloc[:, 0] if found.shape[1] else pd.Series(np.nan, self.table.index)

    def note(self, text: str) -> None:
        """Keep a remark for the user."""
        self.notes.append(f"{self.path.name}: {text}")

    def visit_dates(self, visit: Visit) -> pd.Series:
        """Give the month number of each visit, or NaN."""
        month, year = (self.essential(name).iloc[:, 0] for name in (visit.month, visit.year))
        is_valid = month.between(1, 12) & year.between(*self.codebook.study.interview_years)
        if not is_valid.any():
            raise ValueError(
                f"{self.path.name} has no valid date in {visit.month} and {visit.year}. "
                "If the date is in other columns, name them with --codebook."
            )
        dates = month_number(year, month).where(is_valid)
        if n_strays := ((dates - dates.median()).abs() > _FIELDWORK_REACH).sum():
            self.note(
                f"{n_strays:,} visits are dated more than {_FIELDWORK_REACH} months from the "
                "median. Check them: the last wave's latest date sets everyone's upper bound. To "
                "blank them, narrow study.interview_years with --codebook."
            )
        return dates


def read_nurse_visit(path: Path, codebook: Codebook) -> tuple[SourceFile, pd.Series, pd.DataFrame]:
    """Give the file, each visit's month number, and the features."""
    used = {name: feature for name, feature in codebook.features.items() if feature.use}
    patterns = {name: feature.columns or re.escape(name) for name, feature in used.items()}
    source = SourceFile.read(path, codebook.nurse, [*patterns.values(), SYNTHETIC_DEATH], codebook)
    absent = [name for name, pattern in patterns.items() if source.columns(pattern).shape[1] == 0]
    if len(absent) == len(used):
        source.essential("for any feature")
    if absent:
        source.note(f"no column for {', '.join(absent)}; left blank.")
    recoded = (source.columns(patterns[k]).replace(dict(v.recode)) for k, v in used.items())
    if n_codes := sum((values < 0).to_numpy().sum() for values in recoded):
        source.note(f"{n_codes:,} feature values are negative codes, and count as missing.")
    features = {name: _clean(source, name, patterns[name], used[name]) for name in used}
    return source, source.visit_dates(codebook.nurse), pd.DataFrame(features)


def read_wave(
    path: Path, wave: Wave, codebook: Codebook
) -> tuple[SourceFile, dict[str, pd.DataFrame]]:
    """Give the file, and each disease's answers as `diagnosed_by_wave` takes them."""
    dates, checks, patterns = [], [], []
    for disease in codebook.diseases.values():
        asked = getattr(wave, disease.list)
        dates += [disease.fill(p) for p in (wave.diagnosis_month, wave.diagnosis_year) if p]
        checks += [disease.fill(p) for p in (asked.fed_forward, asked.confirms, asked.why) if p]
        any_slot = replace(disease, suffix="..")
        patterns += [
            disease.fill(asked.new or asked.slots),
            *map(any_slot.fill, (asked.confirms, asked.why)),
        ]
    source = SourceFile.read(path, wave, patterns + dates + checks, codebook)

    for group, effect in [
        (dates, "diagnoses reported here lack a full date"),
        (checks, "a disputed report may be judged wrongly"),
    ]:
        if absent := [p for p in dict.fromkeys(group) if source.columns(p).shape[1] == 0]:
            which = "no diagnosis dates" if absent == dates else f"no {', '.join(absent)}"
            source.note(f"{which}; {effect}.")

    interview = source.visit_dates(wave)
    if n_undated := interview.isna().sum():
        source.note(f"{n_undated:,} interviews have no date; they get the wave's median month.")
        interview = interview.fillna(interview.median() // 1)
    answers = {
        name: _answers(source, wave, disease).assign(interview=interview)
        for name, disease in codebook.diseases.items()
    }
    return source, answers


def _clean(source: SourceFile, name: str, pattern: str, feature: Feature) -> pd.Series:
    values = source.columns(pattern).replace(dict(feature.recode))
    values = values.where(values >= 0)
    least, most = feature.valid
    is_impossible = (values < least) | (values > most)
    if n_impossible := is_impossible.to_numpy().sum():
        source.note(f"{n_impossible:,} values of {name} outside {least} to {most} were blanked.")
    # Rounded, so that Stata's single precision gives what the other formats give.
    return values.mask(is_impossible).astype(float).mean(axis=1).round(4)


def _answers(source: SourceFile, wave: Wave, disease: Disease) -> pd.DataFrame:
    asked: Questions = getattr(wave, disease.list)
    codes = source.codebook.answers
    if asked.new:
        flag = source.essential(disease.fill(asked.new)).iloc[:, 0]
        mentioned, answered = flag == codes.mentioned, flag >= 0
    else:
        slots = source.essential(disease.fill(asked.slots))
        mentioned, answered = (slots == disease.code).any(axis=1), (slots > 0).any(axis=1)

    month, year = (
        source.optional(disease.fill(p)) for p in (wave.diagnosis_month, wave.diagnosis_year)
    )
    return pd.DataFrame(
        {
            "answer": np.select([mentioned, answered], ["yes", "no"], ""),
            "earlier": _earlier_report(source, asked, disease),
            "year": year.where(year >= 1900),
            "month": month.where(month.between(1, 12)),
        }
    )


def _earlier_report(source: SourceFile, asked: Questions, disease: Disease) -> np.ndarray:
    """Say what became of an earlier report, in the words of `diagnosed_by_wave`."""
    fed_forward = source.columns(disease.fill(asked.fed_forward))

    def reply(pattern: str) -> pd.Series:
        # A fed-forward code may sit in a column named for another disease. The reply
        # beside it is then about that code.
        own, moved = source.optional(disease.fill(pattern)), pd.Series(np.nan, fed_forward.index)
        for name, held in fed_forward.items():
            if name.endswith(disease.suffix):
                own = own.mask((held > 0) & (held != disease.code))
            elif (held == disease.code).any():
                beside = source.optional(replace(disease, suffix=name[-2:]).fill(pattern))
                moved = moved.mask(held == disease.code, beside)
        return own.mask(moved > 0, moved)

    codes, confirms, why = source.codebook.answers, reply(asked.confirms), reply(asked.why)
    disputes = confirms == codes.disputes
    meanings = {
        "confirmed": (confirms == codes.confirms) | (disputes & (why == codes.no_longer_has)),
        "only now": disputes & (why == codes.has_it_now),
        "withdrawn": disputes & (why > 0),
        "disputed": disputes,
        "on record": (fed_forward == disease.code).any(axis=1),
    }
    return np.select(list(meanings.values()), list(meanings), "")
