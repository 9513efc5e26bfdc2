"""One self-contained HTML page, from summaries alone."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rtif._support.storage import versions
from rtif.plots import STYLE


@dataclass(frozen=True)
class Section:
    """A heading and a paragraph, then any of a table, a figure and a list."""

    title: str
    text: str
    table: pd.DataFrame | None = None
    figure: str | None = None  # from `picture`
    points: Sequence[str] = ()


def picture(draw: Callable[[Axes], object]) -> str:
    """Draw on new axes in the book's style, and give the PNG as base 64."""
    with rc_context(STYLE):
        figure, png = Figure(), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    return base64.b64encode(png.getvalue()).decode()


def render(title: str, warnings: Sequence[str], sections: Sequence[Section]) -> str:
    """Give the page. All text is escaped, in tables too."""
    software = ", ".join(f"{name} {number}" for name, number in versions().items())
    template = Environment(loader=PackageLoader("rtif"), autoescape=True).get_template(
        "report.html"
    )
    return template.render(
        title=title, warnings=warnings, sections=[*sections, Section("Software", f"{software}.")]
    )
