"""Score version 0.1.0 of LAC+ on the proving ground's five crowds.

git worktree add ../first-design aa913e7
python -m benchmarks.first_design ../first-design
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from lacpaper.experiments.proving.trials import (
    FIRST_SEED,
    FIVE_CROWDS,
    FIVE_CROWDS_SEEDS,
    RESERVED_SEED,
)

# It runs in the other checkout, whose `simulate` gives the same crowds for the same seeds.
SCRIPT = """
import json, sys
import lacpaper
crowds, seeds = json.loads(sys.argv[1])
print("trial,measure,unit,total")
for name, settings in crowds.items():
    for seed in seeds:
        crowd = lacpaper.simulate(**settings, seed=seed)
        table = lacpaper.metrics.by_problem(lacpaper.aggregate(crowd.frame).rankings, crowd.truth)
        print(f'"{name}",positions,{seed},{table["correct"].sum()}')
"""


def main(checkout: Path) -> None:
    seeds = [*range(FIRST_SEED, FIRST_SEED + FIVE_CROWDS_SEEDS), RESERVED_SEED]
    table = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, json.dumps([FIVE_CROWDS, seeds])],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
    )
    (Path(__file__).parents[1] / "data" / "proving_ground_first_design.csv").write_bytes(table)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
