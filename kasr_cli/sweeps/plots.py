"""A sweep's two plots: dev against the epoch, and test CER against parameters."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator

from kasr_cli.sweeps.summary import Result, estimate
from kasr_cli.utils.files import atomic_file

PLOTS = BY_EPOCH, BY_PARAMETERS = "by_epoch", "by_parameters"
_KOREAN_FONTS = (
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
    "NanumGothic",
    "AppleGothic",
    "Malgun Gothic",
)
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The viewer draws the names, so Hangul needs no font here.
    "svg.hashsalt": "kasr",  # The same results give the same file.
    "text.parse_math": False,
}
_MARKERS = "os^Dv<>PX*"
_SIZE = (8, 4.2)


def _by_epoch(results: Sequence[Result]) -> Figure:
    """A band spans a variation's seeds."""
    measures = list(dict.fromkeys(one.dev_measure for one in results))
    figure, lines = Figure((_SIZE[0], _SIZE[1] * len(measures))), []
    panels = dict(zip(measures, figure.subplots(len(measures), squeeze=False)[:, 0], strict=True))
    for at, one in enumerate(results):
        panel, curves, color = panels[one.dev_measure], one.curves, f"C{at}"
        epochs, marker = range(1, curves.shape[1] + 1), _MARKERS[(at + at // 10) % len(_MARKERS)]
        every = max(1, len(epochs) // 15)
        lines += panel.plot(
            epochs, curves.mean(axis=0), color=color, marker=marker, ms=4, markevery=every
        )
        panel.fill_between(
            epochs, curves.min(axis=0), curves.max(axis=0), color=color, alpha=0.15, lw=0
        )
        panel.set(xlabel="Epoch", ylabel=f"dev {one.dev_measure} (%)")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(lines, [one.variation.name for one in results], loc="outside right upper")
    return figure


def _by_parameters(results: Sequence[Result], test: str) -> Figure:
    """A line joins each series, and passes through the variations that are in none."""
    figure, points = Figure(_SIZE), []
    panel = figure.subplots()
    places = [(one.outcomes[0].parameters / 1e6, estimate(one, results, test)) for one in results]
    for series in dict.fromkeys(one.variation.series for one in results if one.variation.series):
        own = [
            p
            for one, p in zip(results, places, strict=True)
            if one.variation.series in (series, None)
        ]
        own.sort()
        panel.plot([x for x, _ in own], [cer.value for _, cer in own], color="0.6", lw=1)
    for at, (x, (cer, low, high)) in enumerate(places):
        marker, bar = _MARKERS[(at + at // 10) % len(_MARKERS)], [[cer - low], [high - cer]]
        points.append(
            panel.errorbar(x, cer, bar, color=f"C{at}", marker=marker, ls="", capsize=3)[0]
        )
    panel.set(xlabel="Parameters (millions)", ylabel=f"{test} CER (%), with its 95% interval")
    panel.set_xlim(0, 1.08 * max(x for x, _ in places))
    figure.legend(points, [one.variation.name for one in results], loc="outside right upper")
    return figure


def draw_plots(results: Sequence[Result], test: str, out: Path) -> None:
    fonts = ["DejaVu Sans", *sorted(set(_KOREAN_FONTS) & set(get_font_names())), "sans-serif"]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figures = {BY_EPOCH: _by_epoch(results), BY_PARAMETERS: _by_parameters(results, test)}
        for name, figure in figures.items():
            for kind in ("svg", "png"):
                with atomic_file(out / f"{name}.{kind}") as draft:
                    figure.savefig(draft, format=kind, dpi=130, metadata={"Date": None})
