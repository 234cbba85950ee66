import random

import pytest


@pytest.fixture
def five_jobs():
    """Longest first ends at 7, and the best schedule at 6."""
    jobs = [{"name": name, "work": work} for name, work in zip("abcde", [3, 3, 2, 2, 2], strict=True)]
    return {"machines": [{"name": "x"}, {"name": "y"}], "jobs": jobs}


@pytest.fixture
def hard_shop():
    """A job shop of 20 by 20, which no search proves best within a test."""
    draw = random.Random(1)
    jobs = [
        {
            "name": f"{order}/{step}",
            "durations": [draw.randint(1, 99) if at == machine else None for at in range(20)],
            "after": [f"{order}/{step - 1}"][:step],
        }
        for order in range(20)
        for step, machine in enumerate(draw.sample(range(20), 20))
    ]
    return {"machines": [{"name": f"m{at}"} for at in range(20)], "jobs": jobs}
