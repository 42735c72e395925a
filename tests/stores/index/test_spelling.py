import random
import unicodedata

import pytest

from gitmem.base.records import Document, Entry, Part
from gitmem.features.inject.relevance import Asker, relevant
from gitmem.features.remember import comparing
from gitmem.stores.index.completion import completed
from gitmem.stores.index.index import Index
from gitmem.stores.index.matching import Hidden
from gitmem.stores.index.ranking import search
from gitmem.stores.index.terms import terms

FILLER = "Some other words come first. " * 8


def apart(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "db") as index:
        yield index


def put(index, **texts):
    for key, text in texts.items():
        index.put([Document(Entry(key, "session", key, 1e9, key), (Part("t1", 1e9, text),), "1")])


@pytest.mark.parametrize(
    ("query", "written", "other"),
    [
        ("किताब", "किताब", "कुत्ते की फोटो अब बदलो"),
        ("काम", "काम", "कम कीमत"),
        ("जरूरत", "ज़रूरत", "जोर रात"),
        ("புத்தகம்", "புத்தகம்", "பத்து கம்பி"),
        ("หนังสือ", "แก้หน้าหนังสือให้ด้วย", "เปลี่ยนรูปสุนัข"),
        ("ข้าว", "เพิ่มเมนูข้าวผัด", "เปิดเมนู"),
        ("ปู", "เพิ่มเมนูปูผัด", "ปีนี้ปิด"),
        ("ປຶ້ມ", "ແກ້ໜ້າປຶ້ມໃຫ້ແດ່", "ປ່ຽນຮູບໝາ"),
        ("الطلبات", "الطَّلَبَات", "أصلح صفحة الدفع"),
        ("الطَّلَبَات", "الطلبـــات", "بَاب"),
        ("שלום", "שָׁלוֹם", "לֶחֶם"),
        ("کتاب", "کتاب\u200cها", "صفحه"),
        ("замок", "за\u0301мок", "мок"),
        ("résumé", apart("résumé"), "re sume"),
        (apart("tiếng"), "tiếng", "tie ng"),
        ("한국어", apart("한국어"), "영문"),
        ("warning", "⚠️warning", "⚠️"),
        ("hyphenation", "hyphen\u00adation", "ation"),
    ],
)
def test_a_word_with_marks_is_found_whole_and_shown(index, query, written, other):
    put(index, wanted=f"{FILLER}{written} {FILLER}", other=other)
    [hit] = search(index, query, "", 5, width=60)
    assert hit.entry.key == "wanted"
    assert written.replace("\u200c", " ").replace("\xad", "")[-5:] in hit.summary


def test_how_accents_were_typed_changes_no_term():
    chance = random.Random(5)
    for _ in range(300):
        text = "".join(chance.choices("aZ_ .éệйİがก้ำक़ि्ோأَשׁ한\u0301\u200c\u200d\ufe0f", k=chance.randrange(12)))
        assert terms(text) == terms(apart(text)), ascii(text)
        assert all(term and " " not in term for term in terms(text)), ascii(text)


def test_one_shared_word_is_no_reason_to_inject_for_having_vowel_signs(index):
    put(index, book="किताब का पेज ठीक करो और सूची बदलो")
    assert relevant(index, "किताब", Asker("", Hidden("new")), 3) == []
    assert relevant(index, "किताब सूची पेज", Asker("", Hidden("new")), 3)


def test_a_half_typed_word_is_completed(index):
    put(index, book="किताब")
    assert completed(index, "किता") == "किता किताब"


def test_a_fact_is_pinned_once_however_its_accents_were_typed(repo):
    assert repo.mem("remember", "--yes", "Say café") == repo.mem("remember", "--yes", apart("Say café"))


def test_facts_are_compared_by_whole_words():
    assert not comparing.repeat("Always say काम", "Always say कीमा")
    assert comparing.repeat("Always say الطَّلَبَات", "Always say الطلبات")
    assert comparing.contradict("Never use किताब", "Use किताब for the title")


@pytest.mark.parametrize(
    ("text", "tombstone"),
    [
        ("Always use किताब", "1cad1794 43a89f9c 4d7317ae"),
        ("Never say สีฟ้า", "1a0fa3d7 4cbc67f4 5fd0ffa2 e17e8c01"),
    ],
)
def test_a_tombstone_of_the_first_release_still_holds(text, tombstone):
    assert comparing.resembles(text, tombstone)
    assert not comparing.resembles("Always use फोटो", tombstone)
