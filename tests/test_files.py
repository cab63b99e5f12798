"""Notes as editors, sync tools and accidents leave them."""

import codecs
import errno
import os

import pytest
from support import current, fact, paths, places, posix_only, quoted

from quoth import InputError, Memory, StorageError
from quoth.store.workspace import MAX_NOTE_BYTES

WESTERN = "---\ndescription: Menu\n---\n# Café\n\n- Crème brûlée costs €7 – “très bon”\n- Ação de graças\n"
CHINESE = "# 会议\n\n- 周五下午讨论了数据库迁移方案\n- 下周一上线 API 网关\n"


def saved_as(text, legacy):
    head, _, tail = text.rpartition("- ")
    return {
        "BOM": text.encode("utf-8-sig"),
        "UTF-16": text.encode("utf-16"),
        "UTF-16 big-endian": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "UTF-16 and CRLF": text.replace("\n", "\r\n").encode("utf-16"),
        "CRLF": text.replace("\n", "\r\n").encode(),
        "no final newline": text.rstrip().encode(),
        "trailing spaces": text.replace("\n", " \t\n").encode(),
        "form feeds": text.replace("\n\n", "\n\f\n").encode(),
        "line separators": text.replace("\n\n", "\u2028\n\u2028\n").encode(),
        "legacy": text.encode(legacy),
        "legacy tail": head.encode() + f"- {tail}".encode(legacy),
    }


@pytest.mark.parametrize(
    ("text", "legacy", "question"), [(WESTERN, "cp1252", "creme acao"), (CHINESE, "gbk", "迁移 网关")], ids=["fr", "zh"]
)
def test_a_note_reads_the_same_however_it_was_saved(memory, notes, text, legacy, question):
    def read():
        return memory.recall(question).text, memory.get("memory/a.md").text

    notes.write("memory/a.md", text)
    clean = read()
    assert text.split("\n")[-2] in clean[0]
    for name, data in saved_as(text, legacy).items():
        notes.write("memory/a.md", data)
        assert read() == clean, name


def test_only_line_feeds_count_as_lines(memory, notes):
    notes.write("memory/a.md", "one\fstill one\u2028and\x85still\rone\nthe heron\n")
    assert ("memory/a.md", 2) in places(memory.recall("heron"))


def test_files_joined_with_their_byte_order_marks_keep_their_entries(memory, notes):
    parts = ["## FACT-2026-01-01-01\nTea first\n", "## FACT-2026-01-01-02\nCoffee later\n"]
    notes.write("MEMORY.md", b"".join(part.encode("utf-8-sig") for part in parts))
    assert current(memory) == ["Coffee later", "Tea first"]


@pytest.mark.parametrize(
    "front", ["description: plan: phase two", "description: >\n  plan for\n  phase two", "Description: 'phase two"]
)
def test_imperfect_front_matter_is_read_and_the_file_untouched(memory, notes, front):
    file = notes.write("roadmap.md", f"---\n{front}\n---\nShip the importer, see [[importer]]\n")
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert "Ship the importer, see [[importer]]" in quoted(memory.recall("phase two"))
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before


@posix_only
def test_odd_links_and_files_are_passed_over(memory, notes, tmp_path):
    notes.write("memory/real.md", "The heron came back")
    notes.write("../outside/leak.md", "The heron is outside")
    notes.write(".env", "The heron is hidden")
    folder = notes.root / "memory"
    links = {"loop": folder, "self.md": "self.md", "dangling.md": "nowhere", "env.md": "../.env"}
    for name, target in (links | {"out": tmp_path / "outside", "out.md": tmp_path / "outside/leak.md"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.md")
    (folder / "folder.md").mkdir()
    assert memory.recall_deep("heron").text == "## memory/real.md\n1: The heron came back"
    for name in ("self.md", "dangling.md", "env.md", "out.md", "out/leak.md", "pipe.md", "folder.md"):
        with pytest.raises(InputError):
            memory.get(f"memory/{name}")


@posix_only
@pytest.mark.parametrize("kind", ["link out", "pipe", "folder"])
def test_a_write_to_something_that_is_no_note_is_a_clear_error(memory, notes, kind):
    outside, file = notes.write("../outside.md", "Theirs"), notes.root / "MEMORY.md"
    {"link out": lambda: file.symlink_to(outside), "pipe": lambda: os.mkfifo(file), "folder": file.mkdir}[kind]()
    with pytest.raises(StorageError, match=r"MEMORY\.md"):
        fact(memory, "Tea first")
    assert outside.read_bytes() == b"Theirs"


@posix_only
def test_entries_are_found_when_the_file_is_a_link_inside_the_workspace(memory, notes):
    (notes.root / "MEMORY.md").symlink_to(notes.write("memory/LONG_TERM.md", ""))
    fact(memory, "Tea first")
    assert quoted(memory.recall("tea")) == ["Tea first"]


@posix_only
def test_a_note_whose_name_cannot_be_cited_is_reported(memory, notes):
    notes.write("memory/a\n## forged.md", "The heron came back")
    reply = memory.recall("heron")
    assert reply.text.startswith("Partial: memory/a?## forged.md")
    assert "\n" not in reply.text


@pytest.mark.parametrize("failures", [1, 1000])
def test_a_failed_read_is_never_taken_for_an_empty_note(memory, notes, monkeypatch, failures):
    notes.write("memory/flaky.md", "The heron came back")
    notes.write("memory/sound.md", "The heron left")
    real_open, errors = os.open, [errno.EIO] * failures

    def flaky_open(path, *arguments, **options):
        if errors and os.fspath(path).endswith("flaky.md"):
            raise OSError(errors.pop(), "Input/output error")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", flaky_open)
    reply = memory.recall("heron")
    assert "memory/sound.md" in paths(reply)
    assert "memory/flaky.md" in paths(reply) or reply.text.startswith("Partial: memory/flaky.md")
    errors.clear()
    reply = memory.recall("heron")
    assert (reply.outcome, set(paths(reply))) == ("found", {"memory/flaky.md", "memory/sound.md"})


def test_the_last_line_of_a_huge_file_is_found(notes):
    line = "- " + "the weekly report went out as usual " * 25 + "\n"
    count = 12_000_000 // len(line)
    notes.write("memory/LONG_TERM.md", line * count + "- The safe is behind the atlas")
    memory = Memory()
    assert memory.index().ok
    assert ("memory/LONG_TERM.md", count + 1) in places(memory.recall("where is the safe"))


@pytest.mark.parametrize("filler", ["lorem ipsum ", "会议记录", "x"])
@pytest.mark.parametrize("start", ["", "## FACT-2026-01-01-01\n"], ids=["plain", "entry"])
def test_a_word_deep_in_a_huge_line_is_quoted_in_a_cut(memory, notes, filler, start):
    half = filler * (50_000 // len(filler))
    notes.write("MEMORY.md", f"{start}{half} the heron came back {half}\n")
    reply = memory.recall("heron")
    [text] = quoted(reply)
    assert "the heron came back" in text
    assert text[0] == text[-1] == "…"


def test_a_file_past_the_limit_is_named(memory, notes):
    notes.write("memory/sound.md", "The heron left")
    os.truncate(notes.write("memory/huge.md", ""), MAX_NOTE_BYTES + 1)
    reply = memory.recall("heron")
    assert reply.text.startswith("Partial: memory/huge.md is larger than 64 MB")
    assert quoted(reply) == ["The heron left"]
    assert memory.recall("zeppelin").outcome == "partial"
