"""An assignment for marking, in which every student has a crowd of their own."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book.tooling.chapters import KERNEL
from book.tooling.exercises import stub

_ITEMS = "ABCDE"
_KNOWN = 12
_PROBLEM = "q20"
_TOLERANCE = 0.0015  # The last of three decimal places may be rounded either way.

_OPENING = f"""\
# Assignment {{number}}: a crowd of your own

Seven simulated annotators have each ranked five items, A to E, on thirty problems. One of them
guesses, and one ranks backwards. Nobody else in the class has this crowd, so your numbers will
differ from theirs.

In `orders`, the string `BDACE` means that B is best and E is worst. The column `truth` is given for
the first {_KNOWN} problems only. `votes` holds the same rankings for `lacpaper.aggregate`.
Write your own code for parts 1 to 4, and hand in the notebook after running it from top to bottom.\
"""

_READING = '''\
from io import StringIO

import pandas as pd

import lacpaper

ORDERS = """\\
{orders}"""
orders = pd.read_csv(StringIO(ORDERS), index_col="problem")
votes = pd.DataFrame(
    [
        (problem, annotator, item, rank)
        for (problem, annotator), order in orders.drop(columns="truth").stack().items()
        for rank, item in enumerate(order, start=1)
    ],
    columns=["problem", "annotator", "item", "rank"],
)
orders.head()'''

_PARTS = {
    "Borda's rule": {
        "borda_points": f"On {_PROBLEM}, with 4 points for first place down to 0 for last, how "
        "many points has item A?"
    },
    "Kemeny's rule": {
        "kemeny_cost": f"On {_PROBLEM}, what is the least total Kendall distance from any one "
        "order to the seven votes?"
    },
    "Grading with a key": {
        "wrong_pairs": f"Over the {_KNOWN} problems with a truth, how many pairs does a1 put in "
        "the wrong order?"
    },
    "An ability matrix": {
        "first_row": f"On those {_KNOWN} problems, tally the true position of the item that a2 "
        "puts first. Add 1 to each of the five counts, and divide by their sum. What is the "
        "largest entry, to three decimal places?"
    },
    "Grading without a key": {
        "backwards": "Use all thirty problems, and any method. Who ranks backwards?",
        "guesser": "Who guesses? Show your evidence for both.",
    },
}


class Assignment(NamedTuple):
    """One student's notebook, and the right answers to it."""

    notebook: NotebookNode
    key: dict[str, str | float]


def assignments(students: int, seed: int | None) -> Iterator[Assignment]:
    """One assignment for each student. Without a seed, nobody can draw the same crowds again."""
    for number, rng in enumerate(np.random.default_rng(seed).spawn(students), start=1):
        orders, roles = _crowd(rng)
        yield Assignment(_notebook(number, orders), _key(orders) | roles)


def otter_tests(key: dict[str, str | float]) -> dict[str, str]:
    """By question, the source of a test in Otter's "OK format", which is a doctest in a dict."""
    tests = {}
    for part, asked in enumerate(_PARTS.values(), start=1):
        for name in asked:
            given, right = f"part_{part}[{name!r}]", key[name]
            if isinstance(right, str):
                passes = f"str({given}).strip().lower() == {right!r}"
            else:
                passes = f"bool(abs({given} - {right}) < {_TOLERANCE})"
            suite = {"type": "doctest", "cases": [{"code": f">>> {passes}\nTrue"}]}
            test = {"name": name, "points": 1, "suites": [suite]}
            tests[name] = f"OK_FORMAT = True\n\ntest = {test!r}\n"
    return tests


def _crowd(rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, str]]:
    """The orders, a row for each problem, and who plays which part."""
    # The honest are Thurstone judges, all of them good enough to be told from the guesser.
    noise = np.r_[rng.uniform(0.6, 1.4, 6), 1e6]
    direction = np.r_[np.ones(5), -1, 1]
    names = [f"a{number}" for number in rng.permutation(7) + 1]
    positions = np.array([rng.permutation(len(_ITEMS)) for _ in range(30)])
    seen = {"truth": positions} | {
        name: sign * rng.normal(positions, sd)
        for name, sign, sd in zip(names, direction, noise, strict=True)
    }
    orders = pd.DataFrame(
        {
            name: ["".join(_ITEMS[x] for x in np.argsort(row)) for row in seen[name]]
            for name in seen
        },
        pd.Index([f"q{number:02d}" for number in range(1, 31)], name="problem"),
    )
    orders.loc[orders.index[_KNOWN:], "truth"] = ""
    return orders[["truth", *sorted(names)]], {"backwards": names[-2], "guesser": names[-1]}


def _key(orders: pd.DataFrame) -> dict[str, str | float]:
    votes, known = orders.loc[_PROBLEM].drop("truth"), orders.head(_KNOWN)
    firsts = [truth.index(vote[0]) for truth, vote in known[["truth", "a2"]].to_numpy()]
    return {
        "borda_points": sum(len(_ITEMS) - 1 - vote.index("A") for vote in votes),
        "kemeny_cost": min(
            sum(_kendall("".join(order), vote) for vote in votes) for order in permutations(_ITEMS)
        ),
        "wrong_pairs": sum(map(_kendall, known["truth"], known["a1"])),
        "first_row": round(float(np.bincount(firsts).max() + 1) / (_KNOWN + len(_ITEMS)), 3),
    }


def _kendall(order: str, vote: str) -> int:
    return sum(vote.index(x) > vote.index(y) for x, y in combinations(order, 2))


def _notebook(number: int, orders: pd.DataFrame) -> NotebookNode:
    cells = [
        new_markdown_cell(_OPENING.format(number=number)),
        new_code_cell(_READING.format(orders=orders.to_csv(lineterminator="\n"))),
    ]
    for part, (title, asked) in enumerate(_PARTS.items(), start=1):
        cells.append(new_markdown_cell(f"## Part {part}: {title}"))
        cells.append(new_code_cell(f"{stub(asked, f'part_{part}')}\npart_{part}"))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
