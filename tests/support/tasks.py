"""Sound predictions of every kind that Tenure reads, with their roles and a decision threshold."""

import numpy as np
import pandas as pd

KINDS = ("binary", "score", "decision", "regression", "survival", "survival score", "classes", "labels")


def predictions_of(kind, seed=0, rows=1200):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    data = pd.DataFrame({"x": x, "sex": rng.choice(["f", "m"], rows)})
    roles = {"target": "y", "prediction": "p", "protected": "sex"}
    if kind in ("classes", "labels"):
        shares = np.exp(np.outer(x, [1, 0, -1]))
        shares /= shares.sum(axis=1, keepdims=True)
        labels = np.array(["a", "b", "c"])
        data["y"] = labels[(rng.random((rows, 1)) > shares.cumsum(axis=1)).sum(axis=1)]
        data["p"] = labels[shares.argmax(axis=1)]
        if kind == "classes":
            roles["class_probability"] = ["p_a", "p_b", "p_c"]
            data[roles["class_probability"]] = shares
        return data, roles, None
    roles["favourable"] = "below"
    if kind == "regression":
        return data.assign(y=10 + x + rng.normal(size=rows), p=10 + x), roles, 10
    if kind.startswith("survival"):
        event, end = rng.exponential(np.exp(-x)), rng.exponential(3, rows)
        data = data.assign(t=np.minimum(event, end), y=(event <= end).astype(int))
        roles |= {"duration": "t", "horizon": 1}
        risk = 1 - np.exp(-np.exp(x))
    else:
        risk = 1 / (1 + np.exp(1 - x))
        data["y"] = (rng.random(rows) < risk).astype(int)
    if kind.endswith("score"):
        return data.assign(p=500 + 100 * x), roles, 500
    return data.assign(p=(risk > 0.3).astype(int) if kind == "decision" else risk), roles, 0.3
