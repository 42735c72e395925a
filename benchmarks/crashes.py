"""Kill hooks, the server and the worker at random, then check that nothing is lost. It needs Linux.

scripts/run python benchmarks/crashes.py --kills 1000 --seed 1
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from storm.run import run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="Only those that hit a live process count.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--object-format", default="sha1", help="With sha256, the git CLI is the engine.")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="gitmem-crashes-")).resolve()
    report = run(folder, options.kills, options.seed, f"--object-format={options.object_format}")
    print(json.dumps(report, indent=2))
    if report["problems"]:
        raise SystemExit(f"the clone is kept in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
