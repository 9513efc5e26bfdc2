"""Copy the chapters for plain JupyterLab: whole, or for students, with no solutions."""

import argparse
import ast
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from rtif._support.storage import write_text
from tools.plain_markdown import Target, find_targets, to_plain
from tools.stored import ROOT

_RECORD = ".written.json"
_NEEDS_RESULTS = "*This chapter reads stored tables. Keep the folder `results` beside it.*"


def make_copies(source: Path, solutions: bool) -> dict[str, str]:
    """Give the text of each notebook, and of the stored tables that they read, by file name."""
    paths = sorted((source / "notebooks").glob("*.ipynb"))
    notebooks = {path.name: nbformat.read(path, 4) for path in paths}
    targets, files = find_targets(notebooks, source / "book"), {}
    for name, notebook in notebooks.items():
        reads_results = any("../book/results" in cell.source for cell in notebook.cells)
        cells = notebook.cells if solutions else _without_solutions(notebook.cells)
        notebook.cells = [plain for cell in cells for plain in _plain_cells(cell, targets)]
        if reads_results:
            notebook.cells.insert(1, new_markdown_cell(_NEEDS_RESULTS))
        for number, cell in enumerate(notebook.cells):
            cell.id = f"cell-{number}"
        files[name] = nbformat.writes(notebook) + "\n"
    for path in sorted((source / "book" / "results").glob("[a-z]*.*")):
        if not path.name.startswith("bench_"):
            files[f"results/{path.name}"] = path.read_text("utf-8")
    return files


def _without_solutions(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Put a blank cell in the place of each solution, and keep its self-check. Clear outputs."""
    solution: list[NotebookNode] | None = None
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if cell.source.startswith("```{solution-start}"):
            solution = []
        elif solution is None:
            yield cell
        elif cell.source.startswith("```{solution-end}"):
            yield from _room_for_an_answer(solution)
            solution = None
        else:
            solution.append(cell)
    if solution is not None:
        raise ValueError("A solution has no end.")


def _room_for_an_answer(solution: list[NotebookNode]) -> list[NotebookNode]:
    checks = [cell for cell in solution if "self-check" in cell.metadata.get("tags", [])]
    if not checks:
        return [new_markdown_cell("*Your answer here.*")]
    blanks = [f"{name} = ..." for cell in checks for name in answer_names(cell.source)]
    for cell in checks:  # folded, since it may give the answer away
        cell.source = f"# Run this cell to check your answer.\n{cell.source}"
        cell.metadata.jupyter = {"source_hidden": True}
    return [new_code_cell("\n".join(["# Your code here.", *dict.fromkeys(blanks)])), *checks]


def answer_names(code: str) -> list[str]:
    """Give the variable that each call of `check` marks."""
    calls = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call))
    return [ast.unparse(call.args[0]) for call in calls if ast.unparse(call.func) == "check"]


def _plain_cells(cell: NotebookNode, targets: Mapping[str, Target]) -> Iterator[NotebookNode]:
    if cell.cell_type == "markdown":
        if text := to_plain(cell.source, targets):
            yield new_markdown_cell(text)
        return
    figure = cell.metadata.pop("mystnb", {}).get("figure")
    if "hide-input" in cell.metadata.pop("tags", []):
        cell.source = re.sub("^(?!# )", "# Run this cell to see its output.\n", cell.source)
        cell.metadata.jupyter = {"source_hidden": True}
    cell.source = cell.source.replace("../book/results", "results")
    yield cell
    if figure:
        caption = to_plain(figure["caption"], targets)
        yield new_markdown_cell(f"**{targets[figure['name']].text}.** {caption}")


def write_copies(files: Mapping[str, str], out: Path) -> list[str]:
    """Write the files, but never over someone's work. Give the names of those left alone."""

    def digest(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()

    record = out / _RECORD
    written, kept = json.loads(record.read_bytes()) if record.exists() else {}, []
    for name, text in files.items():
        path, new = out / name, digest(text.encode())
        if path.exists() and digest(path.read_bytes()) not in (written.get(name), new):
            kept.append(name)
        else:
            write_text(path, text)
            written[name] = new
    write_text(record, json.dumps(written, indent=1))
    return kept


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--solutions", action="store_true", help="keep solutions and outputs")
    arguments = parser.parse_args()
    for name in write_copies(make_copies(ROOT, arguments.solutions), arguments.out):
        print(f"{name} has been changed, and is left as it is. Delete it to get a fresh copy.")
    print(f"The notebooks are in {arguments.out}.")
