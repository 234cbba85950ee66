"""Times scikit-learn's solvers on the task on standard input, each at its loosest tolerance that reaches the goal."""

import json
import sys
import time

import numpy as np
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
from sklearn.metrics import log_loss  # type: ignore[import-untyped]

task = json.load(sys.stdin)
rows, labels = np.array(task["rows"]), np.array(task["labels"])


def run(solver: str) -> dict[str, object]:
    for tolerance in np.logspace(-2, -10, 17):
        model = LogisticRegression(solver=solver, tol=tolerance, max_iter=1000).fit(rows, labels)
        loss = log_loss(labels, model.predict_proba(rows), normalize=False)
        if loss + (model.coef_**2).sum() / 2 <= task["goal"]:
            break
    times: list[float] = []
    while sum(times) < task["seconds"]:
        start = time.process_time()
        model.fit(rows, labels)
        times.append(time.process_time() - start)
    return {
        "name": f"scikit-learn {solver}",
        "seconds": min(times),
        "intercepts": model.intercept_.tolist(),
        "coefficients": model.coef_.tolist(),
    }


json.dump([run(solver) for solver in ("lbfgs", "newton-cholesky", "newton-cg")], sys.stdout)
