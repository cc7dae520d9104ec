import threading
import time

import pytest

from spatt.workers import feed, ordered_map


def no_thread_stays(before):
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_come_in_order_from_so_many_threads(threads):
    before, used = set(threading.enumerate()), set()

    def work(number):
        used.add(threading.get_ident())
        time.sleep(number % 3 / 2000)
        return -number

    assert list(ordered_map(work, range(60), threads)) == [-number for number in range(60)]
    assert len(used) <= threads
    no_thread_stays(before)


def test_an_error_comes_in_its_turn_and_drops_the_work_that_waits():
    before, begun, go_on = set(threading.enumerate()), [], threading.Event()

    def work(number):
        begun.append(number)
        if number == 1:
            raise KeyError(number)
        return number == 0 or go_on.wait()

    results = ordered_map(work, range(50), 2, ahead=50)
    assert next(results)
    with pytest.raises(KeyError):
        next(results)
    go_on.set()
    no_thread_stays(before)
    assert max(begun) <= 3


def test_every_consumer_gets_every_item():
    in_order, in_any = [], []
    feed(range(200), [(in_order.append, True), (in_any.append, False)], 3, lambda number: number % 7 == 0)
    assert in_order == sorted(in_any) == list(range(200))
