"""Reading only the end of an appended file gives what reading all of it gives."""

import random

import pytest

from quoth.search import passages, tails
from quoth.store.notes import parse_note

PIECES = [
    "# Title [public]\n", "## Day\n", "## Open [public]\n<!-- project: shop -->\n",
    "### Below\n", "### Own [learning]\n",
    "\n", "- item\n", "  - child\n", "| a | b |\n|---|---|\n", "| 1 | 2 |\n", "```\n",
    "  ## lookalike\n", "Setext\n---\n",
    "<private>hidden\n", "</private>\n", "<!-- open\n", "-->\n", "half a li", "<!-- status: superseded -->\n",
    "## FACT-2026-01-01-01\nvisibility: public\n\nFact:\nAn entry.\n<!-- end -->\n", "word " * 500 + "\n",
    *["- A line of ordinary length, so that passages fill up and end. " * 8 + "\n"] * 8,
]  # fmt: skip


def contents(found):
    return [(passage.position, passage.first_line, passage.day, passage.body()) for passage in found]


@pytest.mark.parametrize("access", ["owner", "shared"])
@pytest.mark.parametrize("path", ["memory/2026-03-05.md", "memory/LONG_TERM.md"])
def test_any_run_of_appends_reads_like_the_whole_file(monkeypatch, path, access):
    monkeypatch.setattr(tails, "WORTHWHILE_BYTES", 0)
    chance, shortcuts = random.Random(0), 0
    for _ in range(14):
        data, held, tail = b"---\ndescription: Notes\n---\n", [], ""
        for _ in range(15):
            data += "".join(chance.choices(PIECES, k=3)).encode()
            reading = tails.read(path, data, parse_note, access, tail)
            held, tail = held[: reading.from_position] + reading.passages, reading.tail
            shortcuts += reading.from_position > 0
            assert contents(held) == contents(passages.split(parse_note(path, data), access)), data
    assert shortcuts > 15


def test_an_edit_above_the_end_of_a_long_file_is_seen(memory, notes):
    filler = "".join(f"- Routine line {number} about nothing much at all.\n" for number in range(1500))
    notes.write("memory/long.md", f"- The port is 8080.\n{filler}")
    assert "8080" in memory.recall("port").text
    notes.append("memory/long.md", "- The kiln is hot.\n")
    assert "1502: - The kiln is hot." in memory.recall("kiln").text
    notes.write("memory/long.md", f"- The port is 9090.\n{filler}- The kiln is hot.\n- More.\n")
    assert "9090" in memory.recall("port").text
