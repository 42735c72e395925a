"""Time the commit hooks in a large repository: scripts/run python benchmarks/commit_hook.py

The bank's last commit is the first of the history, which is the slowest case.
"""

import argparse
import json
from functools import partial

from data import scratch_repository
from timing import ratio


def history(files, commits):
    """A fast-import stream: one commit adds every file, and each later one changes one."""
    for number in range(commits):
        yield f"commit refs/heads/main\ncommitter Dev <dev@example.invalid> {1_700_000_000 + number} +0000\n"
        yield "data 6\nChange\n" + ("" if number else "from refs/heads/main^0\n")
        for file in [number * 7919 % files] if number else range(files):
            path, text = f"src/{file % 50}/{file // 50 % 20}/{file}.py", f"value = {number}\n"
            yield f"M 100644 inline {path}\ndata {len(text)}\n{text}"


def cases(repo):
    def git_hook(event):
        # Untimed, so that each hook measures the bank, as it does until the day's nudge is given.
        (repo.state / "nudged/commit").unlink(missing_ok=True)
        return partial(repo.git, "hook", "run", event)

    def agent_hook(event):
        (repo.state / "nudged/turn").unlink(missing_ok=True)
        command = installed[event][0]["hooks"][0]["command"]
        payload = repo.chat().user("Walrus care").reply("Done.").payload(event)
        return partial(repo.run, "sh", "-c", command, stdin=json.dumps(payload))

    installed = json.loads((repo.home / ".claude/settings.json").read_text())["hooks"]
    commit = ("commit", "-q", "--allow-empty", "-m", "Change")
    yield "pre-commit", lambda _: git_hook("pre-commit")
    yield "post-commit", lambda _: git_hook("post-commit")
    yield "start hook", lambda _: agent_hook("SessionStart")
    yield "Stop hook", lambda _: agent_hook("Stop")
    yield "freshness", lambda _: partial(repo.mem, "freshness")
    yield "git commit", lambda _: partial(repo.git, *commit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    with scratch_repository() as repo:
        repo.git("config", "gc.auto", "0")
        repo.git("fast-import", "--quiet", stdin="".join(history(options.files, options.commits)))
        repo.git("reset", "-q", "--hard")
        print(repo.git("--version").strip(), repo.mem("freshness", "--porcelain").strip())
        if "stale" not in repo.run("git", "hook", "run", "pre-commit").stderr:
            raise SystemExit("the hook gave no warning, so these times would mean nothing")
        for name, prepare in cases(repo):
            times, unit = ratio(repo, prepare, options.runs)
            print(f"{name:20} {times:4.1f}x  (unit {unit * 1000:.0f} ms)", flush=True)
        if failures := repo.json("status")["failures"]:
            raise SystemExit(f"hooks failed, so these times mean nothing: {failures[:3]}")


if __name__ == "__main__":
    main()
