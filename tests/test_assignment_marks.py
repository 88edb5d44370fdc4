"""The tests that `marked` writes for Otter, run as the doctests that they are."""

import doctest
import runpy

import numpy as np
import pandas as pd
from click.testing import CliRunner

from book.tooling.__main__ import main
from book.tooling.marked import assignments


def passed(folder, variables):
    names = set()
    for path in folder.glob("*.py"):
        test = runpy.run_path(str(path))["test"]
        code = test["suites"][0]["cases"][0]["code"]
        example = doctest.DocTestParser().get_doctest(code, variables, path.stem, None, 0)
        if doctest.DocTestRunner(verbose=False).run(example, out=lambda _: None) == (0, 1):
            names.add(test["name"])
    return names


def test_each_student_is_marked_against_their_own_key(tmp_path):
    arguments = ["marked", "2", "--seed", "1", "--to", str(tmp_path)]
    assert CliRunner().invoke(main, arguments, env={"GITHUB_REPOSITORY": "a/b"}).exit_code == 0
    key, other = pd.read_csv(tmp_path / "key.csv", index_col=0).to_dict("records")
    own_tests, other_tests = sorted((tmp_path / "tests").iterdir())

    cells = next(assignments(2, seed=1)).notebook.cells
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), seen := {})
    assert passed(own_tests, seen) == set()

    for part in range(1, 6):
        seen[f"part_{part}"] = {name: key[name] for name in seen[f"part_{part}"]}
    seen["part_1"]["borda_points"] = np.int64(key["borda_points"])
    seen["part_5"]["guesser"] = f" {key['guesser'].upper()}"
    assert passed(own_tests, seen) == set(key)
    assert passed(other_tests, seen) == {n for n in key if key[n] == other[n]} != set(key)

    seen["part_4"]["first_row"] += 0.002
    assert passed(own_tests, seen) == set(key) - {"first_row"}
