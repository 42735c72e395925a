"""A shell command line, taken apart far enough to tell which programs it runs. It may be cut short."""

import re

_WORD = r"""(?:\$\([^()]*\)|[^\s'"|&;<>\\]|\\.|'[^']*'?|"(?:\\.|[^"\\])*"?)+"""
_TOKEN = rf"\d*[<>]+&?[\d-]*|&>+|&&|\|\||[|;&\n]|{_WORD}"
_BREAKS = ("&&", "||", "|", ";", "&", "\n")
_PREPARING = ("cd", "pushd", "export", "source", ".")


class Step:
    """One program with its arguments, as they were typed."""

    def __init__(self, setting: str, words: list[str], is_checked: bool) -> None:
        self.setting = setting  # what prepares for it, such as `cd web &&` or `CI=1`
        self.words, self.program = words, words[0].rpartition("/")[2]
        self.is_checked = is_checked  # whether the command fails if this step does

    def __str__(self) -> str:
        return " ".join([self.setting, *self.words]).strip()


def _parts(command: str) -> list[tuple[list[str], str]]:
    """Return the words between the operators, without redirections, each with the operator after them."""
    parts: list[tuple[list[str], str]] = []
    words, is_target = list[str](), False
    for token in [*re.findall(_TOKEN, command.replace("\\\n", " ").strip()), ""]:
        if token in _BREAKS or not token or token.startswith("<<"):
            parts.append((words, "" if token.startswith("<<") else token))
            words = []
            if token.startswith("<<"):
                break  # the rest is a here-document's text
        elif token.lstrip("0123456789&")[:1] in ("<", ">"):
            is_target = token[-1] in "<>"
        elif is_target:
            is_target = False
        elif token != "\\ ":
            words.append(token.removeprefix("\\ "))
    return [part for part in parts if part[0]]


def steps(command: str) -> list[Step]:
    found, prepared, parts = [], "", _parts(command)
    for place, (words, after) in enumerate(parts):
        if words[0] in _PREPARING:
            # An absolute folder only says where the clone is.
            prepared += (
                "" if words[0] == "cd" and unquoted(words[-1])[:1] == "/" else f"{' '.join(words)} && "
            )
            continue
        start = 0
        while start < len(words) and "=" in words[start] and words[start].partition("=")[0].isidentifier():
            start += 1
        if words[start:]:
            is_checked = after != "|" and all(later in ("&&", "|", "") for _, later in parts[place:])
            found.append(Step((prepared + " ".join(words[:start])).strip(), words[start:], is_checked))
    return found


def unquoted(word: str) -> str:
    return word.replace("'", "").replace('"', "").replace("\\", "")
