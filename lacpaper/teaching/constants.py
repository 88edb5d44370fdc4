"""The constants of LAC+, read from the modules that define them."""

import ast
from itertools import pairwise
from pathlib import Path

import pandas as pd

from lacpaper import methods


def lac_plus_constants() -> pd.DataFrame:
    """part, name, value, kind and meaning, from the "Kind: meaning" docstring of each."""
    folder, rows = Path(methods.__file__).with_name("lac_plus"), []
    for path in [folder / "constants.py", *sorted(folder.glob("*/constants.py"))]:
        part = "shared" if path.parent == folder else path.parent.name
        for node, after in pairwise(ast.parse(path.read_text(encoding="utf-8")).body):
            if isinstance(node, ast.Assign) and isinstance(after, ast.Expr):
                kind, meaning = " ".join(ast.literal_eval(after.value).split()).split(": ", 1)
                name, value = _source(node.targets[0]), _source(node.value)
                rows.append((part, name, value, kind.lower(), meaning))
    return pd.DataFrame(rows, columns=["part", "name", "value", "kind", "meaning"])


def _source(node: ast.expr) -> str:
    """The expression as Python, without the brackets of a tuple."""
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    return ", ".join(map(ast.unparse, parts))
