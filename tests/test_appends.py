"""Daily logs, and what every write promises about the bytes that were there."""

import codecs
import json
import os
import time

import pytest
from support import current, fact, output_of, places, quoted, read_entries, snapshot, start_python

from quoth import InputError, Memory

LOG = "memory/2026-03-11.md"
pytestmark = pytest.mark.usefixtures("clock")


def test_a_log_goes_under_the_time_in_the_file_of_the_day(memory, notes):
    receipt = memory.log("- Fixed the gate", title="Garden")
    assert notes.read(LOG) == "# 2026-03-11\n\n## 12:00 Garden\n- Fixed the gate\n"
    assert receipt.text == f"Logged at {LOG}:3"
    assert memory.recall("gate").text == f"## {LOG} · Wed · 12:00 Garden\n4: - Fixed the gate"


def test_a_log_may_be_back_dated_but_not_dated_ahead(memory):
    assert memory.log("Swam", date="yesterday").path == "memory/2026-03-10.md"
    assert not memory.log("Swam", date="2026-03-10").created
    for day in ("2026-04-01", "last week"):
        with pytest.raises(InputError, match="`date` must be one day"):
            memory.log("Swam", date=day)


ENDINGS = {
    "no final newline": b"## Open [public]\nsome text",
    "CRLF": b"## Open [public]\r\nsome text\r\n",
    "open fence": b"## Open [public]\n````sh\nls\n",
    "open fence in a list": b"## Open [public]\n- ~~~\n  ls",
    "open comment": b"## Open [public]\n<!-- note\n",
    "open private": b"## Open [public]\n<private>\nhidden\n",
    "open private in a fence": b"```\n<private><private>hidden",
    "open fence in private": b"<private>\n```\nhidden",
    "public title": b"# Everything [public]\n",
    "open front matter": b"---\ntopic: x\n",
    "cut character": "会议".encode()[:-1],
    "cut key": b"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
    "UTF-16": codecs.BOM_UTF16_LE + "some text\r\n".encode("utf-16-le"),
    "Windows-1252": "café crème".encode("cp1252"),
    "GBK": "周五下午讨论了数据库".encode("gbk"),
    "only a BOM": codecs.BOM_UTF8,
}


@pytest.mark.parametrize("old", ENDINGS.values(), ids=ENDINGS)
def test_an_append_keeps_the_old_bytes_and_stands_by_itself(memory, notes, old):
    files = [notes.write(LOG, old), notes.write("MEMORY.md", old)]
    logged, stored = memory.log("Saw a quokka in Đà Nẵng"), fact(memory, "Wombats dig 隧道")
    assert all(file.read_bytes().startswith(old) for file in files)
    assert (LOG, logged.line + 1) in places(memory.recall("quokka"))
    assert "Saw a quokka in Đà Nẵng" in quoted(memory.recall("quokka"))
    assert current(memory) == ["Wombats dig 隧道"]
    assert quoted(memory.get("MEMORY.md", from_line=stored.line, lines=1)) == [f"## {stored.id}"]

    memory.log("Saw a numbat", visibility="public")
    shared = Memory(access="shared")
    assert quoted(shared.recall("numbat")) == ["Saw a numbat"]
    assert shared.recall("quokka wombats hidden").blocks == ()


def test_an_append_follows_the_encoding_and_line_ends_of_its_file(memory, notes):
    file = notes.write(LOG, "Old\r\n".encode("utf-16"))
    memory.log("Nẵng 🎉")
    assert file.read_bytes().decode("utf-16") == "Old\r\n\r\n## 12:00\r\nNẵng 🎉\r\n"


def test_code_sub_headings_and_hashtags_in_a_log_are_kept_as_they_are(memory, notes):
    text = "Set up\n### Steps\n```sh\n# install\nmake\n```\n#build"
    memory.log(text, project="shop")
    assert notes.read(LOG).endswith(f"{text}\n")
    assert memory.recall("install", project="blog").blocks == ()
    assert not memory.log(text, project="shop").created
    assert memory.log("Set up", project="shop").created


def test_a_log_is_a_repeat_only_within_ten_minutes(memory, notes, clock):
    first = memory.log("Restarted the worker", title="Ops")
    before = snapshot(notes.root)
    clock.advance(minutes=9)
    assert memory.log("Restarted the worker", title="Ops").text == f"Already logged at {LOG}:{first.line}"
    assert snapshot(notes.root) == before
    assert memory.log("Restarted the worker", title="Ops", project="shop").created
    clock.advance(minutes=3)
    assert memory.log("Restarted the worker", title="Ops").created


def test_a_repeat_is_recognised_across_midnight_but_not_a_day_later(memory, clock):
    clock.set("2026-03-11T23:58")
    memory.log("Ran the backup")
    clock.advance(minutes=4)
    assert not memory.log("Ran the backup").created
    clock.set("2026-03-11T00:01")
    memory.log("Rotated the logs")
    clock.set("2026-03-12T00:03")
    assert memory.log("Rotated the logs").created


def test_days_are_local_and_turn_at_midnight(notes, clock, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    memory = Memory()
    clock.set("2026-03-11T15:59")
    assert memory.log("Before midnight").path == LOG
    clock.set("2026-03-11T19:00")
    assert memory.log("After midnight").path == "memory/2026-03-12.md"
    assert "## 03:00\n" in notes.read("memory/2026-03-12.md")
    assert fact(memory, "Tea first").id == "FACT-2026-03-12-01"
    assert quoted(memory.recall("what did we do yesterday")) == ["Before midnight"]


def test_an_entry_is_current_at_once_for_a_reader_further_west(notes, clock, monkeypatch):
    clock.set("2026-03-11T19:00")
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    fact(Memory(), "Tea first")
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    assert current(Memory()) == ["Tea first"]


WRITER = """
import json, sys
from quoth import Memory
memory = Memory()
for number in range(25):
    text = f"writer{sys.argv[1]} wrote item{number}"
    for receipt in memory.store(text, type="fact"), memory.log(text, date="2020-01-01"):
        print(json.dumps([text, receipt.id, receipt.path, receipt.line]))
"""


def test_four_processes_and_a_shell_write_at_once(notes):
    notes.write("MEMORY.md", "# Memory\n")
    notes.write("memory/2020-01-01.md", "# Log\n")
    writers = [start_python(WRITER, number) for number in range(4)]
    typed = 0
    while any(writer.poll() is None for writer in writers):
        if os.path.getsize(notes.root / "MEMORY.md") > typed * 150:
            for path in ("MEMORY.md", "memory/2020-01-01.md"):
                notes.append(path, f"- typed {typed}\n")
            typed += 1
        else:
            time.sleep(0.002)
    receipts = [json.loads(line) for writer in writers for line in output_of(writer).splitlines()]

    assert len({entry_id for _, entry_id, _, _ in receipts if entry_id}) == 100
    files = {path: notes.read(path).split("\n") for path in ("MEMORY.md", "memory/2020-01-01.md")}
    for text, entry_id, path, line in receipts:
        assert files[path][line + (5 if entry_id else 0)] == text
    assert all(f"- typed {number}" in lines for lines in files.values() for number in range(typed))
    assert len(read_entries(notes)) == 100
