"""Threads for the kernels, which release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int = 0
) -> Iterator[Result]:
    """`map` on several threads that holds at most `ahead` items at once, by default two a thread."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with _pool(threads) as pool:
        for item in items:
            if len(pending) >= (ahead or 2 * threads):
                yield pending.popleft().result()
            pending.append(pool.submit(work, item))
        while pending:
            yield pending.popleft().result()


def feed(
    items: Iterable[Item],
    consumers: Sequence[tuple[Callable[[Item], object], bool]],
    threads: int,
    is_small: Callable[[Item], bool],
) -> None:
    """Give every item to every consumer while the next is made. One marked True takes them one at a time, in order."""
    queues: list[deque[Future[object]]] = [deque() for _ in consumers]
    with ExitStack() as stack:
        pool = None
        for item in items:
            inline = threads == 1 or is_small(item)
            pool = pool or (None if inline else stack.enter_context(_pool(threads)))
            for (consume, in_order), pending in zip(consumers, queues, strict=True):
                while len(pending) >= (1 if in_order else threads):
                    pending.popleft().result()
                if pool is None or inline:
                    consume(item)
                else:
                    pending.append(pool.submit(consume, item))
        for pending in queues:
            for future in pending:
                future.result()


@contextmanager
def _pool(threads: int) -> Iterator["ThreadPoolExecutor"]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
