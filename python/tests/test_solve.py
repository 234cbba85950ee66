import gzip
import io
import json
import pickle
from datetime import time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import numpy
import pandas
import pytest

import allotment
from allotment import AllotmentWarning, InputError, check, solve

TABLE = "job,duration\na,3\nb,3\nc,2\nd,2\ne,2\n"


def test_a_result_has_the_keys_of_schedule_json(five_jobs):
    result = solve(five_jobs)
    assert (result.status, result.makespan, result.lower_bound, result.gap) == ("optimal", 6, 6, 0)
    assert (result.objective, result.objective_value, result.objective_bound) == ("makespan", 6, 6)
    assert dict(result) == json.loads(result.to_json()) == pickle.loads(pickle.dumps(result.to_dict()))
    assert all(getattr(result, key) == value for key, value in result.items())
    assert result.by_job["a"]["machine"] == result.by_job["b"]["machine"]
    assert repr(result) == "<Result optimal: makespan 6, bound 6, 5 placed>"


def test_files_and_tables_mean_the_same(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(TABLE.encode("utf-16")))
    table = pandas.read_csv(io.StringIO(TABLE))
    unnamed = table.set_index("job").rename_axis(None)
    inputs = [tmp_path / "t.csv.gz", str(tmp_path / "t.csv.gz"), io.StringIO(TABLE), TABLE.encode()]
    results = [solve(it, machines=2).placed for it in [*inputs, table, table.set_index("job"), unnamed, table[::-1]]]
    assert all(placed == results[0] for placed in results)
    assert max(row["end"] for row in results[0]) == 6


def test_a_shop_is_told_by_its_extension(tmp_path):
    (tmp_path / "two.jsp").write_text("2 2\n0 3 1 2\n1 4 0 1\n")
    assert solve(tmp_path / "two.jsp").makespan == 6
    assert solve(b"2 2\n0 3 1 2\n1 4 0 1\n", input_format="jsp").makespan == 6


def test_a_table_with_lists_gaps_and_times():
    table = pandas.DataFrame({"job": [1, 2, 3], "duration": pandas.to_timedelta([60, 1.25, 30], unit="s")})
    assert solve(table.assign(after=[None, 1, 2]), machines=3).makespan == 91.25
    assert solve(table.assign(after=[[], [], [1, 2]]), machines=3).critical_path == ["1", "3"]


def test_a_cluster_in_any_form():
    machines = [{"name": "slow"}, {"name": "fast", "speed": 2}]
    for cluster in [machines, {"machines": machines}, pandas.DataFrame({"machine": ["slow", "fast"], "speed": [1, 2]})]:
        assert solve(TABLE.encode(), cluster=cluster).makespan == 4


def test_a_cluster_s_times_are_not_misread():
    cluster = [{"name": "m", "busy_until": [timedelta(hours=1)]}]
    assert solve({"unit": "min", "jobs": [{"name": "a", "work": 1}]}, cluster=cluster).makespan == 61
    with pytest.raises(InputError, match="make them agree"):
        solve(b"job,minutes\na,1\n", cluster=cluster)


def test_times_and_numbers_of_other_types():
    works = [timedelta(minutes=1), numpy.timedelta64(2_000_000_000, "ns"), numpy.int64(3), Decimal("0.5")]
    jobs = [{"name": str(at), "work": work} for at, work in enumerate(works)]
    assert solve({"jobs": jobs}, machines=1, time_limit=timedelta(seconds=1)).makespan == 65.5
    in_minutes = {"unit": "min", "jobs": [{"name": "a", "work": timedelta(hours=1)}, {"name": "b", "work": 30}]}
    result = solve(in_minutes, machines=1, start=time(22))
    assert result.makespan == 90
    assert max(row["end_clock"] for row in result.placed) == "23:30:00"


def test_jobs_that_do_not_fit_have_reasons():
    jobs = [{"name": "x", "work": 4, "deadline": 5, "weight": 2}, {"name": "y", "work": 3, "deadline": 5}]
    result = solve({"jobs": jobs}, machines=1)
    assert (result.status, list(result.reasons), result.conflict["jobs"]) == ("infeasible", ["y"], ["x", "y"])
    assert solve({"jobs": jobs}, machines=1, late="run").by_job["y"]["late"]


def test_rounding_proves_nothing():
    machine = {"name": "a", "speed": 1.5, "windows": [{"from": 0, "until": 60}]}
    with pytest.warns(AllotmentWarning, match="rounding may be why") as caught:
        result = solve({"machines": [machine], "jobs": [{"name": "x", "work": 50}, {"name": "y", "work": 40}]})
    assert (result.status, caught[0].filename) == ("unknown", __file__)


def test_a_move_must_be_worth_its_cost(five_jobs):
    earlier = solve({**five_jobs, "machines": [{"name": "x"}]})
    assert solve(five_jobs, warm_start=earlier, move_cost=timedelta(seconds=5)).makespan == 12
    assert solve(five_jobs, warm_start=earlier.to_dict()).makespan == 6


def test_check_finds_what_was_tampered_with(five_jobs):
    result = solve(five_jobs)
    assert check(five_jobs, result).bound_proved
    rows = [{**row, "end": row["end"] - (row["job"] == "c")} for row in result.placed]
    verdict = check(five_jobs, {"placed": rows})
    assert not verdict
    assert '"c"' in verdict.violations[0]


def test_a_result_is_drawn_and_saved(five_jobs, tmp_path):
    five_jobs["jobs"][0]["name"] = "<script>"
    result = solve(five_jobs)
    assert "<script>" in "".join(ElementTree.fromstring(result._repr_svg_()).itertext())
    for name in ["plan.json", "plan.csv", "plan.svg", "plan.html"]:
        result.save(tmp_path / name)
    assert check(five_jobs, tmp_path / "plan.json")
    assert len(pandas.read_csv(tmp_path / "plan.csv")) == len(result.to_pandas()) == 5
    with pytest.raises(InputError, match="ends in"):
        result.save(tmp_path / "plan.png")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        result.save(tmp_path / "nowhere" / "plan.json")


def test_a_promise_and_its_risk():
    problem = {"machines": [{"name": "a"}], "jobs": [{"name": "x", "work": 100, "cv": 0.5}]}
    result = solve(problem, confidence=0.95, work_limit=10_000_000)
    answer = allotment.risk(problem, result, by=timedelta(seconds=100))
    # The 95% quantile of that lognormal is 194.5, and 59.3% of it lies below its mean.
    assert result.promise == answer["promise"] == pytest.approx(197, abs=6)
    assert answer["chance"] == pytest.approx(0.593, abs=0.02)


def test_a_history_gives_durations():
    history = pandas.DataFrame({"kind": ["a"] * 6, "duration": [10, 11, 9, 10, 10, 10]})
    problem = {"jobs": [{"name": "x", "kind": "a"}]}
    result = solve(problem, machines=1, history=history)
    assert result.makespan == pytest.approx(10, rel=0.1)
    assert check(problem, result, machines=1, history=history)
