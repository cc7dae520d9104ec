"""Threads for the kernels, which release the interpreter's lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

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
    pending: deque[_Task[Result]] = deque()
    with _Pool(threads) as pool:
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
    queues: list[deque[_Task[object]]] = [deque() for _ in consumers]
    with _Pool(threads) as pool:
        for item in items:
            inline = threads == 1 or is_small(item)
            for (consume, in_order), pending in zip(consumers, queues, strict=True):
                while len(pending) >= (1 if in_order else threads):
                    pending.popleft().result()
                if inline:
                    consume(item)
                else:
                    pending.append(pool.submit(consume, item))
        for pending in queues:
            for task in pending:
                task.result()


class _Task(Generic[Result]):
    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = [work]  # dropped once it is done, with whatever it holds
        self._error: BaseException | None = None
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def run(self) -> None:
        try:
            self._result = self._work.pop()()
        except BaseException as error:
            self._error = error
        self._unfinished.release()

    def result(self) -> Result:
        with self._unfinished:
            if self._error is not None:
                raise self._error
            return self._result


class _Pool:
    """`ThreadPoolExecutor` would add 3 ms to every start. On exit, the tasks that have not begun are dropped."""

    def __init__(self, threads: int) -> None:
        self._most_threads, self._threads, self._is_open = threads, 0, True
        self._tasks: SimpleQueue[_Task[Any] | None] = SimpleQueue()

    def submit(self, work: Callable[[Item], Result], item: Item) -> _Task[Result]:
        self._tasks.put(task := _Task(partial(work, item)))
        if self._threads < self._most_threads:
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        return task

    def _serve(self) -> None:
        while (task := self._tasks.get()) and self._is_open:
            task.run()
            del task
        self._tasks.put(None)  # for the next thread

    def __enter__(self) -> "_Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._tasks.put(None)
