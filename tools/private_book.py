"""Build a private copy of the book on a real ELSA download, in a folder that git ignores."""

import argparse
import os
import shutil
from pathlib import Path

from tools import notebooks, site
from tools.stored import ROOT

OUT = ROOT / "_build" / "elsa"


def copy_sources(out: Path) -> tuple[Path, tuple[str, ...]]:
    """Copy the book, and give the copy and the names of the chapters that read a download."""
    source = out / "source"
    shutil.rmtree(source, ignore_errors=True)
    for folder in ("book", "notebooks"):
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, source)
    scripts = sorted((source / "notebooks").glob("*.py"))
    return source, tuple(path.stem for path in scripts if "RTIF_ELSA" in path.read_text("utf-8"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("download", type=Path)
    parser.add_argument("--codebook", type=Path)
    parser.add_argument("--quick", action="store_true", help="as for rtif study")
    parser.add_argument("--undated", choices=["midpoint", "censor"], default="midpoint")
    arguments = parser.parse_args()

    os.environ["RTIF_ELSA"] = str(arguments.download.expanduser().resolve())
    os.environ["RTIF_UNDATED"] = arguments.undated
    os.environ["RTIF_QUICK"] = "1" if arguments.quick else ""
    os.environ["RTIF_STUDY"] = str(OUT / "study")  # outlives the copy, so that a run resumes
    if arguments.codebook:
        os.environ["RTIF_CODEBOOK"] = str(arguments.codebook.expanduser().resolve())
    source, chapters = copy_sources(OUT)
    print("The Results chapter runs the study, which takes as long as `rtif study` does.")
    notebooks.refresh_all(source, chapters)
    site.build(source, OUT)
