import random

import pytest

from gitmem.base.private import hide_private, private_spans
from gitmem.base.sanitize import sanitize
from gitmem.features.capture.cleaning import Cleaner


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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PKey<Private> panics", "PKey<Private> panics"),
        ("std::unique_ptr<Private> d; new::<Private>()", "std::unique_ptr<Private> d; new::<Private>()"),
        ("PKey<Private> a <private>b</private> c", "PKey<Private> a [PRIVATE] c"),
        ("PKey<Private> a <private>b", "PKey<Private> a [PRIVATE]"),
        ("a<Private>b <private>c</private> d</Private> e", "a[PRIVATE] e"),
        ("<private>a<Private>b</Private>c</private> d", "[PRIVATE] d"),
        ("a<private>b", "a[PRIVATE]"),
        ("a: <Private>b", "a: [PRIVATE]"),
        ("秘密<Private>b", "秘密[PRIVATE]"),
    ],
)
def test_a_generic_type_opens_no_block_unless_it_is_closed(text, expected):
    assert hide_private(text) == expected


@pytest.mark.parametrize(
    ("private", "reply", "expected"),
    [
        (
            "x://app:Hunter2xyz@narwhal.invalid/a",
            "On x://app:Hunter2xyz@narwhal.invalid/a now",
            "On [PRIVATE] now",
        ),
        ("Hunter2xyz at narwhal", "password: Hunter2xyz at narwhal.", "password: [PRIVATE]."),
        ("narwhal", "x://narwhal:Hunter2xyz@db", "x://[PRIVATE]:[REDACTED]@db"),
        ("Walrus", "password=77Walrus42x ok", "password=[REDACTED] ok"),
        ("Project\n  Walrus", "Project \t Walrus's plan", "[PRIVATE]'s plan"),
        ("abc", "abc is too short to tell", "abc is too short to tell"),
    ],
)
def test_repeated_private_text_and_secrets_do_not_unhide_each_other(private, reply, expected):
    clean = Cleaner(redacts=True)
    assert clean(f"See <private>{private}</private>") == "See [PRIVATE]"
    assert clean(reply) == expected


def test_every_one_of_many_private_blocks_is_hidden_when_repeated():
    rng = random.Random(2)
    blocks = [rng.randbytes(rng.randint(2, 60)).hex() for _ in range(500)]
    clean = Cleaner(redacts=False)
    clean("".join(f"<private>{block}</private>" for block in blocks))
    assert clean(" or ".join(blocks)) == " or ".join(["[PRIVATE]"] * len(blocks))


@pytest.mark.parametrize("gap", "\x0b\x0c\x1c\x1f\x85\r\u2028")
def test_white_space_of_any_kind_parts_words(gap):
    assert Cleaner(redacts=True)(f"quokka{gap}omega") == "quokka omega"
    assert sanitize(f"quokka{gap}omega").split() == ["quokka", "omega"]
