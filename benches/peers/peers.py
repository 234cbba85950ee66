"""Runs HiGHS and CP-SAT on a model. Their clocks start when the model is built."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

from model import Model

CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class Answer:
    # The columns' values in the best solution; empty if there is none.
    values: list[float]
    # The seconds at which it found each better solution, and that solution's cost.
    trace: list[tuple[float, float]]
    # No solution costs less.
    bound: float


def highs(model: Model, seconds: float, warm: bool) -> Answer:
    import highspy

    # Times go in the file's unit: in ticks they can reach 1e12, which its tolerances do not suit.
    unit = model.ticks_per_unit
    scales = [1 if column.pair else unit for column in model.columns]
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in {"output_flag": False, "threads": CORES, "time_limit": seconds, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(option, value)
    count = len(scales)
    solver.addVars(count, [0] * count, [column.upper / scale for column, scale in zip(model.columns, scales)])
    solver.changeColsCost(count, list(range(count)), [column.cost for column in model.columns])
    solver.changeColsIntegrality(count, list(range(count)), [int(bool(column.pair)) for column in model.columns])
    for row in model.rows:
        factors = [factor * scales[at] / (unit if row.is_time else 1) for at, factor in row.terms]
        lower = -highspy.kHighsInf if row.lower is None else row.lower
        solver.addRow(lower, row.upper, len(factors), [at for at, _ in row.terms], factors)
    if warm:
        solver.setSolution(count, list(range(count)), [col.start / scale for col, scale in zip(model.columns, scales)])

    trace: list[tuple[float, float]] = []
    started = time.perf_counter()
    solver.cbMipImprovingSolution.subscribe(
        lambda event: trace.append((time.perf_counter() - started, event.data_out.objective_function_value * unit))
    )
    solver.run()
    solution = solver.getSolution()
    values = list(solution.col_value) if solution.value_valid else []
    return Answer(values, trace, solver.getInfo().mip_dual_bound * unit)


def cp_sat(model: Model, seconds: float, warm: bool) -> Answer:
    from ortools.sat.python import cp_model

    program = cp_model.CpModel()
    variables = [program.new_int_var(0, column.upper, "") for column in model.columns]
    for row in model.rows:
        total = cp_model.LinearExpr.weighted_sum([variables[at] for at, _ in row.terms], [f for _, f in row.terms])
        program.add_linear_constraint(total, cp_model.INT_MIN if row.lower is None else row.lower, row.upper)
    if any(column.cost for column in model.columns):
        program.minimize(cp_model.LinearExpr.weighted_sum(variables, [column.cost for column in model.columns]))
    if warm:
        for variable, column in zip(variables, model.columns):
            program.add_hint(variable, column.start)
    trace: list[tuple[float, float]] = []

    class Tracer(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            trace.append((self.wall_time, self.objective_value))

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = CORES
    found = solver.solve(program, Tracer()) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    values = [float(solver.value(variable)) for variable in variables] if found else []
    return Answer(values, trace, solver.best_objective_bound)


PEERS: dict[str, Callable[[Model, float, bool], Answer]] = {"HiGHS": highs, "CP-SAT": cp_sat}


def ask(peer: str, model: Model, seconds: float, warm: bool) -> Answer:
    """Runs a peer in a process of its own, since the two link different builds of HiGHS."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(PEERS[peer], model, seconds, warm).result()
