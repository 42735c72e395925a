"""Measure ranking, the injection gate, speed and scale: scripts/run python benchmarks/run.py FOLDER

FOLDER holds a folder for each data set, with sessions.jsonl and questions.jsonl. The gate and the speeds are
measured on the set that has negative prompts, repeated up to each size.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import peers
import quality
import speed
from data import read_lines, repeated, scratch_repository, write_transcripts
from servers import load_model, start_server
from timing import long_run, seconds

PARTS = ("ranking", "gate", "speed")
# What a download needs. The models' cache outlives the scratch home.
HUB = {"HF_HOME": str(Path.home() / ".cache/huggingface")} | {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PATH", "HF_", "SSL_CERT_", "REQUESTS_CA_", "MB_SEMANTIC_MODEL"))
}


def report(title, figures):
    print(f"{title}: " + "; ".join(f"{name} {value}" for name, value in figures.items()), flush=True)


def setup(repo, mode):
    repo.env["MB_SEMANTIC"] = "on" if mode == "hybrid" else "off"
    if mode == "hybrid":
        took = seconds(partial(repo.mem, "reindex", **HUB | {"PATH": repo.env["PATH"]}))
        load_model(repo)
        report("  reindex", {"took": f"{took:.0f} s"})


def time_hooks(repo, mode, questions, runs, writing):
    if mode == "keywords":
        repo.env["MB_SERVER"] = "off"
        report("  speed, no server", speed.speeds(repo, questions, runs, writing))
    start_server(repo)
    figures = speed.speeds(repo, questions, runs, writing)
    report(f"  speed, {mode}", figures | {"server": f"{speed.server_megabytes(repo)} MB"})


def at_size(sessions, questions, size, options):
    if options.turns:
        sessions = [session | {"turns": session["turns"][: options.turns]} for session in sessions]
    with scratch_repository() as repo:
        command = ("git", "mem", "import", write_transcripts(repo, repeated(sessions, size)))
        peak, took, unit = long_run(repo, partial(speed.peak_megabytes, repo, *command))
        stored = sum(path.stat().st_size for path in repo.state.rglob("*") if path.is_file()) >> 20
        report(
            f"{size} sessions",
            {"import": f"{took:.0f} s, {took / unit:.0f}x, {peak} MB", "on disk": f"{stored} MB"},
        )
        for mode in options.modes:
            setup(repo, mode)
            if "gate" in options.only:
                report(f"  gate, {mode}", quality.gate(repo, questions, size // len(sessions) + 1))
            if "speed" in options.only:
                repo.run("rm", "-rf", repo.state / "chats")  # the gate's chats, which never end
                time_hooks(repo, mode, questions, options.runs, writing=False)
            if "speed" in options.only and mode == "hybrid":
                report("  ten clones with vectors", {"server": f"{speed.megabytes_for_clones(repo, 10)} MB"})
        if "speed" in options.only:  # last, since it adds turns to the bank
            repo.mem("flush")
            setup(repo, "keywords")
            time_hooks(repo, "keywords", questions, options.runs, writing=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--modes", nargs="+", choices=("keywords", "hybrid"), default=("keywords", "hybrid"))
    parser.add_argument("--sizes", nargs="+", type=int, default=(3, 266, 1000, 10_000))
    parser.add_argument("--turns", type=int, help="keep only this many turns of each session")
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--memsearch", metavar="PYTHON", help="of an environment that has memsearch[local]")
    options = parser.parse_args()
    sets = {
        path.parent.name: (read_lines(path), read_lines(path.with_name("questions.jsonl")))
        for path in sorted(options.folder.glob("*/sessions.jsonl"))
    }
    others = {"FTS5 BM25": peers.bm25}
    if options.memsearch:
        others["memsearch"] = partial(peers.memsearch, options.memsearch, HUB)
    for name, data in sets.items() if "ranking" in options.only else ():
        report(f"MRR on {name}", quality.ranking(*data, others, options.modes, setup))
    for sessions, questions in sets.values():
        if {"gate", "speed"} & set(options.only) and any(not question["gold"] for question in questions):
            for size in options.sizes:
                if size > 3:
                    at_size(sessions, questions, size, options)
                elif "gate" in options.only:
                    report("3 sessions, gate, keywords", quality.gate_in_banks_of_three(sessions, questions))


if __name__ == "__main__":
    main()
