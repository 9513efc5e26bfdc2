"""The ``rtif`` command."""

import _thread
import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import rtif  # its parts load when they are first used, which keeps --help quick

# A traceback's local variables would print participants' rows.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_RESUME = "Stopped. Finished folds are kept: run the same command to resume."

Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes everything that is random.")]
Jobs = Annotated[int, Option(help="How many folds run at once; -1 is one a core.")]
CodebookFile = Annotated[
    Path | None, Option(metavar="FILE", help="Your changes to the codebook, as TOML.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the folds on this Dask cluster.")
]
Undated = Literal["midpoint", "censor"]
UndatedRule = Annotated[
    Undated,
    Option(
        help="A diagnosis with no full date: an event mid-interval, or censored as in the paper."
    ),
]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"rtif {rtif.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Forests for heavily censored data."""


@app.command()
def simulate(
    out: Out,
    format: Annotated[Literal["dta", "sav", "tab"], Option(help="Stata, SPSS or text.")] = "dta",
    dates: Annotated[
        bool, Option(help="Keep diagnosis dates after wave 3, as older files do.")
    ] = True,
    seed: Seed = 0,
) -> None:
    """Write a synthetic download in ELSA's layout."""
    truth = rtif.elsa.simulate(out, format=format, dates=dates, seed=seed)
    print(f"Wrote a synthetic download, with {len(truth):,} nurse visits, to {out}.")


@app.command()
def harmonize(
    download: Annotated[Path, Argument(help="The unzipped ELSA download.")],
    out: Out,
    codebook: CodebookFile = None,
    undated: UndatedRule = "midpoint",
) -> None:
    """Turn an ELSA download into one table a disease."""
    data = _harmonize(download, codebook, undated)
    data.save(out)
    print(f"Wrote {len(data.cohorts)} tables and flow.csv to {out}, from {data.source}.")


@app.command()
def study(
    download: Annotated[
        Path | None, Argument(help="The unzipped ELSA download. Without it, a synthetic one.")
    ] = None,
    *,
    out: Out,
    quick: Annotated[bool, Option("--quick", help="Fewer trees, settings and folds.")] = False,
    codebook: CodebookFile = None,
    undated: UndatedRule = "midpoint",
    ties: Annotated[
        Literal["half", "paper"], Option(help="In C: half credit, or the paper's rule.")
    ] = "half",
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Run the RTIF paper's experiment. If it is stopped, run it again to resume."""
    data = _harmonize(download or rtif.elsa.synthetic_download(), codebook, undated)
    folds = rtif.study.run_study(
        data, out, quick=quick, seed=seed, ties=ties, n_jobs=jobs, scheduler=scheduler
    )
    table = rtif.tables.paper_layout(rtif.tables.summarize_folds(folds))
    print(f"\nResults on {data.source}:\n{table.to_string()}")
    print(f"\nWrote {out / 'results.csv'} and {out / 'report.html'}.")


@app.command()
def compare(
    file: Annotated[Path, Argument(help="A table: csv, tsv, xlsx, dta, sav or parquet.")],
    time: Annotated[str, Option(metavar="COL", help="Time to the event or to censoring.")],
    event: Annotated[str, Option(metavar="COL", help="1 for an event, 0 for censored.")],
    out: Out,
    upper: Annotated[str | None, Option(metavar="COL", help="RTIF's upper bound.")] = None,
    event_value: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Marks the event. Repeatable.")
    ] = None,
    competing_value: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="Marks what rules the event out, such as death. Repeatable."),
    ] = None,
    censored_value: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Marks a censored time. Repeatable.")
    ] = None,
    competing: Annotated[
        str | None, Option(metavar="COL", help="Competing events, if they have their own column.")
    ] = None,
    entry: Annotated[
        str | None, Option(metavar="COL", help="When a row came under observation: its start.")
    ] = None,
    id: Annotated[
        str | None, Option(metavar="COL", help="The person or cluster; no fold splits one.")
    ] = None,
    weight: Annotated[str | None, Option(metavar="COL", help="A sampling weight.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave out. Repeatable.")] = None,
    trust: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Known at the start, though it looks like a leak. Repeatable."),
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(metavar="COL", help="Its numbers are labels. Repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="CODE", help="A gap in every feature; COL=CODE for one. Repeatable."),
    ] = None,
    horizon: Annotated[float | None, Option(help="The time at which risks are judged.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="COL", help="A feature to try alone; by default, age.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Fewer trees and folds.")] = False,
    slow: Annotated[bool, Option("--slow", help="Add scikit-survival's forest.")] = False,
    decimal: Annotated[str | None, Option(metavar=". or ,", help="If it is in doubt.")] = None,
    encoding: Annotated[
        str | None, Option(help="Of a text file, if not UTF-8; or of an old Stata or SPSS file.")
    ] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook with several tables.")] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Compare every model on your own table."""
    from rtif.comparison.scoring import describe_cohort
    from rtif.files.table import find_column

    data = rtif.files.read_cohort(
        file,
        time=time,
        event=event,
        upper=upper,
        competing=competing,
        entry=entry,
        id=id,
        weight=weight,
        event_value=event_value,
        competing_value=competing_value,
        censored_value=censored_value,
        drop=drop or (),
        categorical=categorical or (),
        missing=missing or (),
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    title = f"{data.name} (synthetic data)" if data.synthetic else data.name
    counts, columns = describe_cohort(data.X, data.y)
    notes = [f"Note: {note}" for note in data.notes]
    print(f"{title}: {counts}", columns.to_string(), *notes, "", sep="\n", flush=True)
    found = rtif.compare(
        data.X,
        data.y,
        out,
        horizon=horizon,
        baseline=baseline and find_column(baseline, data.X),
        trusted=[find_column(name, data.X) for name in trust or ()],
        quick=quick,
        slow=slow,
        title=title,
        notes=data.notes,
        random_state=seed,
        n_jobs=jobs,
        scheduler=scheduler,
    )
    print(f"\n{found}\n\nWrote {out / 'results.csv'} and {out / 'report.html'}.")


@app.command(name="codebook")
def show_codebook() -> None:
    """Print the codebook: ELSA's file names, columns and codes."""
    from rtif.elsa.codebook import DEFAULT_CODEBOOK

    print(DEFAULT_CODEBOOK.read_text(encoding="utf-8"), end="")


def _harmonize(download: Path, codebook: Path | None, undated: Undated) -> "rtif.elsa.Harmonized":
    data = rtif.elsa.harmonize(download, codebook=codebook, undated=undated)
    print(f"People in {data.source}:\n{data.flow.to_string()}\n")
    for note in data.notes:
        print(f"Note: {note}")
    sys.stdout.flush()
    return data


@contextmanager
def _stopping_at_ctrl_c(message: str) -> Iterator[None]:
    """End with `message` and status 130 after Ctrl-C, whatever a library makes of it."""
    handler, report, is_stopping = signal.getsignal(signal.SIGINT), sys.unraisablehook, False

    def interrupt(*_: object) -> None:
        nonlocal is_stopping
        is_stopping = True
        raise KeyboardInterrupt

    def try_again(lost: Any) -> None:  # Python drops what is raised in a finalizer or a callback
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        elif not is_stopping:
            report(lost)

    if handler is signal.default_int_handler:  # a background job goes on ignoring it
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = try_again
    try:
        yield
    except BaseException:  # an interrupted import, for one, may raise an ImportError
        if not is_stopping:
            raise
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # another must not spoil the tidying up
        print(f"\n{message}", file=sys.stderr)
        sys.exit(130)
    finally:
        if not is_stopping:
            signal.signal(signal.SIGINT, handler)
            sys.unraisablehook = report


def main() -> None:
    """Run the command, and report bad input or Ctrl-C in one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # as stderr does: cp1252 has no Greek
        sys.stdout.reconfigure(errors="backslashreplace")
    can_resume = sys.argv[1:2] in (["study"], ["compare"])
    try:
        with _stopping_at_ctrl_c(_RESUME if can_resume else "Stopped."):
            app()
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Use --jobs 1, or a machine with more.")


if __name__ == "__main__":
    main()
