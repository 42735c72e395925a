import random
from datetime import datetime, timedelta

import pytest

from gitmem.base.errors import BusyError, DamagedError
from gitmem.base.records import Document, Entry, Part
from gitmem.features.inject.relevance import Asker, relevant
from gitmem.stores.index.database import VERSION
from gitmem.stores.index.index import Filters, Index
from gitmem.stores.index.matching import RANKED_BLOCKS, Hidden
from gitmem.stores.index.ranking import search


def session(key, request, body, **more):
    return Document(Entry(key, "session", key, 1e9, key), (Part("t1", 1e9, request, body, **more),), "1")


@pytest.fixture
def index(tmp_path):
    reply = "Added five attempts with exponential backoff in webhooks.py"
    with Index(tmp_path / "db") as index:
        index.put([session("a", "Add retries to the payment webhook", reply, edited=("src/webhooks.py",))])
        index.put([session("b", "修复用户身份验证gen-itgc后", "parseHeader café ошибками zanzibar")])
        yield index


@pytest.mark.parametrize("query", ["用户", "itgc", "header", "cafe", "ошибка", "zanzibra", '"NOT a:b cafe'])
def test_finds(index, query):
    assert search(index, query, "", 5)[0].id == "b:t1"


def test_file_filter(index):
    assert [entry.id for entry in index.latest("", 5, Filters(file="src"))] == ["a"]
    assert search(index, "retry", "", 5, Filters(file="hooks.py")) == []


def test_scrub_leaves_no_bytes(index, tmp_path):
    index.remove("session", ["b"])
    assert any(b"zanzibar" in file.read_bytes() for file in tmp_path.iterdir())
    index.scrub()
    assert not any(b"anzibar" in file.read_bytes() for file in tmp_path.iterdir())


def test_garbage_is_damage(tmp_path):
    (tmp_path / "db").write_bytes(b"garbage" * 999)
    with pytest.raises(DamagedError):
        Index(tmp_path / "db")


def keys(hits):
    return [hit.entry.key for hit in hits]


def test_a_writer_blocks_other_writers_but_no_reader(index):
    index.db.execute("BEGIN IMMEDIATE")
    index.db.execute("DELETE FROM search")
    with Index(index.path, wait=0) as reader:
        assert keys(search(reader, "webhook", "", 5)) == ["a"]
    with pytest.raises(BusyError, match="try again"), Index(index.path, wait=0) as writer:
        writer.set("name", "value")


def test_an_index_of_another_version_starts_empty(tmp_path):
    with Index(tmp_path / "db") as index:
        index.put([session("a", "walrus", "")])
        index.db.execute(f"PRAGMA user_version = {VERSION + 1}")
    with Index(tmp_path / "db") as index:
        assert index.stamps("session") == {}
        index.put([session("b", "walrus", "")])
        assert keys(search(index, "walrus", "", 5)) == ["b"]


def test_putting_again_rewrites_only_what_changed(index):
    parts = tuple(Part(f"t{n}", 1e9, f"topic{n}", "filler " * 500) for n in range(100))
    long = session("long", "", "")._replace(parts=parts)

    def changes(parts):
        before = index.db.total_changes
        index.put([long._replace(parts=parts)])
        return index.db.total_changes - before

    first = changes(parts)
    assert changes((*parts, Part("last", 1e9, "walrus"))) < first / 5
    assert search(index, "walrus", "", 5)[0].id == "long:last"
    changes(parts[:1])
    assert search(index, "walrus topic99", "", 5) == []
    assert search(index, "topic0", "", 5)[0].id == "long:t0"
    changes(())
    assert "long" not in index.stamps("session")


def test_a_failed_put_leaves_nothing(index):
    def documents():
        yield session("c", "walrus", "")
        raise OSError

    with pytest.raises(OSError):
        index.put(documents())
    assert search(index, "walrus", "", 5) == []


@pytest.mark.parametrize(
    ("prefix", "found"), [("ab", {"ab1", "ab12"}), ("ab1", {"ab1"}), ("AB12", {"ab12"}), ("a%", set())]
)
def test_resolve(index, prefix, found):
    index.put([session("ab1", "x", ""), session("ab12", "x", "")])
    assert {entry.id for entry in index.resolve(prefix, "")} == found


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        (Filters(since=2e9), ["c:new"]),
        (Filters(branch="topic"), ["c:old"]),
        (Filters(file="./lib/tusk.py"), ["c:old"]),
        (Filters(file="tusk.py"), ["c:old"]),
        (Filters(since=2e9, branch="topic"), []),
    ],
)
def test_one_part_must_meet_every_filter(index, filters, found):
    parts = (Part("old", 1e9, "walrus", read=("lib/tusk.py",), branch="topic"), Part("new", 2e9, "walrus"))
    index.put([session("c", "", "")._replace(parts=parts)])
    assert [hit.id for hit in search(index, "walrus", "", 5, filters)] == found
    assert len(index.latest("", 5, filters)) == len(found)


def test_a_note_is_seen_only_in_its_worktree(index):
    entry = Entry("n", "note", "n.md", 1e9, "n.md", worktree="here")
    index.put([Document(entry, (Part("", 1e9, "Walrus tusks", "They grow all their lives."),), "1")])
    for worktree, seen in (("here", 1), ("there", 0), ("", 0)):
        assert len(search(index, "walrus", worktree, 5)) == seen
        assert len(relevant(index, "walrus tusks", Asker(worktree, Hidden("new")), 3)) == seen
        assert len(index.resolve("n", worktree)) == seen
        assert len(index.latest(worktree, 5, kind="note")) == seen


def test_common_words_still_fill_the_list_in_a_large_bank(index):
    index.put(session(f"s{n}", "walrus", "") for n in range(RANKED_BLOCKS))
    index.put(session(f"t{n}", "seal", "", branch="topic") for n in range(RANKED_BLOCKS + 1))
    index.put(session(f"u{n}", "otter", "") for n in range(RANKED_BLOCKS))
    index.put([session("both", "walrus seal", "")])
    assert keys(search(index, "seal walrus", "", 1)) == ["both"]
    assert len(search(index, "seal walrus", "", 5, Filters(branch="topic"))) == 5


@pytest.mark.parametrize(("phrase", "days"), [("today", 0), ("yesterday", 1), ("3 weeks ago", 21)])
def test_relative_dates(index, phrase, days):
    noon = datetime.now().replace(hour=12)
    for back in (0, 1, 21, 90):
        part = Part("t1", (noon - timedelta(back)).timestamp(), "walrus")
        index.put([session(str(back), "", "")._replace(parts=(part,))])
    assert keys(search(index, f"walrus {phrase}", "", 5))[0] == str(days)


@pytest.mark.parametrize("typo", ["wehbook", "webook", "webhoook", "webhoak"])
def test_one_slip_is_mended(index, typo):
    assert keys(search(index, typo, "", 5)) == ["a"]


def test_cyrillic_case_and_endings(index):
    index.put([session("c", "Почини миграцию базы", "Миграция падала из-за блокировки таблицы.")])
    assert keys(search(index, "МИГРАЦИИ", "", 5)) == ["c"]
    assert keys(relevant(index, "почему падала миграция базы?", Asker("", Hidden("new")), 3)) == ["c"]


def test_a_question_beside_a_megabyte_of_paste_is_read(index):
    paste = "[error] ... " * 90_000
    for query in (f"payment webhook retries {paste}", f"{paste} payment webhook retries"):
        assert keys(search(index, query, "", 5)) == ["a"]
        assert keys(relevant(index, query, Asker("", Hidden("new")), 3)) == ["a"]


def test_no_text_raises(index):
    chance = random.Random(13)
    pieces = [
        *"\"'*^:(){}+-~#=/\\._%\0\n\f\x1b\ud800\u0301²İßﷺ٣用я😀ﾞ",
        *[
            "NOT",
            "AND",
            "NEAR",
            "src/a.py",
            "C++",
            "webhook",
            "payment",
            "may",
            "2024-13",
            "days ago",
            "last week",
            "9",
        ],
        *[" "] * 15,
    ]

    def text():
        return "".join(chance.choices(pieces, k=chance.randrange(12)))

    for n in range(500):
        query = text()
        index.put([session(f"s{n % 20}", query, text(), edited=(text(),), commands=(text(),))])
        hits = search(index, query, "", 5, width=60) + relevant(
            index, query, Asker("", Hidden(text())), 3, width=60
        )
        hits += search(index, text(), text(), 5, Filters(file=text()), width=60)
        assert all(len(hit.summary) <= 60 and hit.summary.isprintable() for hit in hits), repr(query)
        index.resolve(query, "")
