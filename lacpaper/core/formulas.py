"""Keeping a spreadsheet from running the text of a CSV file as a formula."""

import pandas as pd

# Where a spreadsheet may start a cell: one set to semicolons or tabs also splits at those.
_FORMULA = r"""(^|[;\t])([\s"]*[=+\-@])"""
_SIGNED_NUMBER = r"[-+]\d+(?:\.\d+)?"


def defused(column: pd.Series) -> pd.Series:
    """The column as text, with an apostrophe before anything that would be run."""
    column = column.astype(str).where(column.notna(), "")
    risky = column.str.contains(_FORMULA.replace("(", "(?:"))
    if not risky.any():
        return column
    risky &= ~column.str.fullmatch(_SIGNED_NUMBER)
    return column.mask(risky, column.str.replace(_FORMULA, r"\1'\2", regex=True))
