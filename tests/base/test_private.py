import random

import pytest

from gitmem.base.private import hide_private, private_spans


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("a < b, in private", "a < b, in private"),
        ("a <private>b</private> c", "a [PRIVATE] c"),
        ("a <PRIVATE>b\nc</Private>\nd", "a [PRIVATE]\nd"),
        ("<private>a<private>b</private>c</private>d", "[PRIVATE]d"),
        ("<private>a</private><private>b</private>", "[PRIVATE][PRIVATE]"),
        ("a <private>b\nc", "a [PRIVATE]"),
        ("a <private>b<private>c</private>d", "a [PRIVATE]"),
        ("a </private> b <private>c</private> d</private>", "a </private> b [PRIVATE] d</private>"),
        ("<privateer>a</privateer>", "<privateer>a</privateer>"),
    ],
)
def test_hides_blocks(text, expected):
    assert hide_private(text) == expected


def test_spans_are_offsets_into_the_text_as_given():
    assert private_spans("İİ<private>a</private>b<private>c") == [(2, 22), (23, 33)]


def test_marker_is_literal():
    assert hide_private("a<private>b</private>c", r"\1") == r"a\1c"


def test_generated_documents_keep_exactly_their_public_text():
    rng = random.Random(1)

    def tag(text):
        return "".join(rng.choice([letter, letter.upper()]) for letter in text)

    def block(depth):
        inner = [block(depth - 1) if depth and rng.random() < 0.4 else "hidden\n" for _ in range(3)]
        return tag("<private>") + "".join(inner) + tag("</private>")

    for _ in range(300):
        public = rng.choices(["", "open\n", "</private>", "a < b", "日本語"], k=rng.randint(1, 5))
        text = public[0] + "".join(block(3) + part for part in public[1:])
        assert hide_private(text, "|") == "|".join(public)
        assert hide_private(text + "<private>" + block(2) + "hidden", "|") == "|".join(public) + "|"
