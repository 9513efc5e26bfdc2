"""What only the chapters need: self-checks for exercises, sliders and a drawn tree."""

from rtif.teaching.checks import check
from rtif.teaching.diagrams import tree_diagram
from rtif.teaching.sliders import slider

__all__ = ["check", "slider", "tree_diagram"]
