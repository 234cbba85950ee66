"""Draws quality against time."""

from itertools import accumulate
from pathlib import Path
from statistics import mean

import matplotlib.pyplot as plt
from contest import Result

COLOURS = {"allotment": "#0072b2", "HiGHS": "#d55e00", "CP-SAT": "#009e73", "min-min": "#777777"}


def gap(result: Result, makespan: float) -> float:
    return 100 * (makespan / result.bound - 1)


def peer_gap(result: Result, peer: str, seconds: float) -> float:
    return gap(result, min([result.min_min, *(cost for when, cost in result.peers[peer][1] if when <= seconds)]))


def draw(sets: dict[str, list[Result]], seconds: float, path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "allotment", "font.size": 10})
    figure, panels = plt.subplots(1, len(sets), figsize=(3.3 * len(sets), 3.2), sharey=True, squeeze=False)
    times = list(accumulate(range(80), lambda time, _: time * (seconds * 1000) ** (1 / 80), initial=0.001))
    for panel, (name, results) in zip(panels[0], sets.items()):
        runs = list(zip(*(result.ours for result in results)))
        gaps = [mean(gap(result, cost) for result, (_, cost) in zip(results, run)) for run in runs]
        taken = [mean(when for when, _ in run) for run in runs]
        panel.plot(taken, gaps, "o-", markersize=4, color=COLOURS["allotment"], label="allotment, one thread")
        for peer in results[0].peers:
            gaps = [mean(peer_gap(result, peer, time) for result in results) for time in times]
            panel.step(times, gaps, where="post", color=COLOURS[peer], label=f"{peer}, all cores")
        start = mean(gap(result, result.min_min) for result in results)
        panel.axhline(start, linestyle=":", color=COLOURS["min-min"], label="min-min")
        panel.set(xscale="log", yscale="log", xlabel="seconds", title=name)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter("{x:g}")
    panels[0][0].set_ylabel("% above the best proved bound")
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False)
    figure.tight_layout(rect=(0, 0.08, 1, 1))
    figure.savefig(path, metadata={"Date": None, "Creator": None})
