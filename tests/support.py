"""What many tests share: marks, ways to read a reply, and ways to start Quoth as another process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from quoth.store.notes import parse_note

REPOSITORY = Path(__file__).parent.parent
QUOTH = [sys.executable, "-m", "quoth"]

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX")
with_and_without_keyword_index = pytest.mark.parametrize("memory", ["loose", "indexed"], indirect=True)


def quoted(reply):
    """The text of every quoted line, in the reply's order."""
    return [quote.text for block in reply.blocks for quote in block.quotes]


def places(reply):
    return [(block.path, quote.line) for block in reply.blocks for quote in block.quotes]


def paths(reply):
    return [block.path for block in reply.blocks]


def statuses(reply):
    """Each entry's status and the first line of its statement, in the reply's order."""
    return [(block.status, block.quotes[0].text) for block in reply.blocks if block.id and block.status]


def current(memory, **options):
    return sorted(block.quotes[0].text for block in memory.entries(**options).blocks)


def read_entries(notes):
    """Every whole entry in `MEMORY.md`, however many; a reply holds only so much."""
    return parse_note("MEMORY.md", (notes.root / "MEMORY.md").read_bytes()).entries


def fact(memory, statement, **fields):
    return memory.store(statement, type="fact", **fields)


def assert_quotes_are_on_disk(reply, notes):
    for block in reply.blocks:
        lines = notes.read(block.path).split("\n")
        for quote in block.quotes:
            assert quote.text.strip("…") in lines[quote.line - 1]
            assert f"\n{quote.line}: {quote.text}" in reply.text


def snapshot(folder):
    """The bytes of every file below a folder, but for Quoth's lock."""
    files = (file for file in folder.rglob("*") if file.is_file() and ".quoth" not in file.relative_to(folder).parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def run_quoth(*arguments, stdin=b"", cwd=None, **environment):
    done = subprocess.run(
        [*QUOTH, *arguments], input=stdin, capture_output=True, cwd=cwd, env=os.environ | environment, timeout=120
    )
    out, err = (stream.decode().replace("\r\n", "\n") for stream in (done.stdout, done.stderr))
    return subprocess.CompletedProcess(done.args, done.returncode, out, err)


def start_python(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, text=True)


def output_of(process):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0
    return output
