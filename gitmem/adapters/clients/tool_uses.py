"""What a finished tool call did, in terms that no client owns. Plain classes, as `typing` is slow to load."""

import os

_SHOWING = ("cat", "sed", "head", "tail", "nl", "bat")
_LONGEST_COMMAND = 1000  # the characters that are read of it
_MOST_FILES = 5


class FileRead:
    def __init__(self, path: str, text: str | None = None, first: int = 1, count: int | None = None) -> None:
        self.path, self.text = path, text  # what the agent saw, if the client tells
        self.first, self.count = first, count  # or else which of the file's lines


class FileEdit:
    def __init__(self, path: str, before: str, after: str) -> None:
        self.path, self.before, self.after = path, before, after  # of the file, or of the part that changed

    @classmethod
    def of_patch(cls, path: str, lines: list[str]) -> "FileEdit":
        return cls(path, *("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+"))


class CommandRun:
    def __init__(self, command: str, output: str, seems_ok: bool = False) -> None:
        self.command, self.output = command, output
        self.seems_ok = seems_ok  # its exit code is 0, which a pipe may have caused


ToolUse = FileRead | FileEdit | CommandRun


def after_success(command: str, output: str) -> list[ToolUse]:
    piped = [CommandRun(command, output, seems_ok=True)] if "|" in command and output else []
    return [*files_shown(command, output), *piped]


def files_shown(command: str, output: str) -> list[ToolUse]:
    """Return the reads of a shell command such as `cat a.py` or `nl -ba a.py | sed -n 1,80p`."""
    if not any(f"{program} " in command for program in _SHOWING):
        return []
    from gitmem.base.shell import steps, unquoted

    paths = []
    for step in steps(command[:_LONGEST_COMMAND]):
        if step.program in _SHOWING and not any(word.startswith("-i") for word in step.words):
            entered = (each[3:].strip() for each in step.setting.split("&& ") if each.startswith("cd "))
            folder = os.path.join("", *map(unquoted, (each.removesuffix("&&").strip() for each in entered)))
            paths += [os.path.join(folder, unquoted(word)) for word in step.words[1:] if word[0] != "-"]
    # `nl` and `cat -n` put a number and a tab before each line.
    lines = (line.partition("\t") for line in output.split("\n")) if paths else ()
    text = "\n".join(rest if start.strip().isdecimal() else start + rest for start, _, rest in lines)
    return [FileRead(path, text) for path in paths[: 2 * _MOST_FILES]]
