"""The messages that a chat gave to its commits. They outlast a squash, and need no link."""

import re
from sqlite3 import Connection

from gitmem.stores.index.database import BLOCK_BITS

COMMITS_WITH_MESSAGE = r"""\bgit (?:-C \S{1,300} )?commit\b[^"']{0,300} -[a-z]{0,4}m ?"""
_MESSAGE = (
    COMMITS_WITH_MESSAGE
    + r"""(?:"\$\(cat <<-?\s?\S+ (.+?)(?: EOF \)|`$|…)|(["'])((?:\\.|[^\\])+?)(?:\2|…))"""
)
# A later step, such as a push, may fail after git has printed its commit.
_COMMITTED = r"(.*) → (?:ok(?!, but).*|exit \d+ \(commit .*)"
_CREDITS = r"(?i) (?:co-authored-by:|signed-off-by:|🤖).*"
# A session lists a command on one line. So the body is taken to start with a bullet or a capitalised word.
_BODY = (
    r" (?:- |Co-Authored|Signed-off-by|🤖|(?:An?|The|This|When|On|In|If|[A-Z][a-z]+s (?:an?|the)) )"
    r"|(?<= )(?!(?:for|to|of|in|the) )[^A-Z ]\S*( )[A-Z][a-z]+,? (?![A-Z])"
)
_FEWEST_WORDS, _LONGEST = 3, 110


def message_in(line: str) -> str:
    """Return the message of the commit that a listed command made, or "" if none or too little is there."""
    ran = re.fullmatch(_COMMITTED, line)
    if not (ran and (found := re.search(_MESSAGE, ran[1]))):
        return ""
    message = found[1] or found[3].replace('\\"', '"')
    body = re.compile(_BODY).search(message, len(" ".join(message.split()[:_FEWEST_WORDS])))
    subject = message[: max(body.start(), body.start(1))] if body else message
    is_cut = not body and found[0].endswith("…")
    if is_cut or len(subject) > _LONGEST:
        return ""
    rest, credits = re.subn(_CREDITS, "", message[len(subject) :])
    if found[0].endswith("…") and not credits:
        rest = rest[: max(rest.rfind(". ") + 1, rest.rfind(" - "), 0)]  # its whole sentences and items
    return f"{subject}\n\n{rest.strip()}".strip()


def is_searched(db: Connection, key: str, message: str) -> bool:
    """Tell whether a linked commit's message is indexed with a session, which shows that it may be quoted."""
    select = f"""SELECT 1 FROM documents JOIN texts
                 ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
                 WHERE key = ? AND body = ?"""
    return bool(db.execute(select, (key, message)).fetchone())


def commit_messages(db: Connection, key: str) -> dict[str, list[str]]:
    """Return the messages of the commits that a session's commands made, by the anchors of their turns."""
    select = f"""SELECT anchor, commands FROM documents JOIN parts
                 ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS}
                 JOIN texts USING (block, place) WHERE key = ? AND instr(commands, 'commit')"""
    return {
        anchor: list(filter(None, map(message_in, commands.splitlines())))
        for anchor, commands in db.execute(select, (key,))
        if re.search(r"\bgit (?:-C \S+ )?commit\b.* → ok", commands)
    }
