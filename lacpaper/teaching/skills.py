"""Pictures of probabilities over LAC+'s grid of skills."""

from typing import Any

from matplotlib.axes import Axes

from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.numerics.arrays import Floats


def skill_bars(ax: Axes, chances: Floats, **look: Any) -> None:
    """A bar for each skill of the grid. They stand evenly, since the grid itself does not."""
    ax.bar(range(len(GRID)), chances, **look)
    marked = [int(abs(GRID - skill).argmin()) for skill in (-8, -1, 0, 0.25, 1, 4)]
    ax.set_xticks(marked, [f"{GRID[k]:.2g}".replace("-", "−") for k in marked])
