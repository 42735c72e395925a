import pytest

from gitmem.errors import DamagedError
from gitmem.records import Document, Entry, Part
from gitmem.search.index import Filters, Index
from gitmem.search.ranking import search
from gitmem.search.relevance import relevant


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


def test_gate_in_a_small_bank(index):
    for prompt in ("how many times does the payment webhook retry?", "webhooks.py"):
        assert "five attempts" in relevant(index, prompt, "", "new", 3)[0].summary
        assert relevant(index, prompt, "", "a", 3) == []
    for prompt in ("", "ok, continue", "run the tests and commit", "restyle the payment page header"):
        assert relevant(index, prompt, "", "new", 3) == []


def test_scrub_leaves_no_bytes(index, tmp_path):
    index.remove("session", ["b"])
    assert any(b"zanzibar" in file.read_bytes() for file in tmp_path.iterdir())
    index.scrub()
    assert not any(b"anzibar" in file.read_bytes() for file in tmp_path.iterdir())


def test_garbage_is_damage(tmp_path):
    (tmp_path / "db").write_bytes(b"garbage" * 999)
    with pytest.raises(DamagedError):
        Index(tmp_path / "db")
