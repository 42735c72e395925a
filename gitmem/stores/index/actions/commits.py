"""The subjects that a chat gave to its commits. They outlast a squash, and need no link."""

import re
from sqlite3 import Connection

from gitmem.stores.index.database import BLOCK_BITS

_MESSAGE = (
    r"""\bgit (?:-C \S+ )?commit\b[^"']* -a?m """
    r"""(?:"\$\(cat <<-?\s?\S+ (.+?)(?: EOF\b|`$|…)|(["'])(.+?)(?:\2|…))"""
)
# A session lists a command on one line. So the body is taken to start with a bullet or a capitalised word.
_BODY = r"(?<=[\w)]) (?:- |Co-Authored|[A-Z][a-z]+,? (?![A-Z])|A [a-z])"
_SHORTEST, _LONGEST = 20, 110


def _subject_in(line: str) -> str:
    command, _, outcome = line.rpartition(" → ok")
    if not (command and (found := re.search(_MESSAGE, command))) or outcome.startswith(", but"):
        return ""
    message = found[1] or found[3]
    body = re.compile(_BODY).search(message, _SHORTEST)
    subject = message[: body.start()] if body else message
    is_cut = not body and found[0].endswith("…")
    return "" if is_cut or len(subject) > _LONGEST else subject


def commit_subjects(db: Connection, key: str) -> dict[str, list[str]]:
    """Return the subjects of the commits that a session's commands made, by the anchors of their turns."""
    select = f"""SELECT anchor, commands FROM documents JOIN parts
                 ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
                 JOIN texts USING (block, place) WHERE key = ? AND instr(commands, 'commit')"""
    return {
        anchor: list(filter(None, map(_subject_in, commands.splitlines())))
        for anchor, commands in db.execute(select, (key,))
    }
