"""Pictures of the proving ground's tables."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lacpaper import style

_LOOKS = {"ahead": (style.BLUE, ">"), "level": (style.GREY, "o"), "behind": (style.RED, "<")}
_ROW_INCHES = 0.19
_LEAST_SHARE = 0.02
"""A bin with less of the claims than this is too noisy to draw."""


def leads(panels: Mapping[str, pd.DataFrame], *, unit: float, label: str) -> Figure:
    """A panel for each table of `standings`, with a row for each trial.

    The axis is the same to both sides and in all panels. It is even within `unit` of 0, and beyond
    that it is compressed, so that one wide interval does not flatten the rest.
    """
    n_rows = max(len(rows) + rows["family"].nunique() for rows in panels.values())
    size = (style.MAX_WIDTH, 1.3 + _ROW_INCHES * n_rows)
    figure, axes = plt.subplots(1, len(panels), figsize=size, squeeze=False)
    reach = max((rows["lead"].abs() + rows["margin"].fillna(0)).max() for rows in panels.values())
    ticks = [unit * step for step in (-20, -5, -1, 0, 1, 5, 20)]
    for ax, (title, rows) in zip(axes[0], panels.items(), strict=True):
        ax.set_xscale("asinh", linear_width=unit)
        ax.set_xticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks], fontsize=8)
        ax.minorticks_off()
        ax.set(title=title, xlim=(-1.2 * reach, 1.2 * reach), ylim=(n_rows - 0.3, -0.7))
        _forest(ax, rows)
    figure.supxlabel(label, fontsize=10)
    keys = [
        Line2D([], [], color=color, marker=marker, label=f"LAC+ {verdict}")
        for verdict, (color, marker) in reversed(_LOOKS.items())
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)
    return figure


def reliability(bins: pd.DataFrame, panels: Mapping[str, str]) -> Figure:
    """Stated chance against frequency. `bins` has a column group, for a curve each, and `panels`
    gives a title for each value of the column of."""
    figure, axes = plt.subplots(1, len(panels), figsize=(style.MAX_WIDTH, 3.2), sharey=True)
    cycle = zip(bins["group"].unique(), style.RC["axes.prop_cycle"], "os^Dv", strict=False)
    looks = {group: colour | {"marker": marker} for group, colour, marker in cycle}
    keys = {}
    for ax, (of, title) in zip(axes, panels.items(), strict=True):
        ax.axline((0.5, 0.5), slope=1, color=style.GREY, linewidth=0.8)
        for group, rows in bins[bins["of"] == of].groupby("group"):
            sums = rows.groupby("bin")[["weight", "stated", "right"]].sum()
            sums = sums[sums["weight"] >= _LEAST_SHARE * sums["weight"].sum()]
            shares = (sums[column] / sums["weight"] for column in ("stated", "right"))
            (keys[group],) = ax.plot(*shares, markersize=4, **looks[group])
        ax.set(title=title, xlabel="Stated chance", xlim=(0, 1.03), ylim=(0, 1.03))
    axes[0].set_ylabel("Share right")
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), fontsize=9)
    return figure


def _forest(ax: Axes, rows: pd.DataFrame) -> None:
    names: list[str] = []
    for family, own in rows.groupby("family", sort=False):
        names.append(str(family).capitalize())
        for trial, row in own.iterrows():
            color, marker = _LOOKS[row["verdict"]]
            ax.errorbar(
                row["lead"],
                len(names),
                xerr=row["margin"],
                color=color,
                marker=marker,
                markersize=4.5,
                linewidth=1.2,
            )
            names.append(_short(str(trial)))
    ax.axvline(0, color=style.BLACK, linewidth=0.8, zorder=1)
    ax.set_yticks(range(len(names)), names, fontsize=8)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    ax.spines["left"].set_visible(False)
    for text in ax.get_yticklabels():
        if text.get_text().lower() in set(rows["family"]):
            text.set_fontweight("bold")


def _short(trial: str) -> str:
    """A study's name without its year, as in "Sangwin 2 marks"."""
    if not trial.startswith("cj/"):
        return trial
    authors, _, study = trial.removeprefix("cj/").partition("_")
    words = study.lower().removeprefix("study").replace("-", " ")
    return f"{authors.partition('20')[0]} {words}".strip()
