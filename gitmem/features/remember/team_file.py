"""`remember --team`: writing a fact to the repository's AGENTS.md or CLAUDE.md, where review shares it."""

import fcntl
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from stat import S_IMODE

from gitmem.adapters.clients.instruction_files import instructions_of, read
from gitmem.adapters.clients.table import CLIENTS
from gitmem.adapters.git.command import Git
from gitmem.base import files
from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.markdown import prose_lines
from gitmem.base.private import has_tag
from gitmem.base.sanitize import sanitize
from gitmem.base.text import one_line, printable
from gitmem.base.workspace import Location, Workspace
from gitmem.features.remember import comparing, curation
from gitmem.stores.curated.restating import Document, sentences_of
from gitmem.stores.curated.scopes import GLOBAL

AGENTS = "AGENTS.md"
HEADING = "Team notes"
_OWN_FILES = {"claude": ("CLAUDE.md", ".claude/CLAUDE.md"), "gemini": ("GEMINI.md",)}
_POINTER_CHARS = 300  # a file this short that names another only sends its reader there
_ITEM = r"([-*+]) "


def _as_team_entry(text: str) -> str:
    """Return the text as it will be written. Others will read it, so nothing is quietly blanked out."""
    if has_tag(printable(text)):
        raise UsageError("the text has a <private> part, and the file is shared; leave that part out")
    if any(sanitize(form) != printable(form) for form in (text, one_line(text))):
        raise UsageError(
            "the text seems to hold a secret, and the file is shared; say where it is kept instead"
        )
    # To a client, a bare @word is a file to import.
    return re.sub(r"(`[^`]*`)|(?<!\S)(@\S*[\w/])", lambda at: at[1] or f"`{at[2]}`", curation.as_entry(text))


def _is_ignored(workspace: Workspace, name: str) -> bool:
    return bool(Git(workspace.worktree).run("check-ignore", "--", name, check=False))


def _name_in_use(workspace: Workspace) -> str:
    agents = workspace.root / AGENTS
    for name in _OWN_FILES["claude"]:
        if os.path.lexists(workspace.root / name) and not _is_ignored(workspace, name):
            text = read(agents).text
            points_there = len(text) < _POINTER_CHARS and name in text and HEADING not in text
            is_unused = not os.path.lexists(agents) or _is_ignored(workspace, AGENTS)
            return name if points_there or is_unused else AGENTS
    return AGENTS


def _team_file(workspace: Workspace) -> str:
    """Return the file to write, from the worktree's root and with symlinks followed."""
    name = _name_in_use(workspace)
    path = Path(os.path.realpath(workspace.root / name))
    inside = path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else None
    if not inside or ".git" in (part.lower() for part in inside.parts):
        raise GitmemError(f"{name} is a link that leads out of the work tree, to {path}; edit that yourself")
    if path.suffix.lower() not in (".md", ".mdc", ".markdown") and not path.name.endswith("rules"):
        raise GitmemError(f"{name} is a link to {inside}, which is no Markdown file; edit that yourself")
    if os.path.lexists(path) and not path.is_file():
        raise GitmemError(f"{inside} is not a file; move it away, and try again")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise GitmemError(f"{inside} cannot be written; check its folder and its permissions")
    if _is_ignored(workspace, str(inside)):
        raise GitmemError(f"git ignores {inside}, so no teammate would get it; `git add -f {inside}` first")
    return str(inside)


def _text_of(path: Path) -> str:
    """Return a file's text with its line ends and byte order mark. Raise EncodingError unless it is UTF-8."""
    content = path.read_bytes() if path.exists() else b""
    files.decode(content, path)
    return content.decode()


def _line_saying(workspace: Workspace, name: str, entry: str) -> int:
    """Return the number of the line where the file already says the entry, or 0."""
    document = Document(_text_of(workspace.root / name).removeprefix("\ufeff"))
    own = (block for block in document.blocks if block.above[-1:] == (HEADING,))
    return document.line_of(entry) or next((block.line for block in own if block.text == entry), 0)


def _with_entry(text: str, entry: str) -> tuple[str, int]:
    """Return the text with the entry as the last item under HEADING, and the number of its line."""
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    endings = re.findall(r"\r\n|\r|\n", text)
    ending = max(("\n", "\r\n", "\r"), key=endings.count)
    prose = prose_lines(text)[: len(lines)]
    headings = [place for place, line in enumerate(prose) if re.match(r"#{1,6} ", line)]
    own = next((place for place in headings if prose[place].strip("# ").lower() == HEADING.lower()), None)
    end = len(lines) if own is None else next((place for place in headings if place > own), len(lines))
    items = [place for place in range(own or 0, end) if re.match(_ITEM, prose[place])]
    added = [f"{prose[items[-1]][0] if items else '-'} {entry}"]
    if own is not None and items:  # what follows the list, such as a footer, stays after it
        later = range(items[-1] + 1, end)
        end = next((place for place in later if lines[place].strip() and not lines[place][0].isspace()), end)
    while end and not lines[end - 1].strip():
        end -= 1
    if own is None:
        added = [f"## {HEADING}", "", *added]
    if end and (own is None or not items):
        added = ["", *added]
    before, after = "".join(lines[:end]), "".join(lines[end:])
    if before and not before.endswith(("\r", "\n")):  # the file has no last line end, and gets none
        return before + ending + ending.join(added), end + len(added)
    return before + ending.join(added) + ending + after, end + len(added)


def _write(workspace: Workspace, name: str, entry: str) -> int:
    """Add the entry unless the file says it, and return the number of its line."""
    path, folder = workspace.root / name, os.open(workspace.root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # a lock file would be litter in a clone without gitmem
        if line := _line_saying(workspace, name, entry):
            return line
        whole = _text_of(path)
        mark = "\ufeff" if whole.startswith("\ufeff") else ""
        text, line = _with_entry(whole.removeprefix(mark), entry)
        if not prose_lines(text)[line - 1]:
            raise GitmemError(f"{name} ends inside a code block or a comment; close that, and try again")
        mode = S_IMODE(path.stat().st_mode) if path.exists() else None
        files.write_atomic(path, mark + text, 0o666)
        if mode is not None:
            path.chmod(mode)
        return line
    finally:
        os.close(folder)


def _caveats(workspace: Workspace, name: str, entry: str) -> Iterator[str]:
    """Yield what may keep the written entry from having its effect."""
    path = workspace.root / name
    for block in Document(read(path).text).blocks:
        if block.text != entry and any(
            comparing.contradict(entry, each) for each in sentences_of(block.text)
        ):
            yield f"{name}:{block.line} may say the opposite"
    for client, title in CLIENTS.items():
        own = [each for each in _OWN_FILES.get(client, (AGENTS,)) if (workspace.root / each).is_file()]
        loaded = instructions_of(client, workspace.root).at_start() if own else []
        texts = [file.text for file in loaded if file.path.samefile(path)]
        if own and not texts and client in _OWN_FILES:
            link = os.path.relpath(path, (workspace.root / own[0]).parent)
            yield f"{title} does not read {name} here; add the line `@{link}` to {own[0]}"
        elif texts and entry not in texts[0] and not Document(texts[0]).line_of(entry):
            yield f"{title} reads only the start of {name}, which is too long; move the line up"


def remember(location: Location, scope: str, text: str, confirm: Callable[[str], None]) -> list[str]:
    """Write a fact once `confirm` has accepted the question, and return what to tell the user."""
    workspace = location.require_workspace()
    workspace.settings.require_writing()
    if scope == GLOBAL:
        raise UsageError("a fact for the team goes into this repository, so it cannot be global")
    entry, name = _as_team_entry(text), _team_file(workspace)
    if line := _line_saying(workspace, name, entry):
        return [f"{name}:{line} already says that; nothing changed"]
    confirm(f'Add "{entry}" to {name}?')
    line = _write(workspace, name, entry)
    return [f"Added to {name}:{line}: {entry}", "Commit it to share it", *_caveats(workspace, name, entry)]
