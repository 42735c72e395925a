"""Each parser with what must hold for any input. scripts/fuzz.py drives them with atheris."""

import json
import tempfile
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from gitmem.adapters.clients.table import open_transcript
from gitmem.base.errors import GitmemError
from gitmem.base.records import Document, Entry, Part
from gitmem.base.redact import redact
from gitmem.base.text import printable
from gitmem.base.workspace import Worktree
from gitmem.features.capture.cleaning import Cleaner, RepositoryPaths
from gitmem.features.capture.turn_builder import TurnBuilder, open_turn
from gitmem.features.inject.relevance import Asker, relevant
from gitmem.features.pipeline.workflows import Workflows
from gitmem.stores.curated.facts import PINNED, Fact
from gitmem.stores.curated.memory_file import MemoryFile
from gitmem.stores.curated.requests import asks_for_a_change
from gitmem.stores.curated.rules import correction, standing_rules
from gitmem.stores.curated.statements import lasting_sentences
from gitmem.stores.index.dates import parse_since
from gitmem.stores.index.index import Index
from gitmem.stores.index.matching import Hidden
from gitmem.stores.index.ranking import search
from gitmem.stores.sessions.documents import document
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session, new_entry
from gitmem.stores.sessions.turns import Turn

TURN = '- 09:14 — User: "Retry" · tools: Edit · files: a.py +2 more · err(1) · +1/-2\n'
ODD_VALUES = (
    None, True, -1, 1e308, 10**30, "", "\ud83d", "a\0b", "9999-99-99", "0001-01-01T00:00:00Z", f"x\n{TURN}", "<private>",
    "@@ -1 +1 @@", [], [None], [[]], [{}], ["a"], {}, {"type": "text"}, [{"type": "text", "text": 1}],
)  # fmt: skip
# Samples to start from, which also give the fuzzer its words.
SEEDS = {
    "transcript": [
        '{"type": "user", "uuid": "a", "timestamp": "2026-01-02T09:14:03Z", "message": {"content": "Retry <hook_context> it"}}\n',
        *(f"{number} a recording with several odd values in it" for number in range(10)),
    ],
    "session": [
        "---\nsession_id: a\nstarted: 2026-01-02T09:14Z\nlast_turn: x\nlast_turn_events: 1\ncontinues_after: 1\n---\n"
        f"## Live log\n{TURN}  - turn: 1 · 2026-01-02T09:14:03Z · main\n  - edited: a.py\n  - reply: <private>b</private>\n"
        "## Summary\n### What changed\n- [SUPERSEDED: 2026-01-01 -> x]\n## Note: t\n"
    ],
    "memory": ["## Pinned\n- a\n  b\n```\nc\n```\n## Learned\n1. <private>d</private> <!-- session s:1 2026-01-02T09:14:03Z said 1-0000abcd replaces mem.x -->\r\n"],
    "pipeline": [
        "version: 1\nworkflow: {default: a, aliases: {b: a}}\nreview: {enabled: true}\nworkflows:\n  a: &x\n"
        "    steps: [implement, verify, fix, done]\n    loop: {max_cycles: 2, returns_to: verify}\n  c: {<<: *x, consolidate: !!bool no}\n"
    ],
    "query": ['retry "web-hook" src/a.py 3 days ago 2nd of May 2026 last week 用户 C++ NOT a:b 2026-01-02 7d', "Always use pnpm. Remember: x\n```"],
    "redact": ["the key is a1B2c3D4e5F6g7H8i9 login a / Tr0ub4dor echo a | sudo -S https://h/hook/a\n|a|password|\n|b|c1|\n", 'password="a1b2c3d4" --token x Bearer y x://u:p@h curl -u a:b sk-' + "a1" * 12 + " -----BEGIN RSA PRIVATE" + " KEY-----\nAAAA"],
}  # fmt: skip


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="gitmem-fuzz-")


def _file(name, data):
    path = Path(_scratch().name).resolve() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


@cache
def _index():
    index = Index(_file("index.sqlite", b""))
    part = Part("1", 1e9, "Retry the webhook", "It makes five attempts. 用户身份", edited=("src/a.py",))
    index.put([Document(Entry("a", "session", "a", 1e9, "a.md"), (part,), "")])
    return index


def slots(node):
    """Every place in a JSON value that holds another."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


@cache
def _recordings():
    paths = sorted(Path(__file__).parent.glob("recorded/*/tools-*/transcripts/**/*.jsonl"))
    return [[line for line in path.read_text().splitlines() if '"api-request' not in line] for path in paths]


def _spoiled(data):
    """A recording with odd values in it, three bytes choosing each: most changed bytes only break the JSON."""
    records = [json.loads(line) for line in _recordings()[data[0] % len(_recordings())]]
    places = list(slots(records))
    for at in range(1, len(data) - 2, 3):
        holder, key = places[int.from_bytes(data[at : at + 2]) % len(places)]
        holder[key] = ODD_VALUES[data[at + 2] % len(ODD_VALUES)]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def transcript(data):
    path = _file("transcript.jsonl", data if data[:1] in (b"", b"{") else _spoiled(data))
    record_every_turn(open_transcript(path))


def record_every_turn(reader):
    """Return how many turns there are."""
    reader.chats()
    stretches = list(reader.turns())
    for stretch in stretches:
        if stretch.request:
            clean = Cleaner(redacts=True)
            folder = TurnBuilder(
                open_turn(stretch.request, 1, stretch.request.when or 1, "main", clean),
                new_entry(1),
                clean,
                RepositoryPaths([]),
            )
            folder.add_events(stretch.events)
            assert len(SessionText({}, folder.turn.render()).turns) == 1
            folder.turn.render().encode()
    return len(stretches) - 1


def session(data):
    text = SessionText.parse(printable(data.decode(errors="replace")))
    stored = Session.new("a", "claude", "", ".", imported=True)
    stored.take_edit(text)
    again = Session.decode("a", stored.encode())
    parts = document(again, "").parts
    assert len({part.anchor for part in parts}) == len(parts)
    _index().put([document(again, "")])
    for block in again.text.turns:
        Turn.parse(block).render()
    again.copy_text()


def memory(data):
    file = MemoryFile("global", _file("MEMORY.md", data).parent)
    if not file.problems:
        file.rewrite(adding=[Fact("global", PINNED, "a new fact")])
        after = MemoryFile("global", file.path.parent)
        assert sorted(f.text for f in after.facts) == sorted([*(f.text for f in file.facts), "a new fact"])
        assert not after.problems


def pipeline(data):
    root = _file(".memory-bank/pipeline.yaml", data).parents[1]
    with suppress(GitmemError):
        assert Workflows(Worktree(".", root, root)).choose(None).steps


def query(data):
    text = data.decode(errors="surrogateescape")
    assert all(len(hit.summary) <= 60 for hit in search(_index(), text, "", 3, width=60))
    relevant(_index(), text, Asker("", Hidden()), 3)
    [correction(sentence) for sentence in lasting_sentences(text)]
    standing_rules(text)
    asks_for_a_change(text)
    with suppress(GitmemError):
        parse_since(text, datetime.now())


def redaction(data):
    text, secret = data.decode(errors="replace"), "ghp_" + "a1B2" * 9
    once = redact(f"{text}\n{secret}\n")
    assert secret not in once and redact(once) == once


TARGETS = {
    "transcript": transcript,
    "session": session,
    "memory": memory,
    "pipeline": pipeline,
    "query": query,
    "redact": redaction,
}
