"""Finding transcripts, and reading them however they were saved."""

import json
import tracemalloc
from datetime import timedelta

import pytest
import zstandard
from clients import BEGAN, claude_code, codex, cold, database, digest, digests, jsonl, live, openclaw, points, save
from hypothesis import given
from hypothesis import strategies as st

from quoth.upkeep.transcripts.records import event_of
from quoth.upkeep.transcripts.streams import MAX_RECORD_BYTES

pytestmark = pytest.mark.usefixtures("notes")


def saying(client, word, **options):
    return client([(f"The {word} kiln is booked.", "")], session=word, **options)


def words(notes):
    return sorted(point.split()[2] for point in points(notes))


@pytest.fixture
def agent(home):
    return home / ".openclaw/agents/main"


@pytest.fixture
def store(agent):
    return agent / "agent/openclaw-agent.sqlite"


def test_each_clients_usual_places_are_read(notes, home, agent, store):
    save(home / ".claude/projects/-w/s.jsonl", saying(claude_code, "alpha"))
    save(home / ".claude/projects/-w/s/subagents/agent-1.jsonl", saying(claude_code, "helper"))
    save(home / ".claude/projects/-w/agent-a1b2c3d.jsonl", saying(claude_code, "helper"))
    save(home / ".codex/sessions/2026/03/05/rollout-s.jsonl", saying(codex, "beta"))
    save(home / ".codex/sessions/2026/03/05/rollout-s.jsonl.zst", zstandard.compress(jsonl(saying(codex, "twin"))))
    save(agent / "sessions/s.jsonl.deleted.2026-03-06.zst", zstandard.compress(jsonl(saying(openclaw, "delta"))))
    save(agent / "sessions/s.trajectory.jsonl", saying(openclaw, "trajectory"))
    before = live(store, saying(openclaw, "gamma"), "gamma").read_bytes()

    assert digest().ok
    assert words(notes) == ["alpha", "beta", "delta", "gamma"]
    assert store.read_bytes() == before


def test_sessions_in_which_others_speak_are_left_out(notes, home, agent, store):
    windows = [
        ("owner", "agent:main:main", "direct", None, None),
        ("group", "agent:main:x", "group", None, None),
        ("helper", "agent:main:y", None, "agent:main:main", None),
        ("mail", "agent:main:z", None, None, "gmail"),
        ("job", "agent:main:cron:7", None, None, None),
    ]
    for session, *_ in windows:
        live(store, saying(openclaw, session), session)
    database(store, "session_windows", *windows, ("frozen", "agent:main:slack:channel:1", None, None, None))
    save(agent / "sessions/cold/ab.jsonl.zst", cold(saying(openclaw, "frozen"), "frozen"))
    deleted = ("deleted", "agent:main:telegram:group:1", "identity", jsonl(saying(openclaw, "deleted")), 1)
    database(store, "session_transcript_archives", deleted)
    save(agent / "sessions/legacy.jsonl", saying(openclaw, "legacy"))
    save(agent / "sessions/sessions.json", json.dumps({"agent:main:discord:group:1": {"sessionId": "legacy"}}).encode())
    helper = saying(codex, "codex")
    helper[0]["payload"]["source"] = {"subagent": "review"}
    save(home / ".codex/sessions/rollout.jsonl", helper)

    assert digest().ok
    assert words(notes) == ["owner"]


def test_only_the_live_branch_is_read_and_its_archive_adds_nothing(notes, store):
    first, second = saying(openclaw, "abandoned"), saying(openclaw, "kept", began=BEGAN + timedelta(minutes=5))[1:]
    live(store, first + second, "abandoned")
    active = [("abandoned", position, len(first) + position) for position in range(len(second))]
    digest(database(store, "session_transcript_active_events", *active))
    assert words(notes) == ["kept"]

    archive = ("abandoned", "agent:main:main", "identity", jsonl(first[:1] + second), 1)
    digest(database(store, "session_transcript_archives", archive))
    assert words(notes) == ["kept"]


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n\n"), ("cp1252", "\n")]
)
def test_a_transcript_reads_the_same_however_it_was_saved(encoding, ending, notes, tmp_path):
    text = ending.join(json.dumps(record, ensure_ascii=False) for record in saying(claude_code, "Málaga")[1:])
    assert digest(save(tmp_path / "s.jsonl", text.encode(encoding))).ok
    assert words(notes) == ["Málaga"]


def test_what_cannot_be_read_is_reported_and_the_rest_is_digested(notes, home, store):
    folder = home / ".codex/sessions"
    save(folder / "good.jsonl", saying(codex, "good"))
    save(folder / "unknown.jsonl", [{"type": "session_meta", "payload": {"id": "x"}}, {"type": "speech"}])
    save(folder / "damaged.jsonl.zst", zstandard.compress(b"x")[:4] + b"\xff" * 50)
    save(store, b"no database" * 100)

    report = digest()

    assert not report.ok and "good kiln" in digests(notes)
    for problem in ("unknown.jsonl yields no messages", "damaged.jsonl.zst cannot be read", "OpenClaw's database"):
        assert problem in report.text


def test_half_a_surrogate_pair_and_deep_nesting_do_no_harm(notes, tmp_path):
    content = b"[" * 100_000 + b"\n" + jsonl(saying(claude_code, "cu\ud83dt"))
    report = digest(save(tmp_path / "s.jsonl", content))
    assert report.ok and "not JSON were skipped (1)" in report.text
    assert words(notes) == ["cu?t"]


def test_an_oversized_record_is_passed_over(notes, tmp_path):
    image = jsonl([{"type": "user", "message": {"content": "x" * MAX_RECORD_BYTES}}])
    report = digest(save(tmp_path / "s.jsonl.zst", zstandard.compress(image + jsonl(saying(claude_code, "next")))))
    assert "skipped" not in report.text and words(notes) == ["next"]


def test_tool_output_streams_through(notes, tmp_path):
    digest(save(tmp_path / "first.jsonl", saying(claude_code, "first")))
    output = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "x " * 50_000}]}}
    file = save(tmp_path / "s.jsonl", [output] * 200 + saying(claude_code, "last"))
    tracemalloc.start()
    try:
        digest(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < file.stat().st_size / 5 and "last" in words(notes)


NAMES = ["type", "payload", "message", "content", "role", "item", "text", "name", "timestamp", "provenance", "source"]
KINDS = ["user", "assistant", "message", "session_meta", "event_msg", "response_item", "item_completed", "UserMessage"]
values = st.recursive(
    st.sampled_from([*KINDS, None, True, 1e300, -5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=5),
)


@given(st.sampled_from(KINDS), values, values)
def test_no_record_crashes_the_reader(kind, body, time):
    event = event_of({"type": kind, "payload": body, "message": body, "timestamp": time})
    assert event is None or isinstance(event.text, str)
