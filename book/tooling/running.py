"""Executes chapters side by side, and says how each one went."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import click
from nbclient.exceptions import CellExecutionError

from book.tooling.chapters import Chapter


def run_chapters(chapters: list[Chapter], folder: Path) -> list[str]:
    """Execute chapters into `folder`, one for each core, and name those left for want of data."""
    chapters = sorted(chapters, key=_turn)
    left_out = []

    def succeeds(chapter: Chapter) -> bool:
        start = perf_counter()
        if missing := chapter.missing_data():
            click.echo(f"{chapter.name}: not rerun, for want of {', '.join(missing)}")
            left_out.append(chapter.name)
            return True
        try:
            chapter.run(folder / chapter.stored.name)
        except CellExecutionError as error:
            click.echo(f"{chapter.name}: {error}", err=True)
            return False
        click.echo(f"{chapter.name}: {perf_counter() - start:.0f} s")
        return True

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        outcomes = zip(chapters, pool.map(succeeds, chapters), strict=True)
        if failed := [chapter.name for chapter, passed in outcomes if not passed]:
            raise click.ClickException(f"These chapters failed: {', '.join(failed)}.")
    return sorted(left_out)


def _turn(chapter: Chapter) -> tuple[bool, bool]:
    """While the first chapter compiles LAC+ into Numba's cache, run those that do without it."""
    return chapter.name != "first_aggregation", "lac+" in chapter.source.read_text("utf-8").lower()
