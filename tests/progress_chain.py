"""An independent check of the hash chain that index.json keeps over progress.md."""

import hashlib
import json
import re

PROGRESS = ".memory-bank/progress.md"


def chain_holds(repo):
    """Memory Bank's rule, written again so that it is not gitmem's word for it."""
    text = (repo.root / PROGRESS).read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    entries = re.split(rb"(?m)^(?=## \d{4}-)", text)[1:]
    hashes = " ".join(hashlib.sha256(entry.rstrip(b"\n") + b"\n").hexdigest() for entry in entries)
    tail = json.loads(repo.read(".memory-bank/index.json").lstrip("\ufeff"))["progress_chain"]["tail"]
    return bool(tail) and hashes.count(" ".join(link["sha256"] for link in tail)) == 1
