"""Made-up weeks on the sample's web shop, before Vlk and with it, so that the demo has a briefing and a report."""

import random
from itertools import count

from vlk.capture.delivery import Delivery
from vlk.capture.observe import observe
from vlk.capture.receive import receive
from vlk.capture.record import apply
from vlk.capture.storable import episode_of
from vlk.db.engine import Engine
from vlk.history.sql import close_sessions
from vlk.hosts.records import Occasion, Record, Speaker
from vlk.model import DAY, HOUR, Edit, Scope, Step
from vlk.text.digest import digest

_DAYS, _DAYS_WITH_VLK = 42, 21
_PASSED = "............                                                             [100%]\n12 passed in 0.61s\n"

# The wrong call, what it prints, and the call that works with what that prints.
_TRAPS = (
    ("pytest tests/unit", "bash: pytest: command not found\n", "uv run pytest tests/unit", _PASSED),
    ("yarn test", "bash: yarn: command not found\n", "bun test", " 31 pass\n 0 fail\nRan 31 tests across 6 files.\n"),
    (
        "cargo test --lib",
        "error: no library targets found in package `rates`\n",
        "cargo test",
        "test result: ok. 9 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.02s\n",
    ),
)
_TASKS = (
    ("Show the VAT number on invoices for companies.", "shop/invoices.py"),
    ("Free shipping should start at 50 euros, not above it.", "rates/src/zones.rs"),
    ("Let a customer remove a coupon at the checkout.", "web/checkout.ts"),
    ("Send the order mail only once when the webhook is retried.", "shop/webhooks.py"),
    ("Sort the order history with the newest first.", "shop/orders.py"),
    ("Keep the basket when a guest logs in.", "web/cart.ts"),
    ("Print the return address on parcel labels.", "shop/labels.py"),
)
_NO_WEIGHT = """\
Traceback (most recent call last):
  File "shop/labels.py", line 52, in render
    grams = parcel["weight"]
KeyError: 'weight'
"""


class _Agent:
    """With Vlk its events take the road of a hook's. Before, they take that of `learn`, which keeps no chat."""

    def __init__(self, engine: Engine, scope: Scope, start: float, has_vlk: bool) -> None:
        self._now, self._has_vlk, self._ids = start, has_vlk, count()
        self._engine = engine._replace(clock=lambda: self._now)
        self._scope = scope._replace(session=digest(str(start), size=16), host="claude")

    async def event(self, kind: Occasion, *records: Record) -> str:
        engine, scope = self._engine, self._scope
        self._now += 25
        seen = tuple(observe(record.step, scope, engine.settings) for record in records if record.step)
        if self._has_vlk:
            chat = tuple(episode_of(record, scope) for record in records)
            return await receive(engine, Delivery(kind, scope, self._now, seen, chat), True, float("inf"))
        async with engine.db.write() as db:
            for each in seen:
                await apply(engine, scope, each, self._now, history=True)
            await close_sessions(db, [scope])
        return ""

    async def say(self, speaker: Speaker, text: str) -> None:
        await self.event("pause", Record(str(next(self._ids)), speaker, text))

    async def call(self, *steps: Step) -> None:
        made = [step._replace(call_id=str(next(self._ids))) for step in steps]
        await self.event("step", *(Record(step.call_id, "tool", step=step) for step in made))

    async def edit(self, path: str, old: str, new: str) -> None:
        await self.call(Step(f"Edit {path}", "", 0, "edit", edits=(Edit(path, f"-{old}\n+{new}"),)))


async def fill(engine: Engine, scope: Scope) -> None:
    """They end an hour before the engine's present time."""
    chance, now = random.Random(3), engine.clock()
    for ago in range(_DAYS, 0, -2):
        agent = _Agent(engine, scope, now - ago * DAY, has_vlk=ago <= _DAYS_WITH_VLK)
        await _ordinary_task(agent, chance, *_TASKS[ago % len(_TASKS)])
    await _hard_task(_Agent(engine, scope, now - HOUR, has_vlk=True))


async def _ordinary_task(agent: _Agent, chance: random.Random, prompt: str, path: str) -> None:
    briefing = await agent.event("start")
    await agent.say("user", prompt)
    await agent.call(*(Step(other, "", 0, "read") for _, other in chance.sample(_TASKS, 6)))
    await agent.say("assistant", f"The change belongs in `{path}`. I will make it, and then run the tests.")
    await agent.call(Step(f"Edit {path}", "", 0, "edit", edits=(Edit(path),)))
    for wrong, error, right, output in chance.sample(_TRAPS, 2):
        if chance.random() < (0.2 if wrong.split()[0] in briefing else 0.7):
            await agent.call(Step(wrong, error, 127))
        await agent.call(Step(right, output, 0))
    await agent.call(Step("uv run ruff check .", "All checks passed!\n", 0))
    await agent.say("assistant", "That is done, and the tests pass.")
    await agent.event("end")


async def _hard_task(agent: _Agent) -> None:
    command, path, line = "uv run python -m shop.labels", "shop/labels.py", 'grams = parcel["weight"]'
    await agent.event("start")
    await agent.say("user", "Printing labels crashes for gift cards. Find out why, and fix it.")
    await agent.call(Step(path, "", 0, "read"), Step('Grep {"pattern": "weight", "path": "shop"}', path, 0, "other"))
    await agent.call(Step(command, _NO_WEIGHT, 1))
    await agent.say("assistant", "The weight seems to have the wrong type. I will convert it.")
    for old, new in ((line, 'grams = int(parcel["weight"])'), ('int(parcel["weight"])', 'float(parcel["weight"])')):
        await agent.edit(path, old, new)
        await agent.call(Step(command, _NO_WEIGHT, 1))
    await agent.say("assistant", "Converting cannot help: a gift card is not posted, so it has **no** `weight` at all.")
    await agent.edit("shop/orders.py", "parcels = order.items", "parcels = [x for x in order.items if x.is_posted]")
    await agent.call(Step(command, "Wrote 3 labels.\n", 0))
    await agent.say("assistant", "Fixed. Gift cards no longer get a parcel label.")
    await agent.event("end")
