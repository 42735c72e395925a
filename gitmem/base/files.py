"""File primitives: private modes, atomic writes, locks and change stamps."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any

from gitmem.base import layout
from gitmem.base.errors import BusyError, ChangedError, EncodingError
from gitmem.base.fast_start import get_ident

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700


def make_private_folder(folder: Path) -> None:
    """Make a folder and its parents, but never a clone or a worktree that was moved or removed."""
    if not folder.is_dir():
        if folder.name == ".git":
            raise FileNotFoundError(f"{folder} is gone")
        if folder.name != layout.BANK:
            make_private_folder(folder.parent)
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)


def decode(content: bytes, path: Path) -> str:
    """Return the text of the file at `path`, without a byte order mark. Raise EncodingError unless UTF-8."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EncodingError(path, line, f"the byte 0x{error.object[error.start]:02X}") from None
    if "\0" in text:  # UTF-16 without a byte order mark would otherwise pass
        raise EncodingError(path, text.count("\n", 0, text.index("\0")) + 1, "the control character NUL")
    return text


def read_text(path: Path) -> str:
    """Return the text of a file that people edit, with LF line ends. Raise EncodingError unless UTF-8."""
    return decode(path.read_bytes(), path).replace("\r\n", "\n").replace("\r", "\n")


def read_lossy(path: Path) -> str:
    """Return a file's text with each bad byte replaced. It serves gitmem's own files, and searches."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _draft_of(path: Path) -> Path:
    """Return a temporary path beside `path`. Its writer locks it, so an unlocked draft is abandoned."""
    make_private_folder(path.parent)
    return path.with_name(f".{path.name}.{os.getpid()}-{get_ident()}.tmp")


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    import shutil

    draft = _draft_of(path)
    draft.mkdir(PRIVATE_FOLDER, exist_ok=True)
    descriptor = os.open(draft, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        os.close(descriptor)


def write_atomic(
    path: Path, content: str | bytes, mode: int = PRIVATE_FILE, replaces: str | None = None
) -> None:
    """Replace a file so that readers see the old one or the new one, even if the writer is killed.

    An editor takes no lock. So for a file that people edit, `replaces` is the stamp that it had when it was
    read, and ChangedError is raised if it has another now.
    """
    draft = _draft_of(path)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as out:
            fcntl.flock(out, fcntl.LOCK_EX)
            out.write(content.encode() if isinstance(content, str) else content)
            out.flush()
            if replaces is not None and stamp(path) != replaces:
                raise ChangedError(path)
            os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def open_private(path: Path) -> int:
    make_private_folder(path.parent)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, PRIVATE_FILE)


def append(path: Path, text: str) -> None:
    """Append in one write, so that parallel writers never interleave. A short write raises an error."""
    with open(open_private(path), "ab") as out:
        out.write(text.encode())


def read_or_empty(path: Path) -> str:
    try:
        return read_lossy(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""


def read_state(path: Path | str) -> dict[str, Any]:
    """Return the JSON object in a file that gitmem can do without, or {} if it is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as stream:
            state = json.loads(stream.read())
    except (FileNotFoundError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def names_in(folder: Path) -> list[str]:
    return sorted(unsorted_names_in(folder))


def unsorted_names_in(folder: Path) -> list[str]:
    """Return the visible names in a folder that may not exist yet."""
    try:
        return [name for name in os.listdir(folder) if name[0] != "."]
    except (FileNotFoundError, NotADirectoryError):
        return []


def numbered_names(stem: str) -> Iterator[str]:
    """Yield stem.md, stem-2.md, stem-3.md and so on, for a caller that needs a free name."""
    return (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))


def stamp(path: Path | str) -> str:
    """Return a file's stamp: a string that changes whenever the file does. It is empty for no file."""
    try:
        return _stamp_of(os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def size_at(stamp: str) -> int:
    """Return the size in bytes of the file with this stamp, or 0 for no file."""
    return int(stamp.split(":")[0] or 0)


def modified_at(stamp: str) -> float:
    """Return when the file with this stamp was last written."""
    return int(stamp.split(":")[1]) / 1e9


def markdown_stamps(folder: Path | str, prefix: str = "") -> dict[str, str]:
    """Return the stamp of each Markdown file below a folder, skipping symlinks, which may lead anywhere."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        return {}
    found: dict[str, str] = {}
    descriptor = os.open(folder, os.O_RDONLY)  # so that no path is walked again for each of many files
    try:
        for name in os.listdir(descriptor):
            try:
                status = os.lstat(name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            if name[0] == "." or not name.isprintable():
                continue
            if S_ISREG(status.st_mode) and name[-3:].lower() == ".md":
                found[prefix + name] = _stamp_of(status)
            elif S_ISDIR(status.st_mode):
                found |= markdown_stamps(os.path.join(folder, name), f"{prefix}{name}/")
    finally:
        os.close(descriptor)
    return found


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_held(path: Path) -> bool:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        # The lock is shared, so that two processes which ask at once do not take each other for the holder.
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return False
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, wait: float = 60.0) -> Iterator[None]:
    """Hold an exclusive lock on a file. The kernel frees the lock if its holder dies."""
    descriptor = open_private(path)
    try:
        deadline = time.monotonic() + wait
        while not try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise BusyError(f"another gitmem process holds {path}; try again in a moment")
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)
