import multiprocessing
import threading

import numba
import pytest

from lacpaper.numerics.compiled import in_parallel


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)


def both_threads():
    """Each job waits for the other, so they can only end if they run side by side."""
    barrier = threading.Barrier(2, timeout=20)
    return set(in_parallel(lambda _: (barrier.wait(), threading.current_thread())[1], range(2)))


def test_the_same_threads_serve_every_call_even_after_an_error():
    first = both_threads()
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda n: 1 / n, [1, 0, 2])
    assert len(first) == 2 and both_threads() == first


def test_jobs_may_have_jobs_of_their_own():
    found = in_parallel(lambda n: sum(in_parallel(abs, range(-n, 0))), range(2, 6))
    assert found == [3, 6, 10, 15]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    both_threads()
    child = multiprocessing.get_context("fork").Process(target=both_threads, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
