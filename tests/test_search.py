"""Recall finds what a person would expect it to."""

import unicodedata

import pytest
from support import assert_quotes_are_on_disk, paths, places, quoted, with_and_without_keyword_index

from quoth import InputError

pytestmark = [with_and_without_keyword_index, pytest.mark.usefixtures("clock", "background")]


@pytest.fixture
def background(notes):
    notes.write("memory/garden.md", "# Garden\n- Tomatoes need water daily.\n- The shed roof leaks.\n")
    notes.write("memory/2025-11-02.md", "# 2025-11-02\n- Repainted the hallway.\n- 今天天气很好\n")


@pytest.mark.parametrize(
    ("note", "questions"),
    [
        ("周五下午讨论了数据库迁移方案", ["迁移", "数据库", "迁移方案是什么"]),
        ("金曜日の午後にデータベースの移行計画を話し合った", ["移行", "データベース", "移行計画は何ですか"]),
        ("금요일 오후에 데이터베이스 이전 계획을 논의했다", ["계획", "데이터베이스", "이전 계획은 무엇인가요"]),
        ("Обсудили перенос базы данных", ["перенос", "ПЕРЕНОС базы"]),
        ("我们把Postgres升级到17了", ["postgres", "升级"]),
    ],
)
def test_finds_words_in_any_script(memory, notes, note, questions):
    notes.write("memory/work.md", note)
    for question in questions:
        assert quoted(memory.recall(question))[0] == note


def test_no_word_is_required_and_a_date_does_not_exclude(memory, notes):
    notes.write("memory/2026-01-10.md", "Budget capped at 4k\n")
    assert quoted(memory.recall("what did we agree about the budget last spring"))[0] == "Budget capped at 4k"


def test_the_exact_identifier_comes_first(memory, notes):
    lines = {
        "3.12.4": "Pinned Python 3.12.4 today",
        "3.4.12": "Pinned Python 3.4.12 today",
        "src/db/pool.py": "Leak in src/db/pool.py again",
        "src/pool/db.py": "Leak in src/pool/db.py again",
        "maxRetryCount": "Raised maxRetryCount to five",
        "INV-20417": "Refunded INV-20417 in full",
        "INV-20418": "Refunded INV-20418 in full",
    }
    for number, line in enumerate(lines.values()):
        notes.write(f"memory/note-{'abcdefg'[number]}.md", line)
    for question, line in (lines | {"retry count": lines["maxRetryCount"]}).items():
        assert quoted(memory.recall(question))[0] == line
        assert quoted(memory.search(question))[0] == line


def test_query_syntax_is_plain_text(memory, notes):
    lines = {
        "don't": "We don't deploy late",
        "a/b": "Started the a/b trial",
        "C++": "The engine is C++ throughout",
        "type: decision": "Set type: decision in the form",
        "NOT": "Do NOT reboot",
        "<|endoftext|>": "The model printed <|endoftext|> twice",
    }
    for number, line in enumerate(lines.values()):
        notes.write(f"memory/note-{number}.md", line)
    for question, line in lines.items():
        assert quoted(memory.recall(question))[0] == line
    for question in ('"', "*", "(", "\\", "%", "' OR x=x --"):
        assert memory.recall(question).outcome in ("none", "weak")


@pytest.mark.parametrize("question", ["", " \n", "\x00"])
def test_an_empty_question_is_refused(memory, question):
    with pytest.raises(InputError, match="`query` is empty"):
        memory.recall(question)


def test_accents_and_width_do_not_matter_and_are_quoted_as_stored(memory, notes):
    flight = unicodedata.normalize("NFD", "Flight to Málaga")
    notes.write("memory/a.md", flight)
    notes.write("memory/b.md", "The ＡＰＩ is slow")
    assert quoted(memory.recall("malaga")) == quoted(memory.recall("Málaga")) == [flight]
    assert quoted(memory.recall("api")) == ["The ＡＰＩ is slow"]


def test_other_forms_of_a_word_match(memory, notes):
    notes.write("memory/a.md", "Ana bought two bicycles")
    assert quoted(memory.recall("buy bicycle")) == ["Ana bought two bicycles"]


def test_every_way_of_dating_a_note_counts(memory, notes):
    dated = ["2026-03-05-trip.md", "2026-03-05-1430-2.md", "daily/2026-03-05.md", "report_20260305.md", "2026/03/05.md"]
    for number, name in enumerate(dated):
        notes.write(f"memory/{name}", f"Packed crate number {number} for the move\n")
    notes.write("memory/journal.md", "## 2026-03-05 Visit\nSaw the dentist\n## 2026-03-06 Visit\nSaw the vet\n")
    notes.write("memory/2026-13-45.md", "Fed the axolotl\n")
    reply = memory.recall("what happened on 2026-03-05")
    assert set(paths(reply)) == {f"memory/{name}" for name in [*dated, "journal.md"]}
    assert "Saw the dentist" in reply.text
    assert "Saw the vet" not in reply.text
    assert memory.recall("axolotl").text == "## memory/2026-13-45.md\n1: Fed the axolotl"


def test_a_paragraph_in_twenty_files_is_quoted_once(memory, notes):
    paragraph = "The staging cluster restarts every night at three."
    for day in range(1, 21):
        notes.write(f"memory/2026-02-{day:02}.md", paragraph)
    assert quoted(memory.recall("staging cluster restart")) == [paragraph]
    assert quoted(memory.search("staging cluster restart")) == [paragraph]


def test_a_row_comes_with_its_header(memory, notes):
    rows = "".join(f"| host{number} | {number} |\n" for number in range(200))
    notes.write("memory/hosts.md", f"| Name | Port |\n|---|---|\n{rows}| grafana | 3000 |\n")
    reply = memory.recall("grafana")
    assert {"| Name | Port |", "| grafana | 3000 |"} <= set(quoted(reply))
    assert_quotes_are_on_disk(reply, notes)


def test_an_indented_bullet_comes_with_its_parent(memory, notes):
    items = "".join(f"  - item {number} of the list\n" for number in range(80))
    notes.write("memory/trip.md", f"- Lisbon\n{items}  - Hotel Avenida\n")
    assert {"- Lisbon", "  - Hotel Avenida"} <= set(quoted(memory.recall("avenida")))


def test_a_heading_leads_to_the_lines_below_it(memory, notes):
    notes.write("memory/a.md", "## Wifi\n- Ask at the front desk\n")
    assert "- Ask at the front desk" in quoted(memory.recall("wifi"))


def test_a_file_name_leads_to_its_lines(memory, notes):
    notes.write("memory/sourdough.md", "- Feed it twice daily\n")
    assert quoted(memory.recall("sourdough")) == ["- Feed it twice daily"]


def test_a_topic_file_that_matches_by_description_is_returned_whole(memory, notes):
    steps = [f"{number}. Turn valve {number}" for number in range(1, 9)]
    notes.write("memory/a.md", "---\ndescription: How to bleed the radiators\n---\n" + "\n".join(steps))
    assert set(steps) <= set(quoted(memory.recall("bleed radiators")))


def test_the_newer_of_two_equal_notes_wins(memory, notes):
    notes.write("memory/2025-01-05.md", "Standup is at nine")
    notes.write("memory/2026-03-05.md", "Standup is at ten")
    assert paths(memory.recall("standup")) == ["memory/2026-03-05.md", "memory/2025-01-05.md"]


def test_of_two_equal_notes_the_one_recalled_lately_wins(memory, notes):
    notes.write("memory/a.md", "Standup happens upstairs")
    notes.write("memory/b.md", "Standup happens outdoors")
    assert paths(memory.recall("outdoors")) == ["memory/b.md"]
    before = (notes.root / "memory/b.md").stat().st_mtime_ns
    assert paths(memory.recall("standup")) == ["memory/b.md", "memory/a.md"]
    assert (notes.root / "memory/b.md").stat().st_mtime_ns == before


def test_keywords_find_what_the_question_does_not(memory, notes):
    notes.write("memory/a.md", "Bought a Subaru")
    assert "Bought a Subaru" not in memory.recall("which car").text
    assert quoted(memory.recall("which car", keywords="Subaru Toyota"))[0] == "Bought a Subaru"


def test_search_lists_the_best_hits_first_with_scores_and_ranges(memory, notes):
    notes.write("memory/best.md", "\nThe kiln fires stoneware at cone six\n")
    for number in range(5):
        notes.write(f"memory/other-{number}.md", f"Swept stoneware dust from the kiln for {number} minutes")
    reply = memory.search("kiln stoneware cone", limit=3)
    scores = [block.score for block in reply.blocks]
    assert places(reply)[0] == ("memory/best.md", 2)
    assert 1 < len(scores) <= 3
    assert 1 >= scores[0] >= scores[1] >= scores[-1] >= 0
    assert f"lines 2-2 · score {scores[0]:.2f}" in reply.text


def test_of_two_equal_entries_of_one_day_the_later_comes_first(memory):
    for day in ("Tuesdays", "Thursdays"):
        memory.store(f"Deploys happen on {day}.", type="policy")
    assert "Thursdays" in quoted(memory.recall("when do we deploy"))[0]
