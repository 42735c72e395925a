"""The format of an export file: lines of JSON, between a header with the version and a checksum."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gitmem.base import layout
from gitmem.base.errors import GitmemError

NAME, VERSION = "gitmem-export", 1
FILE_LIMIT = 1024 * 1024 * 1024
LINE_LIMIT = 64 * 1024 * 1024
_END = f"{NAME}-sha256"
_BOM = b"\xef\xbb\xbf"

Record = dict[str, Any]


def is_export(path: Path) -> bool:
    """Tell whether a file begins or ends as an export does, so that a damaged one is recognised too."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(100).removeprefix(_BOM)
        stream.seek(max(path.stat().st_size - 200, 0))
        return bool(re.search(rf'(?m)^\s*\{{\s*"{NAME}'.encode(), start + b"\n" + stream.read(200)))


def encode(records: Iterable[Record]) -> bytes:
    lines = [json.dumps(record).encode() for record in ({NAME: VERSION}, *records)]
    if max(map(len, lines)) >= LINE_LIMIT or sum(map(len, lines)) + 2 * len(lines) + 100 > FILE_LIMIT:
        raise GitmemError(
            f"this memory is too large for an export file; `git bundle` can save {layout.LOCAL_REF}"
        )
    end = json.dumps({_END: hashlib.sha256(b"".join(lines)).hexdigest()}).encode()
    return b"\n".join([*lines, end, b""])


def refusal(path: Path, problem: str, way_out: str = "Copy or export it again") -> GitmemError:
    return GitmemError(f"{path} {problem}, so nothing was imported from it. {way_out}")


def _lines(path: Path) -> Iterator[bytes]:
    if path.stat().st_size > FILE_LIMIT:
        raise refusal(path, f"is over {FILE_LIMIT >> 30} GB, which no export is")
    with path.open("rb") as stream:
        while line := stream.readline(LINE_LIMIT + 2):
            if len(line) > LINE_LIMIT + 1:
                raise refusal(path, f"has a line of over {LINE_LIMIT >> 20} MB, which no export has")
            if line := line.removeprefix(_BOM).strip():
                yield line


def records(path: Path) -> Iterator[Record]:
    """Yield a file's records. It may turn out to be damaged at its very end, so read it once beforehand."""
    digest, is_whole = hashlib.sha256(), False
    for place, line in enumerate(_lines(path)):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if is_whole or not isinstance(record, dict) or not (place or isinstance(record.get(NAME), int)):
            raise refusal(path, f"is damaged or cut short at line {place + 1}")
        if not place and record[NAME] != VERSION:
            raise refusal(path, f"has export format {record[NAME]}, not {VERSION}", "Upgrade gitmem")
        if _END in record:
            if record[_END] != digest.hexdigest():
                raise refusal(path, "is damaged: its content does not match its checksum")
            is_whole = True
        elif place:
            yield record
        digest.update(line)
    if not is_whole:
        raise refusal(path, "is cut short")
