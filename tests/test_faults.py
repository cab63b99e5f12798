"""Kills, torn writes and full disks lose nothing that was acknowledged."""

import errno
import json
import os

import pytest
from support import current, fact, output_of, posix_only, quoted, read_entries, snapshot, start_python

from quoth import Memory, StorageError
from quoth.store.notes import parse_note

# Forks from a process with no threads. A child dies at a chosen call into C: a read, a write, a sync, a commit.
KILLER = """
import itertools, json, os, random, signal, sys
import filelock, quoth.api, tantivy
from quoth import Memory

STEPS = {"open", "write", "fsync", "close", "flock", "mkdir", "unlink", "read", "execute", "executemany", "commit",
         "add_document", "wait_merging_threads"}

def die_at(step):
    steps = itertools.count()
    def count(frame, event, function):
        if event in ("c_call", "c_return") and function.__name__ in STEPS and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(count)

def in_child(work, *arguments):
    if not (child := os.fork()):
        work(*arguments)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0

def write(number, step):
    memory = Memory()
    die_at(step)
    text = f"Parcel p{number}x went out"
    receipt = memory.store(text, type="fact") if number % 2 else memory.log(text, date="2020-01-01")
    os.write(1, json.dumps([text, receipt.path]).encode() + b"\\n")

def index(step):
    memory = Memory()
    die_at(step)
    memory.index()

def check(number):
    reply = Memory().recall(f"p{number}x")
    os.write(1, f"{reply.outcome} {reply.blocks[0].quotes[0].text}\\n".encode())
"""
KILLED_WRITES = """
print(sum(in_child(write, number, number // 2 % 40) for number in range(240)))
"""
KILLED_INDEXING = """
chance, kills = random.Random(1), 0
for number in range(45):
    with open(os.path.join(os.environ["QUOTH_WORKSPACE"], f"memory/{number % 3}.md"), "w") as file:
        file.write(f"Parcel p{number}x went out")
    kills += in_child(index, chance.randrange(220))
    if number % 3 == 2:
        in_child(check, number)
print(kills)
"""


@posix_only
def test_every_acknowledged_write_survives_hundreds_of_kills(memory, notes):
    *acknowledged, kills = map(json.loads, output_of(start_python(KILLER + KILLED_WRITES)).splitlines())
    assert kills >= 150
    assert len(acknowledged) >= 240 - kills > 10
    entries = read_entries(notes)
    for text, path in acknowledged:
        assert notes.read(path).count(f"\n{text}\n") == 1
        assert path != "MEMORY.md" or text in [entry.statement for entry in entries]
    assert len({entry.id for entry in entries}) == len(entries)
    assert fact(memory, "Still writable").created


@posix_only
def test_answers_are_right_after_kills_during_indexing(notes):
    (notes.root / "memory").mkdir()
    *answers, kills = output_of(start_python(KILLER + KILLED_INDEXING)).splitlines()
    assert int(kills) >= 20
    assert answers == [f"found Parcel p{number}x went out" for number in range(2, 45, 3)]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_entry_cut_at_any_byte_never_counts_and_harms_no_other(memory, notes, clock, line_end):
    first = fact(memory, "Rent is 800", key="rent")
    file = notes.root / "MEMORY.md"
    start = len(file.read_bytes().replace(b"\n", line_end))
    memory.store("Rent is 九百\n```", reason="New lease", replaces=first.id, visibility="public")
    whole = file.read_bytes().replace(b"\n", line_end)
    for end in range(start, len(whole.rstrip())):
        file.write_bytes(whole[:end])
        assert [entry.statement for entry in parse_note("MEMORY.md", whole[:end]).entries] == ["Rent is 800"]
        fact(memory, "Tea first")
        entries = read_entries(notes)
        assert [(entry.statement, entry.visibility, entry.replaces) for entry in entries] == [
            ("Rent is 800", "private", ()),
            ("Tea first", "private", ()),
        ], whole[start:end]


def test_a_torn_entry_stays_searchable_as_text(memory, notes):
    fact(memory, "The heron came back", visibility="public")
    notes.write("MEMORY.md", notes.read("MEMORY.md").partition("<!--")[0])
    reply = memory.recall("heron")
    assert "The heron came back" in quoted(reply)
    assert not any(block.id for block in reply.blocks)
    assert Memory(access="shared").recall("heron").blocks == ()


FULL_DISK = """
import resource, sys
from quoth import Memory, StorageError
memory = Memory()
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
for write in (lambda text: memory.store(text, type="fact"), memory.log):
    try:
        write("A long story. " * 100)
    except StorageError as error:
        print(error)
print(memory.recall("tea").text)
"""


@posix_only
def test_a_full_disk_is_a_clear_error_that_changes_nothing_and_reads_go_on(memory, notes):
    fact(memory, "Tea first")
    memory.log("Coffee later")
    before = snapshot(notes.root)
    output = output_of(start_python(FULL_DISK, 600))
    assert output.count("Nothing was stored") == 2
    assert ": Tea first" in output
    assert snapshot(notes.root) == before
    assert fact(memory, "Room again").created
    assert memory.index().ok
    assert current(memory) == ["Room again", "Tea first"]


@pytest.mark.parametrize(("call", "code"), [("fsync", errno.EIO), ("write", errno.EROFS), ("mkdir", errno.EACCES)])
def test_a_write_that_the_system_refuses_is_not_acknowledged(memory, notes, monkeypatch, call, code):
    def refuse(*arguments, **options):
        raise OSError(code, os.strerror(code))

    notes.write("MEMORY.md", "# Memory\n")
    with monkeypatch.context() as patch:
        patch.setattr(os, call, refuse)
        with pytest.raises(StorageError, match=f"{os.strerror(code)}. Nothing was stored"):
            fact(memory, "Tea first")
    assert snapshot(notes.root) == {"MEMORY.md": b"# Memory\n"}
