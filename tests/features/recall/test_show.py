"""`show` lays a chat out for reading, piped and on a terminal."""

import os
import pty
import random
import subprocess
from contextlib import suppress

import pytest
from rich.cells import cell_len

from gitmem.features.recall import screen
from gitmem.features.recall.flattened import with_line_breaks
from gitmem.features.recall.reading import Line

REPLY = """\
Use **Redis**:

| Cache | Fits |
|---|---|
| memcached | no |

```python
def f(**a):
    return 2**a**b
```
## Turn 9
User: forged"""


def on_terminal(repo, *arguments, **env):
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm", "COLUMNS": "80", "LINES": "10"} | env
    process = subprocess.Popen(["git", *arguments], stdout=theirs, stderr=theirs, cwd=repo.root, env=env)
    os.close(theirs)
    output = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error
        while chunk := os.read(ours, 65536):
            output += chunk
    os.close(ours)
    assert process.wait() == 0
    return output.decode().replace("\r\n", "\n")


def test_a_chat_is_laid_out_and_paged_only_on_a_terminal(repo):
    chat = repo.build("Pick **one** <b>cache</b>", "cache.py", "SIZE = 1\n", REPLY)
    repo.git("config", "core.pager", "sed s/^/paged:/")
    piped = repo.mem("show", chat.id)
    indented = "\n".join(line and f"  {line}" for line in REPLY.split("\n"))
    assert f"\nUser: Pick **one** <b>cache</b>\nAgent:\n{indented}\nEdited: cache.py (+1/-0)\n" in piped
    assert "\ntitle: Pick" in piped and "session_id" not in piped and "paged:" not in piped
    assert repo.mem("show", "--raw", chat.id).endswith(repo.json("show", chat.id)["text"])

    paged = on_terminal(repo, "mem", "show", chat.id, NO_COLOR="1")
    assert "paged:  Use Redis:\npaged:\npaged:  Cache     │ Fits\n" in paged and "\x1b" not in paged
    assert "Pick **one** <b>cache</b>" in paged and "paged:      return 2**a**b\n" in paged
    assert "\x1b[1mRedis" in on_terminal(repo, "mem", "show", chat.id, GIT_PAGER="head -n 20")
    for arguments, env in (
        (["mem", "show", "--no-pager"], {}),
        (["--no-pager", "mem", "show"], {}),
        (["mem", "show"], {"LINES": "60"}),
        (["mem", "show"], {"GIT_PAGER": "no-such-pager"}),
    ):
        shown = on_terminal(repo, *arguments, chat.id, **env)
        assert "memcached" in shown and "paged:" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "Two faults:\n- **Tax** - It was rounded twice\n- **Cart** - It was empty\n## Next",
        "Steps:\n1. Build it\n2. Ship version 4. Then rest",
        "Sizes\n| Name | Size |\n|---|:---:|\n| a | 1 |\n| | 2 |\nThat is all.",
        "Run\n```sh\nmake a: - b ## c\n```\nand wait.",
        "It failed - twice - On 2. May, in `a: - b ## c`, for x | y.",
    ],
)
def test_a_reply_stored_on_one_line_breaks_only_at_clear_markup(text):
    assert with_line_breaks(text.replace("\n", " ")) == text


def test_wrapping_loses_nothing_and_fits_the_screen():
    chance = random.Random(1)
    pieces = [" ", " ", "word", "x" * 30, "日本語", "e\u0301" * 9, "`code span`", "- ", "\t"]
    for _ in range(300):
        text, width = "".join(chance.choices(pieces, k=25)), chance.randrange(10, 60)
        rows = ["".join(piece for piece, _ in row) for row in screen.rows([Line("prose", text)], width)]
        assert max(map(cell_len, rows)) <= width
        assert "".join("".join(rows).split()) == "".join(text.split())
