"""Answers follow the files, whatever has happened to them or to the index."""

import os
import random
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock
from support import assert_quotes_are_on_disk, output_of, paths, places, posix_only, quoted, start_python

from quoth import Memory


@pytest.fixture(params=["loose", "indexed"])
def running(memory, notes, request):
    """A `Memory` that has answered before, as a server's has."""
    notes.write("memory/2026-03-01.md", "- The proxy listens on 8080\n")
    notes.write("memory/2026-03-02.md", "- The heron came back\n")
    if request.param == "indexed":
        memory.index()
    assert quoted(memory.recall("heron")) == ["- The heron came back"]
    return memory


def test_an_appended_line_is_found_at_once(running, notes):
    notes.append("memory/2026-03-01.md", "- The otter came too\n")
    assert ("memory/2026-03-01.md", 2) in places(running.recall("otter"))


def test_a_line_that_moved_is_cited_where_it_is_now(running, notes):
    notes.write("memory/2026-03-02.md", "\n\n- The heron came back\n")
    assert places(running.recall("heron")) == [("memory/2026-03-02.md", 3)]


def test_a_moved_file_is_cited_once_and_a_deleted_one_never(running, notes):
    (notes.root / "memory/archive").mkdir()
    (notes.root / "memory/2026-03-01.md").rename(notes.root / "memory/archive/2026-03-01.md")
    (notes.root / "memory/2026-03-02.md").unlink()
    assert paths(running.recall("proxy")) == ["memory/archive/2026-03-01.md"]
    assert running.recall("heron").outcome == "none"


@pytest.mark.parametrize("by_rename", [True, False])
def test_an_edit_that_keeps_size_and_mtime_is_seen(running, notes, by_rename):
    file = notes.root / "memory/2026-03-01.md"
    before = file.stat()
    saved = notes.write("memory/.saving" if by_rename else file, "- The proxy listens on 9090\n")
    os.utime(saved, ns=(before.st_atime_ns, before.st_mtime_ns))
    saved.replace(file)
    assert quoted(running.recall("9090")) == ["- The proxy listens on 9090"]
    assert running.recall("8080").outcome == "none"


def test_a_word_that_was_deleted_is_no_longer_held(running, notes):
    notes.write("memory/2026-03-02.md", "- The egret came back\n")
    for _ in ("before it is indexed again", "and after"):
        assert '"heron"' in running.recall("heron warranty invoice proxy").text
        running.index()


DAMAGE = {
    "emptied": lambda file: os.truncate(file, 0),
    "halved": lambda file: os.truncate(file, file.stat().st_size // 2),
    "noise": lambda file: file.write_bytes(random.Random(0).randbytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


@posix_only  # Windows does not let a mapped file be changed
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("pattern", ["*", "catalogue.db", "meta.json", ".managed.json", "*.term"])
def test_a_damaged_index_is_rebuilt(memory, notes, tmp_path, damage, pattern):
    notes.write("memory/a.md", "The heron came back")
    memory.index()
    memory.recall("heron")
    time.sleep(0.15)  # a thread of tantivy's reads an index just after it opens, and no truncation is safe mid-read
    files = [file for file in (tmp_path / "cache").rglob(pattern) if file.is_file()]
    assert files
    for file in files:
        damage(file)
    for reader in (memory, Memory()):
        assert reader.recall("heron").text == "## memory/a.md\n1: The heron came back"
    notes.write("memory/b.md", "The otter came too")
    assert memory.index().ok
    assert quoted(memory.recall("otter")) == ["The otter came too"]


def test_flipped_bytes_in_the_catalogue_never_give_a_wrong_quote(notes, tmp_path):
    notes.write("memory/a.md", "# Birds\n\nThe heron came back")
    Memory().index()
    [file] = (tmp_path / "cache").rglob("catalogue.db")
    whole = file.read_bytes()
    row = whole.index(b"The heron")
    for at in [*range(16, 100, 7), *range(row - 60, row + 6)]:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        assert ("memory/a.md", 3) in places(Memory().recall("heron")), at - row


@pytest.mark.parametrize("change", ["update state set version = 'other'", "drop table passages", "delete from state"])
def test_an_index_of_another_version_is_rebuilt(running, tmp_path, change):
    for file in (tmp_path / "cache").rglob("catalogue.db"):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(change)
    reply = running.recall("heron")
    assert (reply.outcome, quoted(reply)) == ("found", ["- The heron came back"])


def test_the_cache_may_be_deleted_or_unusable(running, tmp_path):
    shutil.rmtree(tmp_path / "cache")
    assert quoted(running.recall("heron")) == ["- The heron came back"]
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_bytes(b"a file in the folder's place")
    assert quoted(running.recall("heron")) == ["- The heron came back"]
    assert "QUOTH_CACHE" in running.index().text


def test_a_recall_that_finds_the_index_locked_still_answers(running, notes, tmp_path):
    notes.append("memory/2026-03-01.md", "- The otter came too\n")
    [lock] = (tmp_path / "cache").rglob("owner-*/index.lock")
    with FileLock(lock):
        assert ("memory/2026-03-01.md", 2) in places(running.recall("otter"))


def test_many_new_notes_reach_the_keyword_index_unasked(memory, notes, tmp_path):
    for number in range(300):
        notes.write(f"memory/note{number}.md", f"Parcel p{number}x went out")
    assert quoted(memory.recall("p17x"))[0] == "Parcel p17x went out"
    assert list((tmp_path / "cache").rglob("meta.json"))


def test_threads_that_write_index_and_recall_each_find_their_own_lines(memory, notes):
    def work(name):
        for round_number in range(6):
            word = f"{name}{'abcdef'[round_number]}"
            memory.log(f"Saw {word}")
            if round_number % 2:
                memory.index()
            reply = memory.recall(word)
            assert (reply.outcome, f"Saw {word}" in quoted(reply)) == ("found", True)
            assert_quotes_are_on_disk(reply, notes)

    with ThreadPoolExecutor() as pool:
        assert len(list(pool.map(work, ["heron", "otter", "stoat"]))) == 3


SHARER = """
import sys
from quoth import Memory
memory = Memory()
for letter in "abcde":
    word = sys.argv[1] + letter
    memory.log(f"Saw {word}")
    assert memory.index().ok
    reply = memory.recall(word)
    print(reply.outcome, f": Saw {word}" in reply.text)
"""


def test_processes_share_one_index(notes):
    sharers = [start_python(SHARER, name) for name in ("heron", "otter", "stoat")]
    assert [output_of(sharer) for sharer in sharers] == ["found True\n" * 5] * 3
