"""The time and memory of hooks and recall. Hooks run through the command that `init` installs."""

import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

from harness import until
from servers import children_of, load_model, server_ids, start_server
from timing import ratio

from gitmem.base import finishing

# In a process of its own, since the peak that the system reports is over all children so far.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def peak_megabytes(repo, *command, **options):
    return int(repo.run(sys.executable, "-ISc", _PEAK, *command, **options).stdout)


def server_megabytes(repo):
    """The memory of all the server's processes, in which a page that they share counts once."""
    (server,) = server_ids(repo.home)
    reports = (
        Path(f"/proc/{each}/smaps_rollup").read_text() for each in (server, *children_of(repo, server))
    )
    return sum(int(re.search(r"Pss:\s+(\d+)", report)[1]) for report in reports) // 1024


def megabytes_for_clones(repo, count):
    """The server's memory once it has the model, and the vectors of so many copies of a clone."""
    repo.mem("flush")
    clones = [repo.at(shutil.copytree(repo.root, f"{repo.root}-{n}", symlinks=True)) for n in range(1, count)]
    for clone in (repo, *clones):
        load_model(clone)
        clone.chat().ask("Why does the checkpoint lose its trailer after a rebase?")
    megabytes = server_megabytes(repo)
    for clone in clones:
        clone.mem("flush")
    return megabytes


def code(word, lines=6):
    return "".join(f"{word}_step_{number} = compute({number})\n" for number in range(lines))


def _quiet_tool_calls(repo):
    """Calls that get no note, though memory knows the file from many chats, and the program's failures."""
    for number in range(40):
        chat = repo.chat().user("Extend it").ran(f"make t{number}", f"No rule to make target 't{number}'")
        repo.write({"busy.py": code("busy", 400)})
        chat.ran("make all").edit("busy.py", "busy_step_1 =", code(f"w{number}x", 20)).reply("Done.").stop()
    file = {"file_path": str(repo.root / "busy.py")}
    calls = {
        "read": ("PostToolUse", "Read", file, {}),
        "edit": ("PostToolUse", "Edit", file | {"old_string": code("busy"), "new_string": "pass"}, {}),
        "command": ("PostToolUse", "Bash", {"command": "make all"}, {}),
        "failure": ("PostToolUseFailure", "Bash", {"command": "make"}, {"error": "Exit code 2\n1 failed"}),
    }
    return {
        name: (event, {"tool_name": tool, "tool_input": given} | more)
        for name, (event, tool, given, more) in calls.items()
    }


def _cases(repo, questions, writing):
    installed = json.loads((repo.home / ".claude/settings.json").read_text())["hooks"]

    def hook(chat, event, **fields):
        return ("sh", "-c", installed[event][0]["hooks"][0]["command"]), json.dumps(
            chat.payload(event, **fields)
        )

    def question(number):
        return questions[number * 7 % len(questions)]["question"]

    def after_edit(chat, number):
        chat.user(question(number)).write(f"edit{number}.py", f"value_{number} = compute()\n")
        return hook(chat.shell("true").reply("Done. " * 100), "Stop")

    def after_shell_edit(count, number):
        command = f"for file in $(seq {count}); do echo {number} > shell$file.txt; done"
        return hook(editing.user(question(number)).shell(command).reply("Done."), "Stop")

    def after_commit(number):
        """The server can keep none of git's answers."""
        repo.commit(message=f"Step {number}")
        repo.mem("log")  # it links the commit, which would otherwise go on beside the hook
        return after_edit(committing, number)

    asking, editing, committing, long = (repo.chat() for _ in range(4))
    huge = repo.chat().user("Begin")
    if not writing:
        yield "start hook", lambda _: hook(asking, "SessionStart", source="startup")
        yield "prompt hook", lambda number: hook(asking, "UserPromptSubmit", prompt=question(number))
        for name, (event, fields) in _quiet_tool_calls(repo).items():
            yield f"tool hook, {name}", lambda _, event=event, fields=fields: hook(asking, event, **fields)
        yield "recall", lambda number: (("git", "mem", "recall", "--", question(number)), "")
    else:
        yield "Stop hook", partial(after_edit, editing)
        yield "Stop hook, shell edit of a file", partial(after_shell_edit, 1)
        yield "Stop hook, shell edit of 20 files", partial(after_shell_edit, 20)
        yield "Stop hook, after a commit", after_commit
        for _ in range(400):
            huge.add("progress", "x " * 250_000)
        huge.stop()
        for number in range(1000):
            long.user(question(number)).write("long.py", code(f"part{number}", 25)).reply(
                "Changed it. " * 100
            )
        long.stop()
        repo.mem("flush")
        if "MB_SERVER" not in repo.env:
            start_server(repo)  # `flush` ended it
        yield "Stop hook, 200 MB transcript", partial(after_edit, huge)
        yield "Stop hook, turn 1,000", partial(after_edit, long)


def _settle(repo):
    """Wait for the work that goes on after a hook, which would slow the unit and flatter the ratio."""
    finishing.wait(repo.root / ".git/gitmem", 60)
    until(lambda: not repo.has_worker())


def speeds(repo, questions, runs, writing):
    figures = {}
    for name, prepare in _cases(repo, questions, writing):

        def timed(number, prepare=prepare):
            command, stdin = prepare(number)
            return partial(repo.run, *command, stdin=stdin)

        times, _ = ratio(repo, timed, runs, settle=partial(_settle, repo))
        command, stdin = prepare(runs + 1)
        figures[name] = f"{times:.2f}x, {peak_megabytes(repo, *command, stdin=stdin)} MB"
    if failures := repo.json("status")["failures"]:
        raise SystemExit(f"hooks failed, so these times mean nothing: {failures[:3]}")
    return figures
