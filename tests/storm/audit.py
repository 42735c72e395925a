"""What must hold after `flush`, whatever happened before. Each check yields the faults that it finds."""

import json
import re
import sqlite3
import sys
from collections import Counter
from contextlib import closing

_LETTERS = "bcfhjkmpqvwxz"  # no stemmer shortens a word of these
# The real command, once for each word, without starting Python each time.
_RECALL_EACH = """
import sys
from click.testing import CliRunner
from gitmem.apps.cli.app import root
for word in sys.stdin.read().split():
    print(CliRunner().invoke(root, ["recall", "--json", word]).stdout.replace("\\n", "") or "[]")
"""


class Turns:
    """Turns with a word of their own in the prompt and in the reply."""

    def __init__(self):
        self.owners = {}

    def begin(self, chat, chance):
        word = "".join(chance.choices(_LETTERS, k=12))
        self.owners[word] = chat.id
        chat.user(f"Look into {word}")
        return word

    def add(self, chat, chance):
        word = self.begin(chat, chance)
        return chat.reply(f"Dealt with {word}")


def _exactly_once(place, texts, turns):
    """`texts` pairs each text with the session that it belongs to."""
    pattern = rf"(Look into|Dealt with) ([{_LETTERS}]{{12}})"
    found = Counter((*match, key) for key, text in texts for match in re.findall(pattern, text))
    wanted = Counter((part, *pair) for pair in turns.owners.items() for part in ("Look into", "Dealt with"))
    for part, word, key in found | wanted:
        if (times := found[part, word, key]) != wanted[part, word, key]:
            yield f"{place}: '{part} {word}' of {key} is there {times} times"


def _sessions(texts):
    for text in texts:
        key = re.search(r"(?m)^session_id: (.*)", text)
        yield key and key[1], text.partition("## Live log")[2].partition("\n## ")[0]


def turns_in_place(trees, turns):
    repo = trees[0]
    stored = (path.read_text() for path in (repo.state / "store/sessions").glob("*.md"))
    yield from _exactly_once("store", _sessions(stored), turns)
    copies = (path.read_text() for tree in trees for path in tree.sessions.rglob("[!_.]*.md"))
    yield from _exactly_once("copies", _sessions(copies), turns)
    saved = repo.git("grep", "-h", "", "refs/gitmem/local", "--", "sessions", code=None).split("<!-- gitmem ")
    yield from _exactly_once("ref", _sessions(saved), turns)
    with closing(sqlite3.connect(repo.state / "index.sqlite")) as index:
        rows = "SELECT key, request || ' ' || body FROM texts JOIN documents ON number = block >> 24"
        yield from _exactly_once("index", index.execute(rows).fetchall(), turns)
    answers = repo.run(sys.executable, "-P", "-c", _RECALL_EACH, stdin=" ".join(turns.owners)).stdout
    for (word, key), answer in zip(turns.owners.items(), answers.splitlines(), strict=True):
        if (found := [hit["session"] for hit in json.loads(answer) if word in hit["summary"]]) != [key]:
            yield f"recall: {word} of {key} is found in {found}"


def nothing_left(trees):
    repo = trees[0]
    checked = repo.run("git", "fsck", "--strict", "--no-dangling", code=None)
    if checked.returncode or checked.stdout or checked.stderr:
        yield f"fsck: {checked.stdout}{checked.stderr}"
    for folder in (repo.home, *(tree.root for tree in trees)):
        for path in folder.rglob("*"):
            held_by_flock = path.parent.name in ("gitmem", "server-v1") and path.suffix == ".lock"
            temporary = path.suffix in (".tmp", ".lock", ".sock") or path.name.startswith(("tmp_", "gitmem-"))
            if (temporary and not held_by_flock) or path.parent.name in ("queue", "stale"):
                yield f"left behind: {path.relative_to(repo.root.parent)}"


def audit(trees, turns):
    return [*nothing_left(trees), *turns_in_place(trees, turns)]
