"""A few made-up days of work on a web shop, played through the real use cases. The demo's page shows them."""

from itertools import pairwise

from vlk.capture.record import record_step
from vlk.curate import entries as curate
from vlk.db.engine import Engine
from vlk.episodes.storing import store_episode
from vlk.lessons.keeping import time_travel
from vlk.model import DAY, HOUR, MINUTE, Edit, Episode, Scope, Step
from vlk.upkeep.cycle import consolidate

WORKTREE = "/home/dev/shop"

_NO_CURRENCY = """\
Traceback (most recent call last):
  File "/home/dev/shop/shop/invoices.py", line 88, in <module>
    main()
  File "/home/dev/shop/shop/invoices.py", line 41, in render
    symbol = SYMBOLS[order["currency"]]
                     ~~~~~^^^^^^^^^^^^
KeyError: 'currency'
"""
_NO_DATABASE = """\
Traceback (most recent call last):
  File "/home/dev/shop/shop/migrate.py", line 12, in <module>
    connection = socket.create_connection(("localhost", 5432))
ConnectionRefusedError: [Errno 111] Connection refused
"""
_NO_MODULE = """\
Traceback (most recent call last):
  File "/home/dev/shop/shop/labels.py", line 3, in <module>
    import reportlab
ModuleNotFoundError: No module named 'reportlab'
"""
_PRICE_TYPE = """\
web/cart.ts(57,9): error TS2322: Type 'string' is not assignable to type 'number'.

Found 1 error in web/cart.ts:57
"""
_NO_COUPON = """\
web/checkout.ts(23,28): error TS2339: Property 'coupon' does not exist on type 'Basket'.

Found 1 error in web/checkout.ts:23
"""
_MOVED = """\
   Compiling rates v0.4.0 (/home/dev/shop/rates)
error[E0382]: borrow of moved value: `parcel`
  --> rates/src/quote.rs:31:22
   |
29 |     let zone = zone_of(parcel);
   |                        ------ value moved here
31 |     Ok(price(zone, &parcel))
   |                    ^^^^^^^ value borrowed here after move

error: could not compile `rates` (lib) due to 1 previous error
"""
_BUILT = "    Finished `dev` profile [unoptimized + debuginfo] target(s) in 1.84s\n"
_PASSED = "............                                                             [100%]\n12 passed in 0.61s\n"


def _failed_test(file: str, name: str, error: str) -> str:
    return (
        "...........F                                                             [100%]\n"
        "=================================== FAILURES ===================================\n"
        f"{f' {name} ':_^80}\n\nE       {error}\n\n{file}:34: {error.partition(':')[0]}\n"
        "=========================== short test summary info ============================\n"
        f"FAILED {file}::{name} - {error}\n1 failed, 11 passed in 0.74s\n"
    )


_WEBHOOK = _failed_test("tests/test_hooks.py", "test_delivery", "TimeoutError: no event after the wait")
_REFUND = _failed_test("tests/test_refunds.py", "test_partial_refund", "AssertionError: assert 1998 == 1999")


class _Session:
    """One agent's session, on a clock of its own that each step moves on."""

    def __init__(self, engine: Engine, scope: Scope, name: str, host: str, ago: float) -> None:
        self._now = engine.clock() - ago
        self.engine = engine._replace(clock=lambda: self._now)
        self.scope = Scope(scope.project, name, WORKTREE, host)

    async def run(self, command: str, output: str = "", exit_code: int = 0) -> None:
        self._now += 70
        await record_step(self.engine, self.scope, Step(command, output, exit_code))

    async def edit(self, path: str, old: str, new: str) -> None:
        self._now += 45
        await record_step(self.engine, self.scope, Step(path, "", 0, "edit", edits=(Edit(path, f"-{old}\n+{new}"),)))

    async def loop(self, command: str, output: str, path: str, *tries: str) -> None:
        """Fail, then fail again after each rewrite of one line."""
        await self.run(command, output, 1)
        for old, new in pairwise(tries):
            await self.edit(path, old, new)
            await self.run(command, output, 1)

    async def lesson(self, text: str) -> int:
        self._now += MINUTE
        return (await time_travel(self.engine, self.scope, text, prospective=True)).lesson

    async def note(self, episode: Episode) -> str:
        self._now += MINUTE
        return (await store_episode(self.engine, self.scope, episode)).episode_id


async def fill(engine: Engine, scope: Scope) -> None:
    """Play the story into the scope's project. It ends just before the engine's present time."""
    engine = engine._replace(settings=engine.settings._replace(loop_threshold=3))
    limit = await _invoices(_Session(engine, scope, "invoice-totals", "claude", 4 * DAY + 3 * HOUR))
    await _shipping(_Session(engine, scope, "shipping-rates", "codex", 2 * DAY + 5 * HOUR))
    await _webhooks(_Session(engine, scope, "flaky-webhooks", "gemini", DAY + 2 * HOUR), limit)
    await _refunds(_Session(engine, scope, "partial-refunds", "claude", 32 * MINUTE))
    await consolidate(engine)


async def _invoices(session: _Session) -> str:
    await session.run("python -m shop.migrate", _NO_DATABASE, 1)
    await session.run("docker compose up -d db", " Container shop-db-1  Started\n")
    await session.run("python -m shop.migrate", "Applied 2 migrations.\n")
    lesson = await session.lesson("Keep money in integer cents. Convert only when printing.")
    await curate.pin(session.engine, None, lesson, True)

    command, path = "python -m shop.invoices", "shop/invoices.py"
    line = 'symbol = SYMBOLS[order["currency"]]'
    await session.loop(command, _NO_CURRENCY, path, line, 'symbol = SYMBOLS.get(order["currency"])', line)
    await session.edit("shop/orders.py", "SELECT id, total FROM orders", "SELECT id, total, currency FROM orders")
    await session.run(command, "Wrote 14 invoices.\n")
    return await session.note(Episode("The payment API allows 100 requests a minute.", "docs/payments.md", "1"))


async def _shipping(session: _Session) -> None:
    tries = ("let zone = zone_of(parcel);", "let mut zone = zone_of(parcel);", "let zone = zone_of(parcel);")
    await session.loop("cargo build", _MOVED, "rates/src/quote.rs", *tries)
    await session.edit("rates/src/quote.rs", tries[-1], "let zone = zone_of(&parcel);")
    await session.edit("rates/src/zones.rs", "pub fn zone_of(parcel: Parcel)", "pub fn zone_of(parcel: &Parcel)")
    await session.run("cargo build", _BUILT)

    await session.run("pytest tests/test_hooks.py", _WEBHOOK, 1)
    await session.edit("tests/conftest.py", "DELIVERY_WAIT = 2", "DELIVERY_WAIT = 10")
    await session.run("pytest tests/test_hooks.py", _PASSED)
    await session.lesson("Retry the payment API on a 503.")
    text = "Webhooks arrive in the order that they were sent, so the handler can apply each as it comes."
    await session.note(_claim(text, "docs/webhooks.md", "support"))


async def _webhooks(session: _Session, limit: str) -> None:
    command = "pytest tests/test_hooks.py"
    await session.loop(command, _WEBHOOK, "tests/conftest.py", "DELIVERY_WAIT = 2", "DELIVERY_WAIT = 10")
    await session.run(command, _WEBHOOK, 1)
    await session.edit("shop/webhooks.py", "queue.send(event)", "await queue.send(event)")
    await session.run(command, _PASSED)
    text = "On staging, refund.created arrived before charge.succeeded. Webhooks can come out of order."
    await session.note(_claim(text, "staging log", "refute"))
    text = "The payment API allows 25 requests a minute in test mode, and 100 in live mode."
    await session.note(Episode(text, "docs/payments.md", "2", "success", supersedes=limit))
    await session.lesson("Never retry the payment API on a 503.")


async def _refunds(session: _Session) -> None:
    await session.run("python -m shop.labels", _NO_MODULE, 1)
    await session.run("pip install reportlab", "Successfully installed reportlab-4.2.5\n")
    await session.run("python -m shop.labels", "Wrote 3 labels.\n")

    tries = ("line.price = input.value;", "line.price = input.value.trim();", "line.price = input.value;")
    await session.loop("npx tsc --noEmit", _PRICE_TYPE, "web/cart.ts", *tries)
    await session.edit("web/cart.ts", tries[-1], "line.price = toCents(input.value);")
    await session.run("npx tsc --noEmit")
    await session.lesson("Parse every price from a form with toCents().")

    shares = [f"share = {how}(total * ratio)" for how in ("int", "floor", "trunc", "int")]
    await session.loop("pytest tests/test_refunds.py", _REFUND, "shop/refunds.py", *shares)
    await session.run("npx tsc --noEmit", _NO_COUPON, 2)


def _claim(text: str, source: str, polarity: str) -> Episode:
    return Episode(text, source, "1", proposition="webhooks arrive in order", polarity=polarity)
