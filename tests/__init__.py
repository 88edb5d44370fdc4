"""A package, so that no other `tests` on the path hides it. IPython 7 puts one there."""
