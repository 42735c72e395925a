"""An editor takes no lock, so what it saves between gitmem's reading and its writing must stay."""

import pytest

from gitmem.base.errors import BusyError
from gitmem.stores.bank.textfile import TextFile
from gitmem.stores.curated.memory_file import MemoryFile


@pytest.mark.parametrize("before", ["# Progress\n", None])
def test_a_bank_file_that_was_saved_meanwhile_is_not_overwritten(tmp_path, before):
    path = tmp_path / "progress.md"
    if before:
        path.write_text(before)
    read = TextFile(tmp_path, path.name)
    read.append(["- gitmem's entry"])
    path.write_text("# Progress\n- my entry\n")
    with pytest.raises(BusyError, match="try again"):
        read.save()
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "# Progress\n- my entry\n"


def test_a_memory_file_that_was_saved_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "MEMORY.md"
    path.write_text("## Pinned\n- Use tabs\n\n## Learned\n")
    read = MemoryFile("project", tmp_path)
    path.write_text(edited := "## Pinned\n- Use tabs\n- Deploy on Mondays\n\n## Learned\n")
    with pytest.raises(BusyError, match="try again"):
        read.rewrite(without=read.facts)
    assert path.read_text() == edited
