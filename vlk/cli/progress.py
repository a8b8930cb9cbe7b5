"""A progress bar on stderr, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SHOWN_AFTER = 0.3  # seconds


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and of how much (0 if that is unknown)."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=3)
    task, due = bar.add_task(label), time.monotonic() + _SHOWN_AFTER

    def show(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 0.05
            bar.update(task, completed=done, total=total or None)
            bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
