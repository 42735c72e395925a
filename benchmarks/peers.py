"""What gitmem is measured against. Each ranks session ids for each question."""

import json
import re
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from data import session_id

_MEMSEARCH = """
import asyncio, json, pathlib, sys
from memsearch import MemSearch

async def main():
    memory = MemSearch(["sessions"], embedding_provider="local", milvus_uri="milvus.db")
    await memory.index()
    found = [await memory.search(question, top_k=30) for question in json.load(sys.stdin)]
    ranked = [[pathlib.Path(hit["source"]).stem for hit in hits] for hits in found]
    pathlib.Path("ranked.json").write_text(json.dumps(ranked))

asyncio.run(main())
"""


def markdown(session):
    turns = (
        f"## Turn {number}\n\n{turn['prompt']}\n\n{turn['reply']}\n\n{' '.join(turn['files'])}\n\n"
        for number, turn in enumerate(session["turns"], 1)
    )
    return f"# {session['date']}\n\n{''.join(turns)}"


def bm25(sessions, questions):
    """FTS5 as it comes: a row for each session, Porter stems, any of the question's words."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE sessions USING fts5(id UNINDEXED, text, tokenize=porter)")
    db.executemany(
        "INSERT INTO sessions VALUES (?, ?)", ((session_id(s["id"]), markdown(s)) for s in sessions)
    )
    select = "SELECT id FROM sessions(?) ORDER BY rank LIMIT 10"
    queries = (" OR ".join(f'"{word}"' for word in re.findall(r"\w+", question)) for question in questions)
    return [[row[0] for row in db.execute(select, (query,))] for query in queries]


def memsearch(python, environment, sessions, questions):
    """`python` is that of an environment with memsearch[local], whose model is all-MiniLM-L6-v2."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sessions").mkdir()
        for session in sessions:
            Path(folder, "sessions", f"{session_id(session['id'])}.md").write_text(markdown(session))
        asked, env = json.dumps(questions).encode(), environment | {"HOME": folder}
        subprocess.run([python, "-c", _MEMSEARCH], input=asked, cwd=folder, env=env, check=True, stdout=2)
        return json.loads(Path(folder, "ranked.json").read_text())
