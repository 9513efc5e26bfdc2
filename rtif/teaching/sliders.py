"""A figure with a slider. Every frame is drawn beforehand, so it needs no server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment
from matplotlib.axes import Axes

from rtif.report import picture

_TEMPLATE = Environment(autoescape=True).from_string("""\
<figure class="slider">
<label>{{ label }}: <b>{{ frames[start].value }}</b><br>
<input type="range" min="0" max="{{ frames|length - 1 }}" value="{{ start }}" autocomplete="off"
 oninput="const images = this.closest('figure').querySelectorAll('img');
  images.forEach((image, i) => image.style.display = i == this.value ? 'block' : 'none');
  this.parentNode.querySelector('b').textContent = images[this.value].title;
  this.ariaValueText = images[this.value].title"></label>
{% for frame in frames -%}
<img src="data:image/png;base64,{{ frame.image }}" title="{{ frame.value }}" alt="{{ frame.alt }}"
 style="display: {{ 'block' if loop.index0 == start else 'none' }}; width: 748px; max-width: 100%">
{% endfor -%}
<figcaption><p>{{ caption }}</p></figcaption>
</figure>""")


@dataclass(frozen=True, repr=False)
class Slider:
    """What a notebook shows as a slider over a figure."""

    html: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        """Stand in for the figure where HTML cannot be shown."""
        return "<A figure with a slider>"


def slider(
    draw: Callable[[Axes, Any], str],
    values: Sequence[Any],
    *,
    label: str,
    caption: str,
    format: str = "{}",
    start: int = 0,
) -> Slider:
    """Draw one frame for each value, and give a slider that moves between them.

    Parameters
    ----------
    draw
        Takes empty axes and a value. It draws that frame, and gives its alt text.
    label, format : str
        What the slider sets, and how to write a value.
    start : int
        The position of the frame that is shown first.
    """

    def frame(value: Any) -> dict[str, str]:
        alts = []
        image = picture(lambda ax: alts.append(draw(ax, value)))
        return {"value": format.format(value), "alt": alts[0], "image": image}

    frames = [frame(value) for value in values]
    return Slider(_TEMPLATE.render(label=label, caption=caption, frames=frames, start=start))
