"""Time linking and `why`, and weigh a sync: scripts/run python benchmarks/history.py"""

import argparse
import os
import statistics
import time
from functools import partial

from data import scratch_repository
from harness import code
from timing import ratio, seconds

FILES = 2000


def history(repo, commits, sessions):
    """A fast-import stream in which each commit adds 20 lines to a file. Chats wrote some of them."""
    start, contents = time.time() - commits * 600 - 3600, {}
    for number in range(commits):
        when, path, lines = (
            start + number * 600,
            f"src/{number % 40}/{number % FILES}.py",
            code(f"n{number}", 20),
        )
        contents[path] = contents.get(path, "") + lines
        if number % (commits // sessions) == 0:
            chat = repo.chat(when=when - 60).user(f"Add step {number}")
            chat.call("Write", file_path=str(repo.root / path), content=lines).result()
            chat.reply(" ".join(f"word{number * 31 + place}" for place in range(300)))
        yield f"commit refs/heads/main\ncommitter Dev <dev@example.invalid> {when:.0f} +0000\n"
        yield "data 6\nChange\n" + ("" if number else "from refs/heads/main^0\n")
        yield f"M 100644 inline {path}\ndata {len(contents[path])}\n{contents[path]}"


def wall_and_cpu(work):
    before = sum(os.times()[2:4])
    return seconds(work), sum(os.times()[2:4]) - before


def linking(repo, commits):
    runs = []
    for _ in range(5):
        log = wall_and_cpu(partial(repo.run, "sh", "-c", f"git log -p -{commits} >/dev/null"))
        for path in repo.state.glob("links.sqlite*"):
            path.unlink()
        linked = wall_and_cpu(partial(repo.mem, "why", "HEAD"))
        runs.append((linked[0], linked[0] / log[0], linked[1] / log[1]))
        repo.mem(
            "why", "HEAD"
        )  # it indexes the linked commits' messages, which the next run must not pay for
    took, wall, cpu = map(statistics.median, zip(*runs, strict=True))
    print(f"linking {commits} commits: {took:.1f} s, {wall:.1f}x `git log -p`, and {cpu:.1f}x its CPU time")

    def one_commit(number):
        repo.commit({"new.py": code(f"new{number}")})
        return partial(repo.mem, "why", "HEAD")

    print(f"`why` on a commit that is not linked yet: {ratio(repo, one_commit, 9)[0]:.1f}x")
    if not repo.json("why", "src/0/0.py:1"):
        raise SystemExit("nothing was linked, so these times mean nothing")
    why, _ = ratio(repo, lambda _: partial(repo.mem, "why", "src/0/0.py:1"), 15)
    blame, _ = ratio(repo, lambda _: partial(repo.git, "blame", "-L1,1", "src/0/0.py"), 15)
    print(f"`why FILE:LINE`: `git blame` + {why - blame:.1f}x")


def syncing(repo, sessions):
    for number in range(sessions):
        repo.chat().user(f"Task {number}").reply(os.urandom(1500).hex(" ", 4))
    repo.mem("import", repo.home / "transcripts")
    remote = repo.at(repo.root.with_name("remote.git"))
    repo.git("init", "-q", "--bare", remote.root)
    repo.git("remote", "add", "origin", remote.root)
    repo.mem("sync", "--all", "--yes")
    repo.build("One more chat", "more.py", code("more"))
    trace = repo.home / "sent"
    repo.git("config", "remote.origin.receivepack", f'f() {{ tee {trace} | git receive-pack "$1"; }}; f')
    if "Published 1 session" not in repo.mem("sync"):
        raise SystemExit("the session was not published, so the size means nothing")
    print(f"syncing one session beside {sessions}: {trace.stat().st_size / 1000:.1f} KB sent")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--sessions", type=int, default=266)
    options = parser.parse_args()
    with scratch_repository() as repo:
        repo.git("config", "gc.auto", "0")
        repo.git("fast-import", "--quiet", stdin="".join(history(repo, options.commits, options.sessions)))
        repo.git("reset", "-q", "--hard")
        repo.mem("import", repo.home / "transcripts")
        linking(repo, options.commits)
    with scratch_repository() as repo:
        syncing(repo, 2000)


if __name__ == "__main__":
    main()
