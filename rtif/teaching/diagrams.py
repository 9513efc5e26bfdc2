"""Draw a small scikit-learn tree, with the people in each leaf."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from rtif.plots import GREY


def tree_diagram(tree: Any, X: pd.DataFrame, format: str = "{:.2f}") -> Axes:
    """Draw a fitted regression tree. Each leaf names the rows of ``X`` that fall in it."""
    nodes, leaf_of = tree.tree_, tree.apply(X)
    ax, n_leaves_placed = plt.subplots(figsize=(6.8, 0.9 + 0.8 * tree.get_depth()))[1], 0

    def place(node: int, depth: int) -> float:
        """Draw a node and all below it, and give its distance from the left."""
        nonlocal n_leaves_placed
        if nodes.children_left[node] < 0:
            x, n_leaves_placed = float(n_leaves_placed), n_leaves_placed + 1
            names = ", ".join(map(str, X.index[leaf_of == node]))
            text, fill = f"{format.format(nodes.value[node].item())}\n{names}", "#E8E8E8"
        else:
            left = place(nodes.children_left[node], depth + 1)
            right = place(nodes.children_right[node], depth + 1)
            x = (left + right) / 2
            for child, answer in ((left, "yes"), (right, "no")):
                ax.plot([x, child], [depth, depth + 1], color=GREY)
                _label(ax, (x + child) / 2, depth + 0.5, answer, "white", "none")
            text, fill = f"{X.columns[nodes.feature[node]]} ≤ {nodes.threshold[node]:g}?", "white"
        _label(ax, x, depth, text, fill, GREY)
        return x

    place(0, 0)
    ax.set(xlim=(-0.5, n_leaves_placed - 0.5), ylim=(tree.get_depth() + 0.4, -0.3))
    ax.set_axis_off()
    return ax


def _label(ax: Axes, x: float, y: float, text: str, fill: str, edge: str) -> None:
    box = {"boxstyle": "round", "facecolor": fill, "edgecolor": edge}
    ax.text(x, y, text, ha="center", va="center", bbox=box)
