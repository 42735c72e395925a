"""The counts and subjects that the index keeps as it changes are those of its text."""

import json
import random

from gitmem.base.records import Document, Entry, Part
from gitmem.stores.index.index import Index

WORDS = ["parseHeader", "webhook", "retries", "the", "naïve", "数据库", "किताब", "42", "a_b", "src/app.py"]


def test_counts_and_key_terms_follow_every_change(tmp_path):
    chance = random.Random(4)

    def text():
        return " ".join(chance.choices(WORDS, k=chance.choice([1, 5, 1500])))

    with Index(tmp_path / "db") as index:
        db = index.db
        db.execute("CREATE VIRTUAL TABLE temp.recount USING fts5vocab(main, search, row)")
        for _ in range(40):
            key = f"s{chance.randrange(5)}"
            parts = tuple(
                Part(str(n), 1e9, text(), text(), edited=("a/b.py",)) for n in range(chance.randrange(4))
            )
            index.put([Document(Entry(key, "session", key, 1e9, key), parts, "")])
            assert set(db.execute("SELECT * FROM vocabulary")) == set(db.execute("SELECT * FROM recount"))
            subjects = db.execute("SELECT block, counts FROM subjects").fetchall()
            listed = {(term, block) for block, counts in subjects for term in json.loads(counts)}
            assert set(db.execute("SELECT term, block FROM key_terms")) == listed
            assert {(block,) for block, _ in subjects} == set(db.execute("SELECT id FROM blocks"))
