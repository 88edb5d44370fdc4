"""Which problems to check by hand."""

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError


def worth_checking(problems: pd.DataFrame, n: int) -> pd.DataFrame:
    """The `n` rows of `Result.problems` whose true answer would put the most pairs right.

    Known answers that the votes contradict come first, and the other known ones are left out.
    """
    if "doubt" not in problems:
        raise InputError("This method gives no measure of doubt. Use method='lac+'.")
    promise = problems["doubt"].round(9)
    if "known" in problems:
        promise = promise.mask(problems["known"]).mask(problems["contradicted"], np.inf).dropna()
    rows = promise.sort_values(ascending=False, kind="stable").index[:n]
    return problems.loc[rows].reset_index(drop=True)
