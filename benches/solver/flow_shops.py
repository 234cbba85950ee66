#!/usr/bin/env python3
"""Prints a flow shop from the folder data/instances of PyJobShop/Experiments as problem JSON.

Such a file holds whole numbers: the orders and the stages; for a hybrid shop, the machines of each stage; each order's
durations; and with set-ups, for each stage a table from order to order.
"""

import argparse
import json
from itertools import islice
from pathlib import Path
from typing import Any


def convert(text: str, kind: str) -> dict[str, Any]:
    numbers = map(int, text.split())
    orders, stages = islice(numbers, 2)
    widths = list(islice(numbers, stages)) if kind == "hybrid" else [1] * stages
    jobs: list[dict[str, Any]] = []
    for order in range(orders):
        for stage, work in enumerate(islice(numbers, stages)):
            after = [jobs[-1]["name"]] if stage else []
            jobs.append({"name": f"j{order}.{stage}", "work": work, "requires": [f"s{stage}"], "after": after})
            if kind == "sum":
                jobs[-1]["weight"] = int(stage == stages - 1)
            if kind == "setups":
                jobs[-1]["family"] = f"j{order}"
    machines: list[dict[str, Any]] = [
        {"name": f"s{stage}.{at}", "tags": [f"s{stage}"]} for stage, width in enumerate(widths) for at in range(width)
    ]
    for machine in machines if kind == "setups" else []:
        machine["setups"] = {
            f"j{first}": {f"j{then}": time for then, time in enumerate(islice(numbers, orders)) if then != first}
            for first in range(orders)
        }
    if len(jobs) != orders * stages or next(numbers, None) is not None:
        raise ValueError(f"this is no shop of the kind {kind} with {orders} orders and {stages} stages")
    return {"objective": "response" if kind == "sum" else "makespan", "machines": machines, "jobs": jobs}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["plain", "hybrid", "sum", "setups"])
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    print(json.dumps(convert(options.file.read_text(), options.kind)))
