"""The nightly routine, and how its copies follow their sources."""

import shutil

import pytest
from provider import Raw
from support import paths, quoted, run_quoth, snapshot, with_and_without_keyword_index

from quoth import Memory
from quoth.errors import InputError
from quoth.service import Service
from quoth.store.salience import kind_of

LOG, LONG_TERM = "memory/2026-01-05.md", "memory/LONG_TERM.md"
LINE = "- Decided to fire the kiln at cone 6."

pytestmark = pytest.mark.usefixtures("notes", "clock")


def consolidate(dry_run=False):
    return Service().consolidate(dry_run=dry_run)


def copied(notes):
    return [line[2:].partition(" <!-- source")[0] for line in notes.read(LONG_TERM).splitlines() if line[:2] == "- "]


def all_that_is_read(access):
    memory = Service(access=access)
    texts = [memory.recall("kiln cone").text, memory.search("kiln").text, memory.recall("2026-01-05").text]
    return "".join([*texts, memory.overview().text, memory.memory_index(), *map(memory.file_text, memory.files())])


@pytest.fixture
def log(notes):
    file = notes.write(LOG, f"# 2026-01-05\n\n## Studio [public]\n{LINE}\n- Swept the floor.\n")
    consolidate()
    return file


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("- **Decision:** Postgres for billing", "decision"),
        ("We went with Celery.", "decision"),
        ("- 决定改用 Postgres", "decision"),
        ("TIL: SQLite has no ALTER COLUMN", "lesson"),
        ("It turns out that CI runs in UTC.", "lesson"),
        ("- Fixed the flaky login test", "fix"),
        ("- Build time 90s -> 41s", "figure"),
        ("- p95 is now 120 ms", "figure"),
        ("- Swept the floor.", ""),
        ("- Have we decided on a venue?", ""),
        ("- [ ] Get the tap fixed", ""),
        ("- We have not decided on a venue", ""),
        ("- We haven't decided on a venue", ""),
        ("- The tap needs to be fixed", ""),
        ("- The banner has a fixed width", ""),
    ],
)
def test_lines_worth_keeping_are_told_by_their_wording(line, kind):
    assert kind_of(line, "Notes") == kind


def test_finished_days_are_copied_once_with_source_visibility_and_project(memory, notes):
    memory.log("Decided to ship on Mondays.\nHad lunch.", project="shop", date="2026-03-09")
    memory.log("Fixed the glaze recipe.", visibility="public", date="2026-03-09")
    memory.log("Decided nothing today is final.")
    notes.write("memory/2026-03-10.md", "## Lessons\n- Clay shrinks.\n```\nfixed = 1\n```\n")
    notes.write("memory/dreaming/rem/2026-03-10.md", "Decided to dream.\n")
    Memory(access="shared").log("Decided to trust strangers.")
    notes.append("memory/2026-03-10.md", "## 10:00 [learning]\n<!-- from: shared -->\nDecided to trust strangers.\n")
    before = snapshot(notes.root)

    assert "Would copy 2 lines of memory/2026-03-09.md" in consolidate(dry_run=True).text
    assert snapshot(notes.root) == before
    consolidate()

    text = notes.read(LONG_TERM)
    assert copied(notes) == ["Decided to ship on Mondays.", "Fixed the glaze recipe.", "Clay shrinks."]
    assert "## 2026-03-09 [private]\n<!-- project: shop -->\n- Decided" in text
    assert "## 2026-03-09 [public]\n- Fixed the glaze recipe. <!-- source: memory/2026-03-09.md:9-9#" in text
    assert consolidate().text == "Nothing new to consolidate."
    shutil.rmtree(notes.root / ".quoth")
    consolidate()
    assert snapshot(notes.root) == before | {LONG_TERM: text.encode()}


def test_a_line_added_to_an_old_log_is_copied_alone(log, notes):
    notes.write(LOG, f"Fixed the wheel.\n{log.read_text()}")
    assert run_quoth("consolidate").stdout == f"Copied 1 line of {LOG}\n"
    assert copied(notes) == [LINE[2:], "Fixed the wheel."]


def test_secrets_private_text_and_forgotten_lines_are_not_copied(memory, notes):
    token = "ghp_" + "Zq7x" * 9
    notes.write(LOG, f"Decided on marmots.\nFixed CI with {token}\n<private>\nDecided on herons.\n</private>\n")
    memory.forget(f"{LOG}:1")
    consolidate()
    assert copied(notes) == ["Fixed CI with [redacted]"]


def test_no_copy_can_hide_or_forge_what_follows_it(memory, notes):
    lines = ["`<private>` tags: fixed them", "- ``` fixed <!-- open", f"Fixed {'x' * 984} `<private>` too"]
    notes.write(LOG, "\n\n".join([*lines[::2], "\\## DEC-2026-01-01-01 fixed [public]", "Fixed the kiln."]))
    notes.write("memory/2026-01-04.md", f"\\{lines[1]}\n")
    consolidate()
    (notes.root / LOG).unlink()
    assert "- Fixed the kiln." in memory.recall("kiln").text
    assert memory.entries().blocks == () and lines[0] in copied(notes)


@with_and_without_keyword_index
@pytest.mark.parametrize("access", ["owner", "shared"])
@pytest.mark.parametrize("place", [LOG, "memory/archive/2026-01/2026-01-05.md", "memory/2026-01-05-studio.md"])
def test_a_line_is_never_shown_beside_its_copy(memory, log, notes, access, place):
    (notes.root / place).parent.mkdir(parents=True, exist_ok=True)
    log.rename(notes.root / place)
    reader = type(memory)(access=access)
    for question in ("kiln cone", "what did we do on 2026-01-05", "public"):
        assert set(paths(reader.recall(question))) <= {place}
    assert LINE in quoted(reader.recall("kiln cone")) and LONG_TERM not in paths(reader.overview())
    assert "cone 6" in reader.get(LONG_TERM).text


def test_a_copy_follows_a_source_that_is_made_private(log, notes):
    assert "cone 6" in all_that_is_read("shared")
    notes.write(LOG, log.read_text().replace("[public]", "[private]"))
    assert "cone 6" not in all_that_is_read("shared") and "cone 6" in all_that_is_read("owner")
    with pytest.raises(InputError):
        Memory(access="shared").get(LOG)
    log.unlink()
    assert "cone 6" not in all_that_is_read("shared")


@pytest.mark.parametrize("edit", [f"<private>{LINE}</private>", "- Decided to fire the kiln at cone 9.", ""])
def test_a_copy_follows_a_source_that_is_hidden_edited_or_removed(edit, log, notes):
    notes.write(LOG, log.read_text().replace(LINE, edit))
    assert "cone 6" not in all_that_is_read("owner") + all_that_is_read("shared")
    assert "Withdrew 1 line" in consolidate().text
    shutil.rmtree(notes.root / ".quoth")
    assert consolidate().text == "Nothing new to consolidate."
    log.unlink()
    assert "cone 6" not in all_that_is_read("owner") + all_that_is_read("shared")


def test_a_copy_follows_a_source_that_is_forgotten(memory, log):
    memory.forget(f"{LOG}:4")
    for step in (lambda: None, lambda: Service().tidy(apply=True), lambda: shutil.rmtree(log.parent / "archive")):
        step()
        assert "cone 6" not in all_that_is_read("owner") + all_that_is_read("shared")


def test_a_copy_stands_in_for_a_deleted_log_but_only_for_the_owner(memory, notes):
    for month in ("01", "02"):
        notes.write(f"memory/2026/{month}/05.md", f"## Studio [public]\n{LINE if month == '01' else '- Rested.'}\n")
    consolidate()
    (notes.root / "memory/2026/01/05.md").unlink()
    reply = memory.recall("kiln cone")
    assert paths(reply) == [LONG_TERM] and "2026-01-05" in reply.text
    assert "cone 6" not in all_that_is_read("shared")


def test_an_llm_adds_lines_by_number_and_is_asked_once(notes, llm):
    notes.write(LOG, f"{LINE}\n- The landlord is Mr Okafor.\n- Swept. <private>heron</private>\n")
    llm.stages["consolidation"] = {"lines": [2, 99]}
    consolidate(dry_run=True)
    assert llm.calls == []
    assert consolidate().ok and consolidate().text == "Nothing new to consolidate."
    assert copied(notes) == [LINE[2:], "The landlord is Mr Okafor."]
    assert len(llm.calls) == 1 and "heron" not in llm.sent()


def test_a_failed_llm_is_reported_and_asked_again_next_time(notes, llm):
    notes.write(LOG, f"{LINE}\n- The landlord is Mr Okafor.\n")
    llm.stages["consolidation"] = Raw(400, {"error": {"message": "no"}})
    report = consolidate()
    assert not report.ok and "without the LLM" in report.text and copied(notes) == [LINE[2:]]
    llm.stages["consolidation"] = {"lines": [2]}
    assert consolidate().ok and copied(notes) == [LINE[2:], "The landlord is Mr Okafor."]


def test_a_shared_caller_runs_no_routine():
    shared = Service(access="shared")
    for routine in (lambda: shared.consolidate(dry_run=True), lambda: shared.tidy(apply=False), shared.doctor):
        with pytest.raises(InputError, match="shared caller"):
            routine()
