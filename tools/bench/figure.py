"""Draw every ratio of times on the Performance page."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from rtif import plots
from tools.bench.comparison import LIMIT

_NOT_PEERS = (LIMIT, "1 thread", "our inner folds")


def draw_ratios(results: Path) -> None:
    """Write ``bench_ratios.png`` from the stored tables: one row a job, one dot a table."""
    rows = pd.concat(map(pd.read_csv, sorted(results.glob("bench_*.csv"))))
    rows = rows[(rows["unit"] == "s") & ~rows["peer"].isin(_NOT_PEERS)].dropna(subset="theirs")
    rows["ratio"] = rows["theirs"] / rows["ours"]
    ratios = rows.groupby(["work", "data"], dropna=False)["ratio"].min()  # the fastest peer's
    order = ratios.groupby("work").median().sort_values().index
    plots.use_style()
    figure, ax = plt.subplots(figsize=(6.8, 0.9 + 0.24 * len(order)))
    colours = [plots.INK if ratio >= 1 else plots.WINE for ratio in ratios]
    ax.scatter(ratios, order.get_indexer(ratios.index.get_level_values("work")), 18, colours)
    ax.axvline(1, color=plots.GREY)
    ax.axvline(10, color=plots.GREY, linestyle=":")
    ax.set_yticks(range(len(order)), order)
    ax.grid(axis="y", color="#EEEEEE")
    ax.set(xlabel="The fastest peer's time over ours", axisbelow=True)
    plots.log_x(ax)
    figure.savefig(results / "bench_ratios.png", dpi=150, metadata={"Software": None})
