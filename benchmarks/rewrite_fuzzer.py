"""Check `why` and fate through random chats and git operations. tests/rewrites/__init__.py has the method.

scripts/run python benchmarks/rewrite_fuzzer.py --seed 200 --seeds 40 --steps 50
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from fork_server import ForkServer
from harness import Repo
from rewrites.run import run, unknown_share


def run_seed(seed, options):
    folder = Path(tempfile.mkdtemp(prefix=f"gitmem-rewrites-{seed}-")).resolve()
    repo = Repo.create(folder, path=options.bin).init()
    report = run(repo, seed, options.steps, options.copies, options.verbose)
    if report.counts["wrong"] or options.verbose:
        print(f"{report.story}\nThe repository is kept in {repo.root}\n", flush=True)
    else:
        shutil.rmtree(folder)
    return report.counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="The first seed.")
    parser.add_argument("--seeds", type=int, default=40, help="Each has a repository of its own.")
    parser.add_argument("--steps", type=int, default=50, help="For each seed.")
    parser.add_argument("--copies", action="store_true", help="Let different authors write equal lines.")
    parser.add_argument("--verbose", action="store_true", help="Print each step, and each unknown answer.")
    parser.add_argument("--bin", help="The folder of another git-mem to check, such as an earlier release.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(ForkServer(Path(folder))) as server:
        Repo.fork_server = None if options.bin else server
        seeds = range(options.seed, options.seed + options.seeds)
        counts = sum((run_seed(seed, options) for seed in seeds), Counter())
    print(json.dumps({"wrong": 0} | counts | {"unknown share": round(unknown_share(counts), 4)}, indent=2))
    raise SystemExit(bool(counts["wrong"]))


if __name__ == "__main__":
    main()
