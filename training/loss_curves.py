"""A picture of how training went."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure


def plot_curve(
    curve: Sequence[tuple[int, float, float]], label: str, path: Path, scale: str = "linear"
) -> None:
    """Each point is a step, and a measure on the training shapes and on those held out."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    steps, *measures = zip(*curve, strict=True)
    for name, measure in zip(("training", "held out"), measures, strict=True):
        axes.plot(steps, measure, label=name)
    axes.set(xlabel="step", ylabel=label, yscale=scale)
    axes.legend()
    figure.savefig(path, dpi=120)
