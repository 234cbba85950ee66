"""A problem that is built by calls, with the names that PyJobShop uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from ._errors import InputError
from ._parts import Job, Machine, Mode, Part, Parts, Resource, Task
from ._reading import Objective
from ._result import Result
from ._solving import solve
from ._sources import Time
from ._translation import to_problem

P = TypeVar("P", bound=Part)


class Model:
    """Builds a problem from machines, resources, tasks and their modes.

    A task is what problem JSON calls a job, and a result lists it under its `name`. A job here is a group of tasks.
    Further keyword arguments, here and of `add_machine`, `add_task` and `add_mode`, are keys of problem JSON.

    >>> model = Model()
    >>> saw, mill = model.add_machine(name="saw"), model.add_machine(name="mill")
    >>> cut, shape = model.add_task(name="cut"), model.add_task(name="shape")
    >>> _ = model.add_mode(cut, saw, 3), model.add_mode(shape, mill, 4)
    >>> model.add_end_before_start(cut, shape)
    >>> model.solve().makespan
    7
    """

    def __init__(self, **keys: Any) -> None:
        self._parts = Parts(keys)

    @property
    def machines(self) -> Sequence[Machine]:
        """In the order in which they were added."""
        return self._parts.machines

    @property
    def jobs(self) -> Sequence[Job]:
        """In the order in which they were added."""
        return self._parts.jobs

    @property
    def tasks(self) -> Sequence[Task]:
        """In the order in which they were added."""
        return self._parts.tasks

    def add_machine(self, breaks: Iterable[tuple[Time, Time]] | None = None, *, name: str = "", **keys: Any) -> Machine:
        """Adds a machine, which runs one task at a time and none during its breaks.

        Keys include `slots`, `speed`, `resources`, `tags`, `family` and `busy_until`.
        """
        name = name or f"m{len(self.machines)}"
        return _add(self._parts.machines, Machine(self._parts, name, keys, sorted(breaks or ())))

    def add_renewable(self, capacity: float, *, name: str = "") -> Resource:
        """Adds a resource that tasks on all machines hold while they run, such as workers or licences."""
        return self._add_resource(name, capacity, is_renewable=True)

    def add_consumable(self, capacity: float, *, name: str = "") -> Resource:
        """Adds a resource that tasks use up, such as money."""
        return self._add_resource(name, capacity, is_renewable=False)

    def _add_resource(self, name: str, capacity: float, *, is_renewable: bool) -> Resource:
        name = name or f"r{len(self._parts.resources)}"
        if any(other.name == name for other in self._parts.resources):
            raise InputError(f"there already is a resource {name!r}")
        return _add(self._parts.resources, Resource(self._parts, name, capacity, is_renewable))

    def add_job(
        self,
        weight: float = 1,
        release_date: Time | None = None,
        deadline: Time | None = None,
        due_date: Time | None = None,
        *,
        name: str = "",
    ) -> Job:
        """Adds a group of tasks, such as an order. It ends with its last task.

        A deadline must be kept. A due date may be missed, and counts only under the objective tardiness.
        """
        name = name or f"job{len(self.jobs)}"
        return _add(self._parts.jobs, Job(self._parts, name, weight, release_date, deadline, due_date))

    def add_task(
        self,
        job: Job | None = None,
        earliest_start: Time | None = None,
        *,
        latest_end: Time | None = None,
        name: str = "",
        **keys: Any,
    ) -> Task:
        """Adds a task. It needs a mode, or the key `work` to run on any machine.

        Keys include `family`, `fixed_start`, `needs`, `requires`, `cv` and, outside a job, `weight`.
        """
        if job is not None:
            self._own(job, Job)
        name = name or f"t{len(self.tasks)}"
        return _add(self._parts.tasks, Task(self._parts, name, keys, job, earliest_start, latest_end))

    def add_mode(
        self,
        task: Task,
        resources: Machine | Resource | Iterable[Machine | Resource],
        duration: Time,
        demands: float | Iterable[float] | None = None,
        **keys: Any,
    ) -> Mode:
        """Adds a way to run the task: on at most one machine, with a demand on each resource.

        `demands` follows the order of `resources`; that on a machine means nothing. Keys are `needs`, for the machine's
        own resources, `spends` and `requires`.
        """
        self._own(task, Task)
        used = list(resources) if isinstance(resources, Iterable) else [resources]
        amounts = [0] * len(used) if demands is None else list(demands) if isinstance(demands, Iterable) else [demands]
        if len(amounts) != len(used):
            raise InputError(f"task {task.name!r}: a mode has {len(used)} resources, but {len(amounts)} demands")
        machines = [self._own(part, Machine) for part in used if not isinstance(part, Resource)]
        if len(machines) > 1:
            raise InputError(f"task {task.name!r}: a mode takes one machine; make the others with add_renewable(1)")
        keys = dict(keys)
        for part, amount in zip(used, amounts, strict=True):
            if isinstance(part, Resource) and amount:
                key = "needs" if self._own(part, Resource).is_renewable else "spends"
                keys[key] = {**keys.get(key, {}), part.name: amount}
        task.modes.append(Mode(next(iter(machines), None), duration, keys))
        return task.modes[-1]

    def add_end_before_start(self, task1: Task, task2: Task, delay: Time = 0, *, transfer: Time = 0) -> None:
        """`task2` starts at least `delay` after `task1` ends; on another machine, at least `transfer` after."""
        name = self._own(task1, Task).name
        waits = {key: time for key, time in [("lag", delay), ("transfer", transfer)] if time}
        self._own(task2, Task).after.append({"job": name, **waits} if waits else name)
        task1.successors.append(task2)

    def add_setup_time(self, machine: Machine, task1: Task | str, task2: Task | str, duration: Time) -> None:
        """The machine needs this long between two tasks, or between two families, where `"*"` is any other."""
        before, after = (self._family(machine, task) for task in (task1, task2))
        self._own(machine, Machine).setups.setdefault(before, {})[after] = duration

    def _family(self, machine: Machine, task: Task | str) -> str:
        if isinstance(task, str):
            return task
        if "family" in self._own(task, Task).keys:
            raise InputError(f"task {task.name!r} has a family, so give its set-up on {machine.name!r} by that name")
        task.is_own_family = True
        return task.name

    def set_objective(
        self, weight_makespan: int = 0, *, weight_total_flow_time: int = 0, weight_total_tardiness: int = 0
    ) -> None:
        """Sets one of these to 1, to minimise it. The sums count each job by its weight; the default is the makespan."""
        weights: dict[Objective, int] = {
            "makespan": weight_makespan,
            "response": weight_total_flow_time,
            "tardiness": weight_total_tardiness,
        }
        if sorted(weights.values()) != [0, 0, 1]:
            raise InputError("objectives cannot be mixed or scaled: give one of them the weight 1")
        self._parts.keys["objective"] = max(weights, key=weights.__getitem__)

    def problem(self) -> dict[str, Any]:
        """The model in the form of problem JSON."""
        return to_problem(self._parts)

    def solve(self, **settings: Any) -> Result:
        """The same as `allotment.solve(model, **settings)`."""
        return solve(self, **settings)

    def _own(self, part: object, kind: type[P]) -> P:
        if not isinstance(part, kind):
            raise TypeError(f"expected a {kind.__name__}, not {type(part).__name__}")
        if part.owner is not self._parts:
            raise InputError(f"{kind.__name__.lower()} {part.name!r} belongs to another model")
        return part


def _add(parts: list[P], part: P) -> P:
    parts.append(part)
    return part
