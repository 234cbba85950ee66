"""A long search leaves the interpreter free. Each search here would take ten minutes if it did not."""

import os
import signal
import threading

import pytest

from allotment import solve


def test_another_thread_runs_and_ctrl_c_is_heard(hard_shop):
    # A test run that a shell started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    ctrl_c = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt):
        solve(hard_shop, time_limit=600)
    assert solve(hard_shop, work_limit=0).status == "feasible"


def test_progress_comes_on_the_calling_thread_and_may_stop_the_search(hard_shop):
    seen = []

    def report(progress):
        seen.append((threading.current_thread(), progress))
        raise StopIteration

    with pytest.raises(StopIteration):
        solve(hard_shop, time_limit=600, progress=report)
    [(thread, progress)] = seen
    assert thread is threading.current_thread()
    assert progress.makespan >= progress.lower_bound


def test_progress_is_printed_on_request(five_jobs, capsys):
    solve(five_jobs)
    assert capsys.readouterr().err == ""
    solve(five_jobs, progress=True)
    assert "makespan 6" in capsys.readouterr().err
