"""Draws each kernel's speedup over the best peer."""

import statistics
from pathlib import Path


def draw(speedups: dict[str, float | None], path: Path) -> None:
    # Imported here, so that the workers do not pay for it.
    import matplotlib.pyplot as plt

    rows = sorted((ratio, name) for name, ratio in speedups.items() if ratio)
    ratios, names = zip(*rows, strict=True)
    mean = statistics.geometric_mean(ratios)
    plt.rcParams.update({"svg.fonttype": "none", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(7, 0.24 * len(rows) + 1), layout="constrained")
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#3b7dbd")
    axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(mean, color="#c2571a", linestyle="--", label=f"geometric mean {mean:.2f}")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlim(min(*ratios, 1) / 1.4, max(ratios) * 1.4)
    axes.set_xlabel("The best peer's time over vGPU's")
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
