"""Time the hooks and recall on a data set: scripts/run python benchmarks/speed.py FOLDER

FOLDER holds sessions.jsonl and questions.jsonl. Hooks run through the command that `init` installs.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from data import read_lines, repeated, scratch_repository, write_transcripts
from timing import ratio, seconds


def cases(repo, questions):
    installed = json.loads((repo.home / ".claude/settings.json").read_text())["hooks"]

    def hook(chat, event, **fields):
        command = installed[event][0]["hooks"][0]["command"]
        return partial(repo.run, "sh", "-c", command, stdin=json.dumps(chat.payload(event, **fields)))

    def question(number):
        return questions[number * 7 % len(questions)]["question"]

    def after_edit(chat, number):
        chat.user(question(number)).write(f"edit{number}.py", f"value_{number} = compute()\n")
        return hook(chat.shell("true").reply("Done. " * 100), "Stop")

    def after_shell_edit(number):
        return hook(editing.user(question(number)).shell(f"echo {number} > shell.txt").reply("Done."), "Stop")

    editing, huge = repo.chat(), repo.chat().user("Begin")
    yield "prompt hook", lambda number: hook(repo.chat(), "UserPromptSubmit", prompt=question(number))
    yield "start hook", lambda _: hook(repo.chat(), "SessionStart", source="startup")
    yield "Stop hook", partial(after_edit, editing)
    yield "Stop hook, shell edit", after_shell_edit
    for _ in range(400):
        huge.add("progress", "x " * 250_000)
    huge.stop()
    repo.mem("flush")
    yield "Stop hook, 200 MB transcript", partial(after_edit, huge)
    yield "recall", lambda number: partial(repo.mem, "recall", "--", question(number))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sessions", type=int, default=266, help="the set is repeated up to this size")
    parser.add_argument("--runs", type=int, default=25)
    options = parser.parse_args()
    sessions = repeated(read_lines(options.folder / "sessions.jsonl"), options.sessions)
    with scratch_repository() as repo:
        took = seconds(partial(repo.mem, "import", write_transcripts(repo, sessions)))
        print(f"import of {options.sessions} sessions: {took:.1f} s")
        for name, prepare in cases(repo, read_lines(options.folder / "questions.jsonl")):
            times, unit = ratio(repo, prepare, options.runs)
            print(f"{name:30} {times:4.1f}x  (unit {unit * 1000:.0f} ms)", flush=True)
        if failures := repo.json("status")["failures"]:
            raise SystemExit(f"hooks failed, so these times mean nothing: {failures[:3]}")


if __name__ == "__main__":
    main()
