"""Loading a data set into a scratch repository, as Claude Code transcripts."""

import json
import sys
import tempfile
import uuid
from contextlib import contextmanager
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import Repo


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def session_id(name):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


def copy_name(name, copy):
    return f"{name}/{copy}" if copy else name


def repeated(sessions, size):
    """The sessions, copied under new names until there are `size`."""
    for place, session in enumerate(islice(cycle(sessions), size)):
        yield session | {"id": copy_name(session["id"], place // len(sessions))}


def chat_for(repo, session):
    """A session that has only a day begins at nine."""
    date = session["date"] if "T" in session["date"] else f"{session['date']}T09:00:00Z"
    start = datetime.fromisoformat(date).timestamp()
    return repo.chat(session_id(session["id"]), when=start, branch=session.get("branch") or "main")


def add_turn(chat, turn):
    chat.user(turn["prompt"])
    for name in turn["files"]:
        chat.call("Edit", file_path=str(chat.repo.root / name)).result()
    if turn["reply"]:
        chat.reply(turn["reply"])
    chat.when += 60
    return chat


def write_transcripts(repo, sessions):
    for session in sessions:
        chat = chat_for(repo, session)
        for turn in session["turns"]:
            add_turn(chat, turn)
    return repo.home / "transcripts"


@contextmanager
def scratch_repository():
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-") as folder:
        repo = Repo.create(Path(folder).resolve())
        repo.mem("init", "--no-import")
        repo.commit(message="Add the bank")
        try:
            yield repo
        finally:
            repo.mem("flush")


@contextmanager
def bank_of(sessions):
    with scratch_repository() as repo:
        repo.mem("import", write_transcripts(repo, sessions))
        yield repo
