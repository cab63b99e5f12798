"""The loop when notes change under it, time runs out, or a model's words only look wrong."""

from datetime import date, timedelta

import pytest
from provider import HANG, Provider, Raw
from support import assert_quotes_are_on_disk, fact, quoted

from quoth import Memory, StorageError
from quoth.llm.session import Session
from quoth.rlm.tokens import estimate
from quoth.store import durable

KILN = "memory/2026-03-05.md"
DOWN = Raw(503, "down", {"retry-after": "0"})


def claiming(text, *citations):
    return {"claims": [{"text": text, "citations": list(citations)}]}


def test_a_line_that_moved_while_the_model_read_is_found_again(llm, notes):
    capable = llm.stages["synthesis"]

    def edit_then_answer(call):
        notes.write(KILN, "Above.\n" * 9 + notes.read(KILN))
        return capable(call)

    llm.stages["synthesis"] = edit_then_answer
    reply = Memory().recall("When is the kiln booked?")
    assert reply.text.startswith("Partial: The notes changed")
    assert "13: - The kiln is booked for Friday." in reply.text
    assert_quotes_are_on_disk(reply, notes)


def test_an_append_while_the_model_reads_costs_nothing(llm, notes):
    capable = llm.stages["synthesis"]
    llm.stages["synthesis"] = lambda call: notes.append(KILN, "- Swept up.\n") or capable(call)
    assert Memory().recall("When is the kiln booked?").text.startswith("- It is on Friday.")


def test_files_that_there_was_no_time_to_read_are_no_empty_memory(llm, monkeypatch):
    monkeypatch.setattr(Session, "time_used", 0.8)
    llm.stages["manager"] = {"files": [KILN]}
    assert Memory().recall("When do we fire pottery?").text.startswith("Partial: Reading stopped at QUOTH_LLM_DEADLINE")


def test_a_failed_follow_up_still_answers_from_what_was_read(llm):
    llm.stages["manager"] = [llm.stages["manager"], "not JSON"]
    reply = Memory().recall_deep("kiln")
    assert reply.outcome == "partial"
    assert "Friday" in reply.answer


def test_an_outdated_pick_stands_below_its_correction_even_when_the_model_fails(llm, notes):
    plain = Memory(llm="off")
    fact(plain, "I live in Seattle.", key="home")
    fact(plain, "I moved to Bellevue.", key="home")
    notes.write("memory/2020-01-01.md", "- I live in Seattle, by the lake.\n")
    llm.look_for("lake")
    llm.stages["manager"] = [{"files": ["memory/2020-01-01.md"]}, "not JSON"]
    llm.stages["synthesis"] = "not JSON"
    assert quoted(Memory().recall_deep("Which lake?"))[0] == "I moved to Bellevue."


def test_a_provider_that_is_down_is_left_alone_after_a_question_about_a_period(llm):
    llm.stages["worker"] = DOWN
    Memory().recall("What happened in March 2026?")
    llm.calls.clear()
    assert "left alone" in Memory().recall("What happened in March 2026?").text
    assert llm.calls == []


def test_the_main_model_reads_while_the_workers_own_provider_is_down(llm, monkeypatch):
    other = Provider()
    other.stages["worker"] = DOWN
    monkeypatch.delenv("QUOTH_LLM_BASE_URL")
    monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
    monkeypatch.setenv("OLLAMA_HOST", other.url)
    monkeypatch.setenv("QUOTH_WORKER_LLM", "ollama/small")
    try:
        assert [Memory().recall("kiln").outcome for _ in range(2)] == ["partial", "found"]
    finally:
        other.close()
    assert len(other.calls) == 3


def test_a_slow_judge_does_not_take_the_model_from_recall(llm, monkeypatch):
    monkeypatch.setattr("quoth.rlm.judge._DEADLINE_SECONDS", 0.2)
    llm.stages["judge"] = HANG
    memory = Memory()
    fact(memory, "I live in Seattle.")
    assert "not checked" in fact(memory, "I live in Bellevue.").text
    assert memory.recall("kiln").outcome == "found"


def test_a_stored_entry_is_acknowledged_even_if_the_judges_link_cannot_be_written(llm, monkeypatch):
    store = durable.store

    def refuse_links(ledger, draft, now):
        if draft.replaces:
            raise StorageError("The disk is full.")
        return store(ledger, draft, now)

    monkeypatch.setattr(durable, "store", refuse_links)
    llm.stages["judge"] = {"replaces": [1]}
    memory = Memory()
    fact(memory, "I live in Seattle.")
    assert fact(memory, "I live in Bellevue.").text.startswith("Stored")


def test_half_a_character_in_an_error_does_no_harm(llm):
    llm.stages["manager"] = Raw(503, {"error": {"message": "down \ud83d"}}, {"retry-after": "0"})
    assert Memory().recall("kiln").text.encode().startswith(b"Partial:")


def test_a_key_in_the_base_url_is_never_shown(llm, monkeypatch):
    monkeypatch.setenv("QUOTH_LLM_BASE_URL", f"{llm.url}/v1?code=heronheron")
    llm.stages["manager"] = lambda call: Raw(404, f"Cannot POST {call.path}")
    text = Memory().recall("kiln").text
    assert "Cannot POST" in text
    assert "heron" not in text


def test_an_unreadable_address_that_is_overruled_does_no_harm(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://[::1/v1")
    assert Memory().recall("kiln").outcome == "found"


def test_a_refused_field_is_not_taken_for_a_retired_model(llm):
    capable, refusal = llm.stages["manager"], Raw(400, "For this model, reasoning_effort is not available")
    llm.stages["manager"] = lambda call: refusal if "reasoning_effort" in call.body else capable(call)
    assert Memory().recall("kiln").outcome == "found"


@pytest.mark.parametrize(
    ("line", "claim"),
    [
        ("The kiln strips <think> and </think> tags.", "It strips <think> and </think> tags."),
        ("The kiln was Ada, and is Bo.", 'The kiln "Ada" has since been renamed "Bo".'),
        ("The kiln has 27 and 32 inch shelves.", 'It has a 27" shelf and also a 32" one.'),
        ("The kiln answers at kiln.local:8080.", "It is online (kiln.local:8080)."),
    ],
)
def test_a_true_claim_is_kept(llm, notes, line, claim):
    notes.write("memory/kiln.md", f"- {line}\n")
    llm.stages["synthesis"] = claiming(claim, "memory/kiln.md:1")
    assert Memory().recall("kiln").answer.endswith("(memory/kiln.md:1)")


@pytest.mark.parametrize("claim", ['It says "Monday".', "Es ist „für Montag gebucht“.", "C'est « pour lundi »."])
def test_a_short_or_foreign_misquotation_is_dropped(llm, claim):
    llm.stages["synthesis"] = claiming(claim, f"{KILN}:4")
    assert Memory().recall("kiln").answer == ""


def test_a_claim_may_cite_a_heading_that_it_was_shown(llm, notes):
    notes.write("memory/tools.md", "## Gas\n- Its shelf is cracked.\n\n## Electric\n- Its shelf is new.\n")
    llm.look_for("shelf")
    llm.stages["synthesis"] = claiming("The gas one's is cracked.", "memory/tools.md:1", "memory/tools.md:2")
    reply = Memory().recall("cracked or new shelf", max_tokens=200)
    assert reply.answer.endswith("(memory/tools.md:1) (memory/tools.md:2)")
    assert "\n1: ## Gas\n" in reply.text


def test_a_forgotten_description_is_not_sent(llm, notes):
    notes.write("memory/studio.md", "---\ndescription: The heron affair\n---\n- The kiln is old.\n")
    Memory(llm="off").forget("memory/studio.md:2")
    Memory().recall("kiln")
    assert "heron" not in llm.sent()


def test_later_logs_do_not_crowd_the_index_of_a_question_about_the_past(llm, notes):
    for number in range(45):
        notes.write(f"memory/{date(2026, 4, 1) + timedelta(number)}.md", "- Swept up.\n")
    assert "Friday" in Memory().recall("When do we fire pottery?", as_of="2026-03-31").answer


def test_a_summary_owns_up_to_picks_that_did_not_reach_the_answer(llm, notes):
    for day in range(1, 29):
        lines = (f"- Decided on plan {day}.{n}, after a long talk about the shelves and the glaze.\n" for n in range(4))
        notes.write(f"memory/2025-02-{day:02}.md", "".join(lines))
    llm.look_for("Decided")
    reply = Memory().recall("Summarize all decisions from February 2025")
    assert sum(call.user.count("Decided") for call in llm.of("worker")) == 112 > llm.calls[-1].user.count("Decided")
    assert "Left out of 2025-02-01" in reply.text


def test_a_period_of_very_many_long_lines_can_be_split(llm, notes):
    for day in range(1, 21):
        notes.write(f"memory/2025-02-{day:02}.md", "".join(f"- {day}.{n} {'鬱' * 900}\n" for n in range(50)))
    llm.look_for("")
    assert Memory().recall("What happened in February 2025?").blocks


@pytest.mark.parametrize("question", ["kiln", "What happened in March 2026?", "zebra"])
@pytest.mark.parametrize("failing", ["", "manager", "worker", "synthesis"])
def test_every_kind_of_reply_fits_every_budget(llm, question, failing):
    llm.stages[failing] = Raw(400, "This went wrong. " * 20)
    memory = Memory()
    for budget in (50, 64, 90, 130, 200, 260):
        assert estimate(memory.recall(question, max_tokens=budget, as_of="2026-06-01").text) <= budget
