"""What must hold for any text, any bytes and any series of edits."""

import random
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_quotes_are_on_disk, places

from quoth import InputError, Memory
from quoth.search import passages
from quoth.search.analysis import indexed_terms
from quoth.search.question import read_question
from quoth.store import entry_format
from quoth.store.gate import clean, clean_line
from quoth.store.logs import escape_log_text
from quoth.store.notes import parse_note

NOW = datetime(2026, 3, 11, tzinfo=UTC)
STRUCTURE = [
    *["\n", "\n", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", "# ", "## ", "### ", "> ", "- ", "|", "|-|", "`", "**"],
    *[
        "```",
        "~~~",
        "---",
        "===",
        "<!--",
        "-->",
        "<!-- end 3f9a -->",
        "<!-- project: x -->",
        "<h2>",
        "\ufeff",
        "\u2028",
    ],
    *[
        "<<<<<<< a",
        "=======",
        ">>>>>>> b",
        "||||||| c",
        "<private>",
        "</private>",
        "[public]",
        "[private]",
        "\0",
        "\xa0",
    ],
    *[
        "## FACT-2026-01-01-01\n",
        "dec-0000-99-99-1",
        "type: ",
        "written: ",
        "replaces: ",
        "retracts: ",
        "by: ",
        "since: ",
    ],
    *["Fact:", "Reason:", "password: ", "token=", "Zq7Rk2Vx9Lm4", "description: ", "2026-02-30", "word", "会议", "İ"],
]
DATE_WORDS = (
    "in since before after last this late to and ago 999 0 31 3/5 - 9999 1900-01-01 May feb weeks years 十 月 前 上"
)
markdown = st.lists(st.sampled_from(STRUCTURE) | st.text(max_size=2), max_size=25).map("".join)
thorough = settings(max_examples=200)


@thorough
@given(markdown, markdown, markdown)
def test_any_accepted_text_reads_back_as_one_entry(statement, reason, key):
    statement, reason, key = clean(f"{statement}x"), clean(reason), clean_line(key)
    try:
        block = entry_format.render("FACT-2026-03-11-01", "fact", "general", NOW, {"key": key}, statement, reason)
    except InputError:
        assert any(part in (statement + reason + key).lower() for part in ("private>", "password", "token"))
        return
    note = parse_note("MEMORY.md", f"{block}\n\n## FACT-2026-03-11-02\nNext\n".encode())
    assert [(entry.statement, entry.reason, entry.visibility) for entry in note.entries] == [
        (statement, reason, "private"),
        ("Next", "", "private"),
    ]
    assert not (note.entries[0].replaces or note.entries[0].retracts or note.flaws)


@thorough
@given(markdown, st.booleans())
def test_any_log_text_stays_inside_its_section(text, shared):
    body = escape_log_text(clean(f"x{text}x") if shared else clean(f"{text}x"), shared=shared)
    lines = ["## 12:00 [public]" if shared else "## 12:00", *body, "", "## 12:01 [learning]", "Next"]
    note = parse_note("memory/2026-03-11.md", "\n".join(lines).encode())
    sections = [note.section_at(number) for number in range(1, len(body) + 2)]
    assert {(section.visibility, section.project) for section in sections} == {("public" if shared else "private", "")}
    assert (note.section_at(len(lines)).visibility, note.lines[-1]) == ("learning", "Next")


@thorough
@given(st.lists(markdown.map(str.encode) | st.binary(max_size=12), max_size=4).map(b"".join))
def test_no_bytes_crash_a_parser_or_move_a_line(data):
    for path in ("MEMORY.md", "memory/shared/2026-03-11.md"):
        note = parse_note(path, data)
        assert len(note.outline.kinds) == len(note.lines)
        for access in ("owner", "shared"):
            for passage in passages.split(note, access):
                assert all(term and " " not in term for term in indexed_terms(passage))
                assert passage.body()
                for index, line in enumerate(passage.lines):
                    assert line == note.lines[passage.number(index) - 1].rstrip()


@thorough
@given(st.lists(st.sampled_from(DATE_WORDS.split()) | st.text(max_size=3), max_size=8), st.sampled_from([" ", ""]))
def test_any_question_can_be_read(words, space):
    question = read_question(space.join(words), "", date(2026, 3, 11))
    assert all(span.first <= span.last for readings in question.periods for span in readings)


def test_any_note_can_be_recalled_read_and_appended_to(memory, notes, clock):
    chance = random.Random(1)
    for _ in range(30):
        text = "".join(chance.choices(STRUCTURE, k=chance.choice([5, 60])))
        for path in ("MEMORY.md", "memory/2026-03-11.md"):
            notes.write(path, text)
        stored, logged = memory.store("Otters hold hands", type="fact"), memory.log("Otters float")
        assert stored.id in [block.id for block in memory.overview().blocks], text
        assert (logged.path, logged.line + 1) in places(memory.recall("otters word 会议")), text
        assert "Otters hold hands" in memory.get("MEMORY.md", lines=200).text, text


@pytest.mark.parametrize("seed", range(2))
def test_an_incremental_index_matches_the_same_lines_as_a_rebuilt_one(memory, notes, tmp_path, seed):
    chance = random.Random(seed)
    words = ["heron", "otter", "stoat", "badger", "kestrel", "newt", "会议"]
    files = {}

    def new_lines():
        return [f"{chance.choice(['-', '-', '##'])} {chance.choice(words)} {chance.getrandbits(60)}" for _ in range(2)]

    def matches(reader, word):
        reply = reader.recall(word, max_tokens=10_000)
        assert_quotes_are_on_disk(reply, notes)
        return {(block.path, quote.line) for block in reply.blocks for quote in block.quotes if word in quote.text}

    for step in range(30):
        path, other = (f"memory/{name}.md" for name in chance.sample("abcde", 2))
        lines = files.pop(path, [])
        at = chance.randint(0, len(lines))
        edits = [{path: lines[:at] + new_lines() + lines[at:]}] * 4
        files |= chance.choice([*edits, {path: lines[:at] + lines[at + 1 :]}, {path: lines[::-1]}, {other: lines}])
        (notes.root / path).unlink(missing_ok=True)
        for name in files.keys() & {path, other}:
            notes.write(name, "\n".join(files[name]))
        if chance.random() < 0.3:
            memory.index()
        word = chance.choice(words)
        truth = {(name, n) for name, lines in files.items() for n, line in enumerate(lines, 1) if f"- {word}" in line}
        assert matches(memory, word) >= truth
        if step % 10 == 9:
            rebuilt = Memory(cache=tmp_path / f"rebuilt-{step}")
            rebuilt.index()
            assert all(matches(memory, word) == matches(rebuilt, word) for word in words)
