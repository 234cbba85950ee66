"""Bad input is an ordinary exception that names its place."""

import copy
import math
import random
import warnings
from datetime import timedelta

import pandas
import pytest

from allotment import InputError, solve


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"work": -1}, "work"),
        ({"work": "soon"}, "work"),
        ({"work": math.nan}, "work"),
        ({"work": object()}, "work"),
        ({"work": timedelta(seconds=-1)}, "work"),
        ({"wrok": 1}, "wrok"),
        ({"after": ["nobody"]}, "nobody"),
        ({"needs": {"cores": math.inf}}, "cores"),
    ],
)
def test_a_fault_names_its_job_and_key(five_jobs, change, words):
    five_jobs["jobs"][2] |= change
    with pytest.raises(InputError, match=f'job "c".*{words}'):
        solve(five_jobs)


def test_a_fault_in_a_table_or_a_file_names_its_row(tmp_path):
    table = pandas.DataFrame({"job": ["a", "b"], "duration": [1, -2]}, index=[70, 71])
    with pytest.raises(InputError, match="row 71: "):
        solve(table, machines=1)
    table.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"t\.csv: line 3: ") as caught:
        solve(tmp_path / "t.csv", machines=1)
    assert caught.value.line == 3
    with pytest.raises(FileNotFoundError, match="missing.csv"):
        solve(tmp_path / "missing.csv")


@pytest.mark.parametrize(
    ("setting", "kind", "words"),
    [
        ({"solver": "best"}, InputError, "the solvers are auto"),
        ({"objective": "speed"}, InputError, "objective"),
        ({"time_limit": -1}, InputError, "0 s or more"),
        ({"time_limit": "1s"}, TypeError, "time_limit"),
        ({"timelimit": 1}, TypeError, "timelimit"),
        ({"seed": -1}, OverflowError, "seed"),
        ({"threads": 0}, InputError, "threads"),
        ({"machines": 0}, InputError, "machines"),
        ({"late": True}, InputError, "late"),
        ({"confidence": 95, "slowdown": 0.1}, InputError, "confidence"),
        ({"slowdown": 0.1}, InputError, "slowdown"),
        ({"move_cost": 1}, InputError, "warm start"),
        ({"memory": "lots"}, InputError, "memory"),
    ],
)
def test_a_bad_setting_is_named(five_jobs, setting, kind, words):
    with pytest.raises(kind, match=words):
        solve(five_jobs, **setting)


def test_no_limit_may_be_spelled_as_infinity(five_jobs):
    assert solve(five_jobs, time_limit=math.inf).makespan == 6


def test_no_value_anywhere_gets_past_an_ordinary_exception():
    loop, deep = [], []
    loop.append(loop)
    for _ in range(500):
        deep = [deep]
    values = [None, True, -1, 0, 1e-300, 1e300, 2**64, 10**400, "", "\ud800", "\0", b"", [], {}, [None], loop, deep]
    machine = {"name": "m", "slots": 2, "speed": 1, "resources": {"cores": 2}, "windows": [{"from": 0}], "family": "f"}
    jobs = [
        {"name": "a", "work": 1, "deadline": 9, "weight": 1, "needs": {"cores": 1}, "family": "g", "fixed_start": 2},
        {"name": "b", "modes": [{"durations": [1], "spends": {"usd": 1}}], "after": [{"job": "a", "lag": 1}]},
    ]
    whole = {"machines": [machine], "jobs": jobs, "budgets": {"usd": 2}, "setups": {"*": {"*": 1}}, "unit": "s"}
    assert solve(whole).makespan == 5
    draw, refused = random.Random(1), 0
    for _ in range(600):
        problem = place = copy.deepcopy(whole)
        while True:
            key = draw.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not isinstance(place[key], dict | list) or draw.random() < 0.2:
                break
            place = place[key]
        place[key] = draw.choice(values)
        with warnings.catch_warnings(action="ignore"):
            try:
                solve(problem, work_limit=1000).to_json()
            except (InputError, UnicodeEncodeError):
                refused += 1
    assert 300 < refused < 600
