"""The steps of many transcripts as one stream in time order, with few files open."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from vlk.history.transcripts import Steps
from vlk.hosts.past import PastStep


def in_time_order(
    starts: Sequence[float], read: Callable[[int], Steps], most_open: int = 128
) -> Iterator[tuple[int, int, PastStep]]:
    """The transcript's index, the step's mark and the step. Of two at one time, the earlier transcript's is first.

    A transcript is opened when its start is reached. Where too many overlap, the one that is needed last is closed,
    and is read again up to its place.
    """
    due = dict(enumerate(starts))
    queue = sorted((start, index) for index, start in due.items())
    taken = [0] * len(starts)
    reading: dict[int, Steps] = {}
    ahead: dict[int, tuple[int, PastStep]] = {}
    while queue:
        _, index = heapq.heappop(queue)
        if index in ahead:
            yield index, *ahead.pop(index)
            taken[index] += 1
        if index not in reading:
            if len(reading) >= most_open:
                last = max(reading, key=due.__getitem__)
                reading.pop(last).close()
                del ahead[last]
            reading[index] = read(index)
            next(islice(reading[index], taken[index], taken[index]), None)
        if found := next(reading[index], None):
            ahead[index], due[index] = found, found[1].at
            heapq.heappush(queue, (due[index], index))
        else:
            del reading[index]
