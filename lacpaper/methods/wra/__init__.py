"""Weighted rank aggregation (Chatterjee, Mukhopadhyay and Bhattacharyya, 2017)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import Block
from lacpaper.core.errors import InputError
from lacpaper.core.fit import Fit
from lacpaper.methods.wra.merging import RULES, merge
from lacpaper.methods.wra.tree import MergeTree
from lacpaper.numerics.compiled import in_parallel
from lacpaper.numerics.orders import Orders

__all__ = ["MergeTree", "check_rule", "merge", "wra"]


def wra(
    data: Ballots,
    *,
    weights: Mapping[Any, float] | None = None,
    rule: str = "sum",
    carry: bool = False,
) -> Fit:
    """Merge the two most similar rankings of a problem until one is left.

    Similarity is 1 - footrule / floor(R^2 / 2). A merge sorts the items by the weighted mean of the
    two parents' overall scores (Eq. 2), and gives tied items the places that bring it closest to
    all of the inputs. Identical inputs are merged first, heaviest first. Among equally similar
    pairs the heaviest ranking goes first, with its heaviest partner. `tied` says that the seeded
    key made a choice on the way, even one that later merges wiped out. Time grows with the square
    of the number of distinct rankings in a problem.

    Parameters
    ----------
    weights
        Annotator to weight. Only their ratios count, and a ranking of weight 0 takes no part.
    rule
        The weight of a merged ranking, for which the paper gives no formula. "sum" adds the
        parents' weights. "blend" is closer to the paper's words: half the parents' mean, and half
        the merged ranking's similarity to the inputs, on the scale of the heaviest input. It
        forgets how many rankings a merge holds, so one dissenter can outvote any number who agree.
    carry
        Whether the next merge uses the merged scores, not the scores of their sorted positions.
        With "sum" that is weighted Borda, with Borda's ties settled as above.

    Returns
    -------
    Fit
        `params["tree"]` is the `MergeTree`.
    """
    check_rule(rule)
    if rule == "blend" and data.weighted:
        raise InputError("The rule 'blend' merges copies, so it needs whole counts. Use 'sum'.")
    merge_by_rule = partial(merge, rule=rule, carry=bool(carry))
    weight = data.weights(weights)
    relative = weight / weight.max()

    def solve(part: Block) -> Orders:
        given = relative[part.annotators]
        return merge_by_rule(part.positions, part.starts, given, part.counts).orders

    orders = [Orders.join(in_parallel(solve, block.small_parts())) for block in data.blocks]
    return Fit(orders, params={"tree": MergeTree(data, weight, merge_by_rule)})


def check_rule(rule: str) -> None:
    """Refuse an unknown rule for the weight of a merged ranking."""
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. Use one of: {', '.join(RULES)}.")
