"""Dates in questions, and `as_of`."""

from datetime import date

import pytest
from support import fact, paths, quoted, with_and_without_keyword_index

from quoth import InputError
from quoth.search.dates import find_periods

WEDNESDAY = date(2026, 3, 11)
PHRASES = {
    "today": "2026-03-11",
    "Yesterday": "2026-03-10",
    "yesterday's standup": "2026-03-10",
    "last night": "2026-03-10",
    "the day before yesterday": "2026-03-09",
    "three days ago": "2026-03-08",
    "10 days ago": "2026-03-01",
    "twenty days ago": "2026-02-19",
    "two weeks ago": "2026-02-23 to 2026-03-01",
    "a month ago": "2026-02-01 to 2026-02-28",
    "this week": "2026-03-09 to 2026-03-15",
    "last week": "2026-03-02 to 2026-03-08",
    "the week before last": "2026-02-23 to 2026-03-01",
    "the previous week": "2026-03-02 to 2026-03-08",
    "last weekend": "2026-03-07 to 2026-03-08",
    "over the weekend": "2026-03-07 to 2026-03-08",
    "last month": "2026-02-01 to 2026-02-28",
    "last quarter": "2025-10-01 to 2025-12-31",
    "last year": "2025-01-01 to 2025-12-31",
    "in the last 7 days": "2026-03-04 to 2026-03-11",
    "in the last 24 hours": "2026-03-10 to 2026-03-11",
    "the past week": "2026-03-04 to 2026-03-11",
    "on Monday": "2026-03-09",
    "last Wednesday": "2026-03-04",
    "Tuesday last week": "2026-03-03",
    "since Monday": "2026-03-09 to 2026-03-11",
    "since last week": "2026-03-02 to 2026-03-11",
    "before March": "up to 2026-02-28",
    "after March 5": "2026-03-06 to 2026-03-11",
    "in March": "2026-03-01 to 2026-03-31",
    "in May": "2025-05-01 to 2025-05-31",
    "last March": "2025-03-01 to 2025-03-31",
    "March 2024": "2024-03-01 to 2024-03-31",
    "early February": "2026-02-01 to 2026-02-09",
    "late March": "2026-03-21 to 2026-03-31",
    "the end of last month": "2026-02-19 to 2026-02-28",
    "the last week of January": "2026-01-25 to 2026-01-31",
    "last spring": "2025-03-01 to 2025-05-31",
    "in Q4": "2025-10-01 to 2025-12-31",
    "Q3 2025": "2025-07-01 to 2025-09-30",
    "in 2024": "2024-01-01 to 2024-12-31",
    "March 5th": "2026-03-05",
    "the 5th of March": "2026-03-05",
    "Mar 5, 2025": "2025-03-05",
    "5 March 2025": "2025-03-05",
    "Feb 29": "2024-02-29",
    "2026-03-05": "2026-03-05",
    "on 2026-03-05.": "2026-03-05",
    "2026/3/5": "2026-03-05",
    "2026-03-05T14:30": "2026-03-05",
    "2026-02": "2026-02-01 to 2026-02-28",
    "25/02/2026": "2026-02-25",
    "02/25/2026": "2026-02-25",
    "5.3.2026": "2026-03-05",
    "March 2-5": "2026-03-02 to 2026-03-05",
    "from March 2 to 5": "2026-03-02 to 2026-03-05",
    "from March 2 to March 5": "2026-03-02 to 2026-03-05",
    "from March 2 to 5 April 2025": "2025-03-02 to 2025-04-05",
    "between January and February": "2026-01-01 to 2026-02-28",
    "from December to February": "2025-12-01 to 2026-02-28",
    "2026-03-02 to 2026-03-05": "2026-03-02 to 2026-03-05",
    "2026-03-02..2026-03-05": "2026-03-02 to 2026-03-05",
    "Monday to Friday": "2026-03-02 to 2026-03-06",
    "昨天": "2026-03-10",
    "大前天": "2026-03-08",
    "三天前": "2026-03-08",
    "上周": "2026-03-02 to 2026-03-08",
    "上上周": "2026-02-23 to 2026-03-01",
    "上周五": "2026-03-06",
    "上个月": "2026-02-01 to 2026-02-28",
    "最近三天": "2026-03-08 to 2026-03-11",
    "3月5号": "2026-03-05",
    "三月五日": "2026-03-05",
    "2025年3月5日": "2025-03-05",
    "去年十二月": "2025-12-01 to 2025-12-31",
    "3月下旬": "2026-03-21 to 2026-03-31",
    "3月2日到5日": "2026-03-02 to 2026-03-05",
    "周一以来": "2026-03-09 to 2026-03-11",
    "３月５日": "2026-03-05",
}
NOT_DATES = [
    "may I deploy",
    "we sat in the sun",
    "April said no",
    "march the troops",
    "Python 3.12.4",
    "port 2024",
    "in 2000 ms",
    "this may break",
    "upgrade to Spring Boot",
    "the last day of school",
    "half is 1/2",
    "2026-13-45",
    "February 30",
    "DEC-2026-03-09-01",
    "每周一开会",
]


@pytest.mark.parametrize(("phrase", "period"), PHRASES.items())
def test_a_phrase_names_its_period(phrase, period):
    assert [str(mention.readings[0]) for mention in find_periods(f"what about {phrase}", WEDNESDAY)] == [period]


@pytest.mark.parametrize("text", NOT_DATES)
def test_ordinary_words_are_no_dates(text):
    assert find_periods(text, WEDNESDAY) == []


@pytest.fixture
def diary(notes, clock):
    days = {
        "2023-03-05": "What we did last week and yesterday: nothing",
        "2026-02-12": "Ordered the tiles",
        "2026-03-03": "Plastered a wall",
        "2026-03-05": "Grouted the shower",
        "2026-03-10": "Hung a mirror",
    }
    for day, line in days.items():
        notes.write(f"memory/{day}.md", f"# {day}\n\n- {line}\n")


@with_and_without_keyword_index
@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("what did we do yesterday", ["03-10"]),
        ("what did we do last week", ["03-03", "03-05"]),
        ("what happened in March", ["03-03", "03-05", "03-10"]),
        ("2026-03-05", ["03-05"]),
        ("what have we been working on lately", ["03-03", "03-05", "03-10"]),
        ("最近做了什么", ["03-03", "03-05", "03-10"]),
        ("3月5号", ["03-05"]),
        ("上周我们做了什么", ["03-03", "03-05"]),
    ],
)
def test_a_period_alone_gets_its_notes_by_day(memory, diary, question, days):
    reply = memory.recall(question)
    assert paths(reply) == [f"memory/2026-{day}.md" for day in days]
    assert reply.outcome == "found"


def test_an_empty_period_is_named(memory, diary):
    assert memory.recall("what did we do in January").text.startswith("No memory found in scope memory for 2026-01-01")


def test_a_busy_day_does_not_crowd_out_the_others(memory, notes, diary):
    notes.write("memory/2026-03-04.md", "".join(f"- Carried box {number} up the stairs\n" for number in range(500)))
    reply = memory.recall("what did we do last week", max_tokens=400)
    assert {"- Plastered a wall", "- Grouted the shower"} <= set(quoted(reply))
    assert "Not every line is shown" in reply.text


def test_decisions_of_a_period_come_before_its_chatter(memory, notes, clock):
    notes.write("memory/2026-03-04.md", "- Had some tea\n" * 200 + "- We decided to drop the mobile app\n")
    memory.store("Invoices go out weekly", reason="Cash flow", since="2026-03-02")
    memory.store("Invoices are in euros", reason="Most clients", since="2026-01-02")
    reply = memory.recall("all decisions from March", max_tokens=300)
    assert {"Invoices go out weekly", "- We decided to drop the mobile app"} <= set(quoted(reply))
    assert "euros" not in reply.text


@with_and_without_keyword_index
def test_a_date_prefers_its_period(memory, notes, clock):
    notes.write("memory/2026-01-15.md", "Deployed the billing service")
    notes.write("memory/2026-03-05.md", "Deployed the search service")
    assert paths(memory.recall("what was deployed in January"))[0] == "memory/2026-01-15.md"


@with_and_without_keyword_index
@pytest.mark.parametrize(
    ("as_of", "day"),
    [("2026-03-04", "2026-03-04"), ("2026-03-04T23:30:00Z", "2026-03-04"), ("last month", "2026-02-28")],
)
def test_as_of_leaves_out_later_logs_and_repeats_the_day(memory, diary, as_of, day):
    for read in (memory.recall, memory.search):
        reply = read("tiles shower mirror", as_of=as_of)
        assert set(paths(reply)) == {"memory/2026-02-12.md"}
        assert f"As of {day}." in reply.text


def test_yesterday_counts_from_as_of(memory, diary):
    assert paths(memory.recall("what did we do yesterday", as_of="2026-03-04")) == ["memory/2026-03-03.md"]


@pytest.mark.parametrize("value", ["soon", "2026-02-30", "0001-01-01", "March 45", "not yesterday"])
def test_a_day_that_cannot_be_read_is_refused(memory, clock, value):
    with pytest.raises(InputError, match="`as_of` must be a real date"):
        memory.recall("tiles", as_of=value)


def test_an_ambiguous_day_is_never_guessed_for_a_write(memory, clock):
    with pytest.raises(InputError, match="2026-01-02 or 2026-02-01"):
        fact(memory, "The lease began", since="01/02/2026")
