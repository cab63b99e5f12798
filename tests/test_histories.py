"""Random histories, checked against a model that is simple enough to be plainly right."""

import random
from dataclasses import dataclass
from datetime import date, timedelta

import pytest
from support import current, fact, statuses

from quoth import InputError, Memory

START = date(2026, 3, 1)
TYPES = ["decision", "preference", "fact", "policy"]


@dataclass
class Item:
    id: str
    text: str
    day: date
    project: str
    key: str
    written: int
    replaces: "Item | None" = None
    forgotten: tuple[date, int] | None = None


def current_on(items, day):
    def is_forgotten(item):
        return item.forgotten is not None and item.forgotten[0] <= day

    def displaces(new, old):
        if new.replaces is old:
            return True
        is_rival = old.key and (new.key, new.project) == (old.key, old.project)
        was_withdrawn = is_forgotten(new) and new.forgotten[1] < old.written
        return is_rival and (new.day, new.written) > (old.day, old.written) and not was_withdrawn

    begun = [item for item in items if item.day <= day and not (item.forgotten and item.forgotten[0] < item.day)]
    return [old for old in begun if not is_forgotten(old) and not any(displaces(new, old) for new in begun)]


def take_a_step(chance, memory, items, today, step):
    standing = current_on(items, today)
    ahead = [item for item in items if item.day > today and not item.forgotten]
    action = chance.choice(["store", "store", "date", "date", "replace", "forget", "stale"])
    text, kind = f"Parcel number {step}", chance.choice(TYPES)
    if action == "forget" and standing + ahead:
        item = chance.choice(standing + ahead)
        memory.forget(item.id)
        item.forgotten = (today, step)
    elif action == "replace" and standing:
        old = chance.choice(standing)
        receipt = memory.store(text, type=kind, reason="Why not", replaces=old.id)
        items.append(Item(receipt.id, text, today, old.project, old.key, step, old))
    elif action == "stale" and (ended := [item for item in items if item not in standing + ahead]):
        with pytest.raises(InputError, match="already"):
            fact(memory, text, replaces=chance.choice(ended).id)
    else:
        day = today + timedelta(chance.randint(-4, 3) if action == "date" else 0)
        project, key = chance.choice(["", "shop"]), chance.choice(["", "a", "a", "b"])
        since = str(day) if action == "date" else ""
        spelled = chance.choice([key, key.upper()])
        receipt = memory.store(text, type=kind, reason="Why not", project=project, key=spelled, since=since)
        items.append(Item(receipt.id, text, day, project, key, step))


@pytest.mark.parametrize("seed", range(10))
def test_a_random_history_agrees_with_the_model(notes, clock, seed):
    chance, writers, items, today = random.Random(seed), [Memory(), Memory()], [], START

    def expected(day):
        return sorted(item.text for item in current_on(items, day))

    clock.set(str(today))
    for step in range(24):
        if chance.random() < 0.3:
            today += timedelta(1)
            clock.advance(days=1)
        take_a_step(chance, chance.choice(writers), items, today, step)
        assert current(chance.choice(writers)) == expected(today)

    title, *blocks = notes.read("MEMORY.md").split("\n## ")
    chance.shuffle(blocks)
    notes.write("MEMORY.md", "\n## ".join([title, *blocks]))
    for day in (START + timedelta(offset) for offset in range(-4, (today - START).days + 5, 2)):
        found = statuses(writers[0].recall("parcel", as_of=str(day), max_tokens=9000))
        assert sorted(text for status, text in found if status == "current") == expected(day)


@pytest.mark.parametrize("seed", range(30))
def test_hand_made_links_and_cycles_leave_one_current_entry_for_each_chain(memory, notes, seed):
    chance = random.Random(seed)
    count = chance.randint(1, 6)
    replaces = {number: chance.sample(range(count), min(chance.randint(0, 2), count)) for number in range(count)}
    keys = {number: chance.choice(["", "", "a"]) for number in range(count)}
    blocks = [
        f"## FACT-2026-01-01-{number + 1}\nkey: {keys[number]}\n"
        f"replaces: {', '.join(f'FACT-2026-01-01-{old + 1}' for old in olds)}\n\nParcel {number}\n"
        for number, olds in replaces.items()
    ]
    notes.write("MEMORY.md", "\n".join(blocks))
    standing = current(memory)
    assert standing
    for number in range(count):
        chain = [status for status, _ in statuses(memory.get(id=f"FACT-2026-01-01-{number + 1}"))]
        assert chain == ["current"] + ["replaced"] * (len(chain) - 1)
    assert sum(keys[int(text[-1])] == "a" for text in standing) <= 1
    notes.write("MEMORY.md", "\n".join(reversed(blocks)))
    assert current(memory) == standing
