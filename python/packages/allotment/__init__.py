"""Decides which job runs on which machine and when, with a verified schedule and a proved bound.

>>> import allotment
>>> jobs = [{"name": "build", "work": 90}, {"name": "test", "work": 50}, {"name": "lint", "work": 30}]
>>> allotment.solve({"jobs": jobs}, machines=2)
<Result optimal: makespan 90, bound 90, 3 placed>
"""

from ._errors import AllotmentError, AllotmentWarning, InputError, PlannerError
from ._model import Model
from ._native import VERSION, Estimator, Forecaster, Planner, delay
from ._parts import Job, Machine, Mode, Resource, Task
from ._reading import ReadOptions
from ._records import Assignment, Dispatch, Estimate, Explanation, JobSpec, MachineSpec, Node, Plan
from ._result import Placed, Result, Unplaced, Verdict
from ._solving import Progress, check, risk, solve

__version__ = VERSION

__all__ = [
    "AllotmentError",
    "AllotmentWarning",
    "Assignment",
    "Dispatch",
    "Estimate",
    "Estimator",
    "Explanation",
    "Forecaster",
    "InputError",
    "Job",
    "JobSpec",
    "Machine",
    "MachineSpec",
    "Mode",
    "Model",
    "Node",
    "Placed",
    "Plan",
    "Planner",
    "PlannerError",
    "Progress",
    "ReadOptions",
    "Resource",
    "Result",
    "Task",
    "Unplaced",
    "Verdict",
    "check",
    "delay",
    "risk",
    "solve",
]
