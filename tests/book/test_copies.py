import ast
import json
import re
import subprocess
import sys
from symtable import symtable

import nbformat
import pytest
from nbclient import NotebookClient

from rtif.teaching.checks import RIGHT
from tools.copies import answer_names, make_copies, write_copies
from tools.plain_markdown import Target, to_plain
from tools.stored import ROOT

CHAPTERS = sorted(path.name for path in ROOT.glob("notebooks/*.ipynb"))
each_chapter = pytest.mark.parametrize("name", CHAPTERS)


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    write_copies(make_copies(ROOT, solutions=False), folder)
    return folder


def solutions_of(name):
    """Each solution's cells."""
    solutions, is_inside = [], False
    for cell in nbformat.read(ROOT / "notebooks" / name, 4).cells:
        if "{solution-" in cell.source:
            is_inside = "{solution-start}" in cell.source
            solutions += [[]] * is_inside
        elif is_inside:
            solutions[-1].append(cell)
    return solutions


def is_check(cell):
    return "self-check" in cell.metadata.get("tags", [])


def test_there_are_at_least_sixty_exercises():
    assert sum(len(solutions_of(name)) for name in CHAPTERS) >= 60


@each_chapter
def test_the_solutions_pass_their_self_checks(name):
    checks = [cell for solution in solutions_of(name) for cell in solution if is_check(cell)]
    assert len(checks) >= 2
    for cell in checks:
        answers = answer_names(cell.source)
        assert all(answer.isidentifier() for answer in answers)
        assert cell.outputs[0].text.splitlines() == [RIGHT] * len(answers)


@each_chapter
def test_a_student_copy_has_no_solution_and_no_markup(student, name):
    cells = nbformat.read(student / name, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    everything = "\n".join(cell.source for cell in cells)
    solutions = solutions_of(name)
    assert prose.count("### Exercise") == len(solutions)
    for cell in (cell for solution in solutions for cell in solution if not is_check(cell)):
        assert len(cell.source) < 40 or cell.source not in everything
    assert not any(cell.get("outputs") for cell in cells)
    assert not re.findall(r"\{[a-z:]+\}`|```\{|^\([\w-]+\)=|^:[a-z]+:|\$\$ \(", prose, re.M)
    assert set(re.findall(r"\]\((\d\d_\w+\.ipynb)\)", prose)) <= set(CHAPTERS)
    assert all(
        (student / table).exists() for table in re.findall(r'"(results/[\w.]+)"', everything)
    )


def test_no_student_copy_needs_a_name_from_a_solution(student):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", student]
    found = subprocess.run(command, capture_output=True, text=True)
    assert found.returncode == 0, found.stdout


@each_chapter
def test_no_self_check_reads_a_name_that_a_solution_changes(name):
    def names(cell, kind):
        nodes = ast.walk(ast.parse(cell.source))
        return {
            getattr(n, "id", None) or n.arg
            for n in nodes
            if (isinstance(n, ast.Name) and isinstance(n.ctx, kind))
            or (isinstance(n, ast.arg) and kind is ast.Store)
        }

    changed = set()
    for cell in (cell for cells in solutions_of(name) for cell in cells if "outputs" in cell):
        if is_check(cell):
            read = names(cell, ast.Load) - names(cell, ast.Store) - set(answer_names(cell.source))
            assert not read & changed
        else:
            changed |= set(names_assigned_by(cell.source))


def names_assigned_by(code):
    symbols = symtable(code, "cell", "exec").get_symbols()
    return [symbol.get_name() for symbol in symbols if symbol.is_assigned()]


@pytest.mark.parametrize("name", [CHAPTERS[0], CHAPTERS[9]])
def test_a_student_copy_runs_with_nothing_answered(student, name):
    notebook = nbformat.read(student / name, 4)
    NotebookClient(notebook, resources={"metadata": {"path": student}}).execute()
    printed = json.dumps([cell.get("outputs") for cell in notebook.cells], ensure_ascii=False)
    assert "Not answered yet" in printed
    assert RIGHT not in printed


def test_someones_work_is_never_overwritten(tmp_path):
    (tmp_path / "theirs.ipynb").write_text("there already")
    names = ["theirs.ipynb", "edited.ipynb", "untouched.ipynb"]
    write_copies(dict.fromkeys(names, "first"), tmp_path)
    (tmp_path / "edited.ipynb").write_text("my answer")
    assert write_copies(dict.fromkeys(names, "second"), tmp_path) == names[:2]
    assert [(tmp_path / n).read_text() for n in names] == ["there already", "my answer", "second"]


def test_myst_becomes_plain_markdown():
    targets = {"cox": Target("Cox", "02.ipynb"), "e": Target("2.1"), "cite:a": Target("A (2020)")}
    text = (
        "(cox)=\n# Cox\n{cite:t}`a` {cite:p}`a`, {ref}`there\n<cox>`, {eq}`e`, {func}`~rtif.f`\n"
        "$$\nx\n$$ (e)\n```{note}\nMind.\n```"
    )
    assert to_plain(text, targets) == (
        "# Cox\nA (2020) (A, 2020), [there](02.ipynb), (2.1), `rtif.f`\n"
        "$$\nx\n\\tag{2.1}\n$$\n> **Note**\n>\n> Mind."
    )
