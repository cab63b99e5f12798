"""`tidy` moves things, and changes nothing that a reader would find."""

import os
import random
import re
import shutil
from collections import Counter
from contextlib import suppress
from datetime import UTC
from itertools import count

import pytest
from support import current, fact, paths, quoted, run_quoth, snapshot

from quoth.errors import InputError, StorageError
from quoth.service import Service
from quoth.store.access import SHARED, runs
from quoth.store.decoding import decode
from quoth.store.ledger import Ledger
from quoth.store.workspace import Workspace

LONG_TERM, OLD_LOG, ARCHIVED = "memory/LONG_TERM.md", "memory/2026-01-05.md", "memory/archive/2026-01/2026-01-05.md"
PROSE = "# Memory\n\nAnn's own words, café and all.\n"

pytestmark = pytest.mark.usefixtures("notes", "clock")


def tidy(apply=True):
    return Service().tidy(apply=apply)


def consolidate():
    return Service().consolidate(dry_run=False)


def standings(notes, clock):
    history = Ledger(Workspace(notes.root), UTC).read(clock.moment.date()).history
    return {
        s.name: (s.entry.statement[:6], s.entry.visibility, s.key, s.status, s.ended, s.successor and s.successor.name)
        for s in history.records
    }


def lines_on_disk(notes):
    lines = (line for data in snapshot(notes.root).values() for line in decode(data).split("\n"))
    return Counter(line for line in lines if line.strip() and not re.match(r"- [\d-]+, from line", line))


def shared_lines(notes):
    workspace = Workspace(notes.root)
    read = map(workspace.read, workspace.memory_files().files)
    lines = (note.lines[number - 1] for note in read for run in runs(note, SHARED) for number in run.lines)
    return {line for line in lines if "word" in line and "<!-- source" not in line}


@pytest.fixture
def untidy(memory, notes, clock):
    notes.write("MEMORY.md", PROSE)
    for city in ("Málaga", "Đà Nẵng", "Lisbon"):
        fact(memory, f"Ann lives in {city}.", key="home")
    notes.append("MEMORY.md", "\n## More of Ann's words\nTea first.\n")
    notes.write(OLD_LOG, "- Decided to fire the kiln at cone 6.\n")
    notes.write("memory/2026-03-01.md", "- Swept the floor.\n")
    consolidate()
    notes.write("memory/2026-01-06.md", "- Not consolidated yet.\n")


def test_a_preview_changes_nothing(untidy, notes):
    before = snapshot(notes.root)
    text = tidy(apply=False).text
    assert f"Would move FACT-2026-03-11-01 to {LONG_TERM}" in text and f"{OLD_LOG} to {ARCHIVED}" in text
    assert "--apply" in run_quoth("tidy").stdout
    assert snapshot(notes.root) == before and not (notes.root / ".quoth/backups").exists()


def test_old_entries_and_consolidated_logs_move_and_a_backup_is_kept(untidy, memory, notes, clock):
    before, history = snapshot(notes.root), standings(notes, clock)

    report = tidy()

    text = notes.read("MEMORY.md")
    assert text.startswith(PROSE) and text.endswith("Tea first.\n") and "Lisbon" in text and "Málaga" not in text
    assert standings(notes, clock) == history
    assert all(city in memory.get(id="home").text for city in ("Málaga", "Đà Nẵng", "Lisbon"))
    assert set(snapshot(notes.root)) == set(before) - {OLD_LOG} | {ARCHIVED}
    assert paths(memory.recall("kiln")) == [ARCHIVED]
    backup = notes.root / re.search(r"\.quoth/backups/\S+", report.text)[0]
    assert all((backup / path).read_bytes() == before[path] for path in ("MEMORY.md", LONG_TERM))
    assert tidy().text == "Nothing to tidy."
    assert fact(memory, "Tea is green.").text.startswith("Stored FACT-2026-03-11-04")


def test_the_contents_lead_to_each_month_and_are_never_recalled(untidy, memory, notes):
    tidy()
    fact(memory, "Ann lives in Oslo.", key="home")
    tidy()
    lines = notes.read(LONG_TERM).split("\n")
    march, january = (re.fullmatch(r"- ([\d-]+), from line (\d+): (.*)", line).groups() for line in lines[4:6])
    assert (march[::2], january[::2]) == (("2026-03", "fact 3"), ("2026-01", "from logs 1"))
    assert lines[int(march[1]) - 1] == "## FACT-2026-03-11-01" and "cone 6" in lines[int(january[1]) - 1]
    assert sum("Contents" in line for line in lines) == 1
    assert memory.recall("contents by month").blocks == ()


def test_a_crowded_file_sheds_facts_before_policies(memory, notes):
    memory.store("Never deploy on Fridays.", type="policy")
    receipts = [fact(memory, f"Shelf {n} holds glaze.").text for n in range(20)]
    assert "quoth tidy" in receipts[-1] and "quoth tidy" in Service().doctor().text
    before = current(memory)

    tidy()

    text = notes.read("MEMORY.md")
    assert text.count("\n") <= 100 and "Fridays" in text and "Shelf 19" in text and "Shelf 0" not in text
    assert current(memory) == before and "Shelf 0 holds glaze." in quoted(memory.recall_quick("shelf 0"))
    assert "quoth tidy" not in fact(memory, "Tea is green.").text + Service().doctor().text


def test_long_prose_stays_and_tidy_says_why(notes):
    notes.write("MEMORY.md", prose := "word " * 5000)
    assert "hand-written text is left alone" in tidy().text and notes.read("MEMORY.md") == prose


def test_a_hand_typed_entry_moves_unless_prose_follows_it(memory, notes):
    typed = "## DEC-2026-02-0{0}-01\ntype: decision\n\nDecision:\nUse database {0}.\n\nReason:\nCost.\n\n"
    notes.write("MEMORY.md", f"{typed.format(1)}{typed.format(2)}Call Maya.\n")
    memory.store("Use Postgres.", reason="NOTIFY", replaces="DEC-2026-02-01-01, DEC-2026-02-02-01")
    tidy()
    assert notes.read("MEMORY.md").startswith(f"{typed.format(2)}Call Maya.\n")
    assert "Use database 1." in notes.read(LONG_TERM) and current(memory) == ["Use Postgres."]


@pytest.mark.parametrize("encodings", [("utf-16", "utf-8-sig"), ("utf-8-sig", "utf-16"), ("gb18030", "utf-16-be")])
def test_each_file_keeps_its_encoding_and_line_endings(encodings, memory, notes, clock):
    for city in ("北京", "上海"):
        fact(memory, f"安娜住在{city}的市中心附近。", key="home")
    notes.write(LONG_TERM, "# 长期记忆 [public]\n\n## 工作室\n窑炉很热")
    for path, encoding in zip(("MEMORY.md", LONG_TERM), encodings, strict=True):
        notes.write(path, notes.read(path).replace("\n", "\r\n").encode(encoding))
    history = standings(notes, clock)

    tidy()

    assert standings(notes, clock) == history
    for path, encoding, city in zip(("MEMORY.md", LONG_TERM), encodings, ("上海", "北京"), strict=True):
        text = (notes.root / path).read_bytes().decode(encoding)
        assert city in text and "\n" not in text.replace("\r\n", "") and "\ufeff" not in text


def test_private_text_moves_with_its_tags(memory, notes):
    for city in ("Oslo", "Lisbon"):
        fact(memory, f"Ann lives in {city}.", key="home")
    notes.write("MEMORY.md", notes.read("MEMORY.md").replace("Oslo", "Oslo <private>by the heron</private>"))
    notes.write(LONG_TERM, "## Notes [public]\n```\n<private>never closed")
    tidy()
    assert "<private>by the heron</private>" in notes.read(LONG_TERM)
    assert "Oslo [redacted]" in memory.get(id="home").text


def test_forgotten_lines_stay_forgotten_in_the_archive_and_only_they(memory, notes):
    notes.write(OLD_LOG, f"- kiln done\n- kiln done\n- The heron came back…\n- {'marmot ' * 2000}\n")
    memory.forget(f"{OLD_LOG}:2-4")
    consolidate()
    tidy()
    assert quoted(memory.get(ARCHIVED)) == ["- kiln done"]
    assert set(quoted(memory.recall("heron marmot"))) <= {"- kiln done"}


def test_an_edit_made_meanwhile_is_not_overwritten(untidy, notes, monkeypatch):
    def edit_and_sync(descriptor, sync=os.fsync):
        notes.append("MEMORY.md", "Typed just now.\n")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", edit_and_sync)
    with pytest.raises(StorageError, match="edited just now"):
        tidy()
    assert "Typed just now." in notes.read("MEMORY.md") and "Málaga" in notes.read("MEMORY.md")


def test_a_kill_at_any_point_loses_nothing(untidy, notes, clock, tmp_path, monkeypatch):
    """A kill leaves the disk as it is at that instant, so each instant is copied and examined."""
    history, lines, instants = standings(notes, clock), lines_on_disk(notes), []

    def copying(call):
        def copy_and_call(*arguments, **options):
            instants.append(shutil.copytree(notes.root, tmp_path / f"instant-{len(instants)}"))
            return call(*arguments, **options)

        return copy_and_call

    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "rename"):
            patch.setattr(os, name, copying(getattr(os, name)))
        tidy()
    finished = snapshot(notes.root)

    assert len(instants) > 10
    for notes.root in instants:
        monkeypatch.setenv("QUOTH_WORKSPACE", str(notes.root))
        assert standings(notes, clock) == history and not lines - lines_on_disk(notes)
        tidy()
        assert snapshot(notes.root) == finished


SCRAPS = [
    "\n## Notes {n}\nword{n}\n",
    "\n## Notes {n} [public]\nword{n}\n",
    "\n# Part {n} [public]\n",
    "word{n} with no line feed",
    "\n### Aside\nword{n}\n",
    "\n```\nword{n}\n",
    "\n<private>\nword{n}\n",
    "\n<!-- word{n}\n",
    "\n---\n",
    "\n## FACT-2025-01-01-{n}\nkey: a\n\nFact: word{n}\n",
    "\n### pref-2025-1-2-{n}\n**Preference:** word{n}\n",
    "\n## FACT-2025-01-03-{n}\ntype: fact\nwritten: 2025-01-03T10:00\n\nFact:\ntorn word{n}",
    "\n## FACT-2025-01-04-01\nkey: b\n\nFact: twin word{n}\n<!-- end -->\n",
]


def act_at_random(chance, number, memory, notes, clock):
    names = list(standings(notes, clock))
    action = chance.choice(["store"] * 4 + ["replace", "forget", "log", "scrap", "scrap"])
    visibility = chance.choice(["private", "public"])
    if action == "scrap":
        notes.append(chance.choice(["MEMORY.md", LONG_TERM]), chance.choice(SCRAPS).format(n=number))
    elif action == "log":
        memory.log(f"Decided on word{number}.\nword{number} again", visibility=visibility)
    elif action == "store" or not names:
        since = chance.choice(["", "", "2025-06-01", "2026-09-01"])
        fact(memory, f"word{number}", key=chance.choice(["", "a", "b"]), since=since, visibility=visibility)
    elif action == "replace":
        fact(memory, f"word{number}", replaces=chance.choice(names), visibility=visibility)
    else:
        memory.forget(chance.choice(names))


@pytest.mark.parametrize("seed", range(7))
def test_upkeep_changes_no_status_loses_no_line_and_shares_no_more(seed, memory, notes, clock):
    chance, numbers = random.Random(seed), count(10)
    notes.write("MEMORY.md", "")
    notes.write(LONG_TERM, "")
    for _ in range(4):
        for _ in range(15):
            with suppress(InputError):  # the target may have been replaced already
                act_at_random(chance, next(numbers), memory, notes, clock)
            clock.advance(days=chance.choice([0, 0, 9]))
        history, lines, shared = standings(notes, clock), lines_on_disk(notes), shared_lines(notes)
        for routine in (consolidate, tidy):
            routine()
            assert standings(notes, clock) == history
            assert not lines - lines_on_disk(notes)
            assert shared_lines(notes) == shared
        assert tidy().text.startswith("Nothing to tidy.")
