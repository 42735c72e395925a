"""Checks that the paths, scripts and commands which the bank names are still there."""

import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote

from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.records import SUPERSEDED
from gitmem.stores.bank.drift.claims import matches
from gitmem.stores.bank.drift.lines import BankLine, Finding
from gitmem.stores.bank.drift.project import CORE, Project, in_repository
from gitmem.stores.bank.notes import ARCHIVE

_URL = r"\b[a-z][a-z0-9+]{1,15}://\S+"
_BANK_PATH = (
    rf"(?<![\w./-])(?:\./)?(?:{re.escape(BANK)}/)?((?:notes|plans|reports|experiments)/[\w./-]+\.md)\b"
)
_LINK = (
    r"\]\(\s*(?:<([^<>]+)>|((?:[^()\s]|\([^()\s]*\))+))(?:\s+[\"'][^()]*)?\)"
    r"|^\s*\[[^\]^]+\]:\s+(\S*[./]\S*)\s*$"
)
_CODE_PATH = r"(?:\./)?(\.?\w[\w./-]*)(?:[:#]\S*)?"
_PLACEHOLDER = r"[*?{}<>$…]|\.\.\.|YYYY|NNN|XXX|(?:^|/)path/to/|\[PRIVATE\]"
_HOST = r"[\w.-]+\.(?:com|org|net|io|dev|ru)/"
_MAKEFILE = r"(?:^|/)(?:GNUmakefile|[Mm]akefile)$|\.mk$"
_TARGET = r"(\w(?:[\w:./-]*\w)?)(?![\w=]|[:./-]*[*<{$\w])"


def paths_in_code(line: BankLine) -> list[str]:
    """Return the line's code spans that are one path, without any `:line` or `::test` after it."""
    spans = (re.fullmatch(_CODE_PATH, span) for span in line.code if not line.fenced)
    return [span[1] for span in spans if span and not re.search(_PLACEHOLDER, span[1])]


def _dead_paths(project: Project, line: BankLine) -> Iterator[str]:
    excused = line.tells_of_absence
    if not (excused and line.is_open_item):
        for path in re.findall(_BANK_PATH, re.sub(_URL, " ", line.text)):
            if not (project.has(in_repository(path)) or project.has(path)):
                yield path
        for groups in re.findall(_LINK, line.prose):
            link = re.split("[#?]", "".join(groups))[0]
            places = (in_repository(unquote(link)), unquote(link))
            local = link and not re.match(rf"[A-Za-z][\w+.-]*:|[/~]|{_HOST}", link)
            if local and project.contains(places[0]) and not any(map(project.has, places)):
                yield link
    if not (excused or line.is_open_item):
        for path in paths_in_code(line):
            # Without a folder and an extension it is as likely a branch, a module or a media type.
            is_path = "/" in path and re.search(r"\.[A-Za-z]\w{0,7}$|/$", path) and not re.match(_HOST, path)
            if is_path and project.contains(path) and not project.has_anywhere(path):
                yield path


def path(project: Project) -> Iterator[Finding]:
    dead = {
        (line, posixpath.normpath(name).removeprefix(f"{BANK}/")): name
        for line in project.statements(*CORE)
        if not line.fenced
        for name in _dead_paths(project, line)
        if not re.search(_PLACEHOLDER, name)
    }
    # Build output, local settings and sessions are missing from every fresh clone.
    askable = {name for name in dead.values() if project.contains(name) and not re.match(_BANK_PATH, name)}
    ignored = askable - project.git.not_ignored(askable) if askable else set()
    for (line, in_bank), name in dead.items():
        if name not in ignored and in_bank.split("/")[0] != layout.COPIES:
            yield line.finding(f"{line.quote(name)} does not exist; correct the path or remove the mention")


def _instructions(project: Project, word: str) -> Iterator[BankLine]:
    """Yield the lines that hold `word` and say what to run today, not in the past or the future."""
    notes = (name for name in project.notes if not name.startswith(ARCHIVE))
    for line in project.statements(*CORE, "research.md", layout.LESSONS, *notes):
        if word in line.text and not (line.is_open_item or line.tells_of_absence or SUPERSEDED in line.text):
            yield line


def script_coverage(project: Project) -> Iterator[Finding]:
    for line in _instructions(project, "scripts/"):
        # Memory Bank's own mb-*.sh live with that tool.
        for script in re.findall(r"\bbash +(?:\./)?(scripts/(?!mb-)[\w./-]+\.sh)\b", line.text):
            if not re.search(_PLACEHOLDER, script) and not project.has_anywhere(script):
                yield line.finding(f"{line.quote(script)} does not exist; restore it or correct the command")


def _sources(project: Project, pattern: str) -> list[str]:
    """Return the text of every file whose path matches, or nothing if any of them is not checked out."""
    paths = [path for path in project.present if re.search(pattern, path)]
    all_here = all((project.worktree.root / path).exists() for path in paths)
    return [project.source(path) for path in paths] if all_here else []


def _npm_scripts(project: Project) -> set[str] | None:
    try:
        packages = [json.loads(text) for text in _sources(project, r"(?:^|/)package\.json$")]
        return {name for package in packages for name in package.get("scripts", ())} if packages else None
    except (ValueError, AttributeError, TypeError):
        return None


def _make_targets(project: Project) -> set[str] | None:
    """Return the make targets as glob patterns, with `*` for what make computes. None means no Makefile."""
    texts = _sources(project, _MAKEFILE)
    rules = re.findall(r"(?m)^([^\s#:=][^\n#:=]*)::?(?![:=])", "\n".join(texts))
    patterns = (re.sub(r"\$[({].*[)}]|%", "*", rule) for rule in rules)
    phony = re.findall(r"(?m)^\.PHONY *:(.*)", "\n".join(texts))
    return {name for names in (*patterns, *phony) for name in names.split() if name != "*"} if texts else None


def command(project: Project) -> Iterator[Finding]:
    npm = matches(_instructions(project, "npm run"), rf"\bnpm run +{_TARGET}")
    # In prose, "make" is nearly always the verb.
    make = [
        (line, name)
        for line in _instructions(project, "make ")
        for code in (*line.code, *re.findall(r"(?i)\brun:? +(make .*)", line.prose))
        for name in re.findall(rf"(?:^|[$;&|])\s*make +{_TARGET}", code)
    ]
    for mentions, program, home, read in (
        (npm, "npm run", "package.json", _npm_scripts),
        (make, "make", "Makefile", _make_targets),
    ):
        known = read(project) if mentions else None
        for line, name in mentions:
            if known is not None and not any(fnmatchcase(name, pattern) for pattern in known):
                yield line.finding(
                    f"no {home} defines `{program} {line.quote(name)}`; add it or correct the command"
                )
