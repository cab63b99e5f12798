"""Replacing and forgetting, and how every read obeys them."""

import shutil

import pytest
from support import current, fact, places, quoted, snapshot, statuses, with_and_without_keyword_index

from quoth import InputError, Memory

pytestmark = pytest.mark.usefixtures("clock")
SEATTLE, BELLEVUE = "I live in Seattle", "I live in Bellevue"


def every_read(memory, question):
    return [read(question) for read in (memory.recall, memory.recall_quick, memory.recall_deep, memory.search)]


@with_and_without_keyword_index
@pytest.mark.parametrize("by", ["key", "replaces"])
def test_a_move_and_a_retraction_read_right_at_each_step(memory, clock, tmp_path, by):
    def check(expected, question="where do I live"):
        for _ in ("with the index", "after it is deleted"):
            assert [statuses(reply) for reply in every_read(memory, question)] == [expected] * 4
            assert current(memory) == [text for status, text in expected if status == "current"]
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)

    clock.set("2026-01-05")
    seattle = fact(memory, SEATTLE, key="home" if by == "key" else "")
    check([("current", SEATTLE)])

    clock.set("2026-02-05")
    bellevue = fact(memory, BELLEVUE, **({"key": "Home"} if by == "key" else {"replaces": seattle.id}))
    assert bellevue.replaced == (seattle.id,)
    for question in ("where do I live", "Seattle", "Bellevue"):
        check([("current", BELLEVUE), ("replaced", SEATTLE)], question)
    assert f"{seattle.id} · replaced 2026-02-05" in memory.recall("Seattle").text

    clock.set("2026-03-05")
    memory.forget(bellevue.id)
    check([])
    for read in (memory.recall, memory.search):
        assert statuses(read("where do I live", as_of="2026-01-04")) == []
        assert statuses(read("where do I live", as_of="January")) == [("current", SEATTLE)]
        assert statuses(read("where do I live", as_of="last month"))[0] == ("current", BELLEVUE)


def test_the_same_key_in_two_projects_replaces_nothing(memory):
    fact(memory, "Runs on MySQL", key="database", project="shop")
    fact(memory, "Runs on SQLite", key="database", project="blog")
    fact(memory, "Runs on Postgres", key="database")
    assert len(current(memory)) == 3
    assert current(memory, project="Shop") == ["Runs on MySQL", "Runs on Postgres"]


def test_replaces_passes_on_the_key_and_the_project(memory):
    first = fact(memory, "Runs on MySQL", key="database", project="shop")
    fact(memory, "Runs on Postgres", replaces=first.id)
    fact(memory, "Runs on SQLite", key="database", project="shop")
    assert current(memory) == ["Runs on SQLite"]


def test_one_entry_may_replace_several_of_other_types(memory):
    olds = [fact(memory, "Tabs in Go"), memory.store("Spaces in Python", type="preference")]
    memory.store("The formatter decides", type="policy", replaces=", ".join(old.id.lower() for old in olds))
    assert current(memory) == ["The formatter decides"]


def test_a_back_dated_entry_displaces_nothing_newer(memory):
    fact(memory, BELLEVUE, key="home")
    receipt = fact(memory, SEATTLE, key="home", since="2020-06-01")
    assert "It is history" in receipt.text
    assert current(memory) == [BELLEVUE]
    assert statuses(memory.recall("live", as_of="2021-01-01")) == [("current", SEATTLE)]
    assert not fact(memory, SEATTLE, key="home", since="2020-06-01").created


def test_a_mistake_that_was_forgotten_does_not_bury_the_truth_stored_after_it(memory):
    memory.forget(fact(memory, BELLEVUE, key="home").id)
    fact(memory, SEATTLE, key="home", since="2020-06-01")
    assert current(memory) == [SEATTLE]


def test_an_entry_dated_ahead_waits_for_its_day(memory, clock):
    fact(memory, SEATTLE, key="home")
    assert "becomes current on 2026-04-01" in fact(memory, BELLEVUE, key="home", since="2026-04-01").text
    assert not fact(memory, BELLEVUE, key="home", since="2026-04-01").created
    assert current(memory) == [SEATTLE]
    assert statuses(memory.recall("where do I live"))[0] == ("current", SEATTLE)
    clock.set("2026-04-01")
    assert current(memory) == [BELLEVUE]


def test_a_plan_that_is_called_off_replaces_nothing(memory, clock):
    fact(memory, SEATTLE, key="home")
    memory.forget(fact(memory, BELLEVUE, key="home", since="2026-04-01").id)
    clock.set("2026-04-02")
    assert current(memory) == [SEATTLE]


def test_since_takes_a_day_ahead_in_words(memory):
    assert "becomes current on 2026-03-12" in fact(memory, "The office is shut", since="tomorrow").text
    assert "becomes current on 2026-04-01" in fact(memory, "Rent is 900", since="next month").text


@with_and_without_keyword_index
def test_an_old_log_line_ranks_below_the_correction(memory, notes):
    notes.write("memory/2026-02-01.md", "- Billing runs on MySQL, and MySQL billing backups are nightly\n")
    fact(memory, "Billing runs on MySQL", key="database")
    fact(memory, "Billing runs on Postgres", key="database")
    for question in ("billing MySQL", "MySQL backups nightly"):
        assert quoted(memory.recall(question))[0] == "Billing runs on Postgres"


def test_a_line_that_openclaw_superseded_is_labelled_and_ranks_last(memory, notes):
    notes.write("USER.md", "<!-- status: superseded -->\n- Editor is vim\n<!-- status: active -->\n- Editor is helix\n")
    reply = memory.recall("editor vim")
    assert [(block.status, block.quotes[0].text) for block in reply.blocks] == [
        ("", "- Editor is helix"),
        ("replaced", "- Editor is vim"),
    ]


def test_a_similar_entry_is_shown_and_repeating_the_call_adds_only_the_link(memory, notes):
    old = fact(memory, "The standup starts at nine")
    new = fact(memory, "The standup starts at ten")
    assert new.similar == (old.id,)
    assert f'replaces="{old.id}"' in new.text
    assert len(current(memory)) == 2

    linked = fact(memory, "The standup starts at ten", replaces=old.id)
    assert (linked.id, linked.replaced) == (new.id, (old.id,))
    assert notes.read("MEMORY.md").count("at ten") == 1
    assert current(memory) == ["The standup starts at ten"]


def test_a_correction_that_narrows_visibility_says_so(memory):
    fact(memory, SEATTLE, key="home", visibility="public")
    assert "narrows visibility" in fact(memory, BELLEVUE, key="home").text
    assert Memory(access="shared").recall("live").blocks == ()


def test_a_repeated_correction_is_stored_once(memory, notes):
    old = fact(memory, SEATTLE)
    new = fact(memory, BELLEVUE, replaces=old.id)
    before = snapshot(notes.root)
    assert fact(memory, BELLEVUE, replaces=old.id).text.startswith(f"Already stored {new.id}")
    assert snapshot(notes.root) == before


def test_going_back_to_an_old_value_is_a_new_entry(memory):
    receipts = [fact(memory, f"Runs on {name}", key="database") for name in ("MySQL", "Postgres", "MySQL")]
    assert all(receipt.created for receipt in receipts)
    for name in ("database", receipts[0].id):
        assert [block.id for block in memory.get(id=name).blocks] == [receipt.id for receipt in reversed(receipts)]


def test_going_back_to_an_old_value_with_its_old_date_is_a_new_entry(memory):
    fact(memory, SEATTLE, key="home", since="2020-06-01")
    wrong = fact(memory, BELLEVUE, key="home")
    fact(memory, SEATTLE, replaces=wrong.id, since="2020-06-01")
    assert current(memory) == [SEATTLE]


def test_naming_a_replaced_or_unknown_entry_points_to_the_current_one(memory, notes):
    old, new = fact(memory, SEATTLE, key="home"), fact(memory, BELLEVUE, key="home")
    before = snapshot(notes.root)
    for name in (old.id, "FACT-2020-01-01-01", "home"):
        with pytest.raises(InputError, match=new.id):
            fact(memory, "I live in Tacoma", replaces=name)
        with pytest.raises(InputError, match=new.id):
            memory.forget(name)
    assert snapshot(notes.root) == before


def test_forgetting_appends_once_and_history_keeps_the_reason(memory, notes):
    entry = fact(memory, SEATTLE)
    before = notes.read("MEMORY.md")
    receipt = memory.forget(entry.id, reason="Misheard")
    assert "stays on disk" in receipt.text
    assert notes.read("MEMORY.md").startswith(before)
    assert not memory.forget(entry.id).created
    assert statuses(memory.get(id=entry.id)) == [("retracted", SEATTLE)]
    assert "Misheard" in memory.get(id=receipt.id).text
    assert memory.recall("Misheard Seattle").blocks == ()
    assert fact(memory, SEATTLE).created


@with_and_without_keyword_index
def test_forgotten_lines_stay_hidden_when_they_move(memory, notes):
    text = "- The spare key is under the flowerpot\n- The bins go out on Monday\n"
    file = notes.write("memory/2026-03-01.md", text)
    notes.write("memory/house.md", "- Spare key: under the flowerpot by the door\n")
    receipt = memory.forget("memory/2026-03-01.md:1")
    assert "## memory/house.md" in receipt.text
    assert notes.read("memory/2026-03-01.md") == text

    notes.write("memory/2026-03-01.md", f"# House\n\n{text}")
    assert "key is under" not in memory.recall("spare key flowerpot").text
    assert "key is under" not in memory.get("memory/2026-03-01.md").text
    assert ("memory/2026-03-01.md", 4) in places(memory.recall("bins"))

    file.unlink()
    notes.write("memory/archive/2026-03-01.md", text)
    assert "key is under" not in memory.recall("spare key flowerpot").text
    assert "key is under" not in memory.overview().text


@pytest.mark.parametrize("filler", ["", " and so on" * 40, " and so on" * 400], ids=["short", "long", "very long"])
def test_a_forgotten_line_does_not_return_as_context(memory, notes, filler):
    notes.write("memory/a, b.md", f"## Heron{filler}\n- Egret{filler}\n  - nests in reeds\n")
    memory.forget("memory/a, b.md:1-2")
    reply = memory.recall("heron egret nests")
    assert quoted(reply) == ["  - nests in reeds"]
    assert "Heron" not in reply.text


def test_an_entry_replaces_lines_of_a_plain_note(memory, notes):
    notes.write("USER.md", "- Lives in Seattle\n")
    receipt = fact(memory, "Moved to Bellevue", replaces="USER.md:1")
    assert not fact(memory, "Moved to Bellevue", replaces="USER.md:1").created
    for question in ("Seattle", "Bellevue"):
        for reply in every_read(memory, question):
            assert [(block.status, block.path) for block in reply.blocks] == [
                ("current", "MEMORY.md"),
                ("replaced", "USER.md"),
            ]
    assert "- Lives in Seattle" in quoted(memory.get(id=receipt.id))
    with pytest.raises(InputError, match=receipt.id):
        fact(memory, "Moved to Tacoma", replaces="USER.md:1")


@pytest.mark.parametrize(
    ("target", "complaint"),
    [
        ("USER.md:9", "has lines 1 to 3"),
        ("USER.md:3-1", "has lines 1 to 3"),
        ("USER.md:2", "blank"),
        ("MEMORY.md:3-4", "Name it by its ID"),
        ("memory/none.md:1", "not a readable text file"),
        ("USER.md", "must be an entry's ID"),
    ],
)
def test_a_wrong_range_is_refused(memory, notes, target, complaint):
    notes.write("USER.md", "- One\n\n- Two\n")
    fact(memory, SEATTLE)
    with pytest.raises(InputError, match=complaint):
        memory.forget(target)


@with_and_without_keyword_index
def test_a_forgotten_line_does_not_bring_up_its_neighbours(memory, notes):
    notes.write("memory/2026-03-05.md", "## Errands\n- The heron statue was sold.\n- Bought bread and milk.\n")
    memory.forget("memory/2026-03-05.md:2")
    assert memory.recall("heron").outcome == "none"
    assert '"heron"' in memory.recall("heron statue bread").text.split("\n")[0]
