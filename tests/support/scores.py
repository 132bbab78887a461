"""A long table of scored cases, with a rare outcome and a small group, and the engines that can hold it."""

import numpy as np
import pandas as pd
from sqlalchemy import NullPool, create_engine

ROLES = {"target": "bad", "prediction": "risk", "id": "case", "time": "at", "group": ["region"]}


def scores(start, days, a_day, seed, rate=-4.0):
    random = np.random.default_rng(seed)
    rows = days * a_day
    signal = random.normal(size=rows)
    risk = 1 / (1 + np.exp(-(rate + 1.5 * signal)))
    seconds = np.repeat(np.arange(days), a_day) * 86_400 + random.integers(86_400, size=rows)
    return pd.DataFrame(
        {
            "case": [f"{seed}-{number}" for number in range(rows)],
            "at": pd.Timestamp(start) + pd.to_timedelta(np.sort(seconds), "s"),
            "income": np.exp(10 + 0.3 * signal + 0.3 * random.normal(size=rows)),
            "age": random.integers(18, 80, size=rows),
            "channel": random.choice(["web", "branch", "phone"], rows, p=[0.6, 0.3, 0.1]),
            "region": random.choice(["north", "south", "isles"], rows, p=[0.6, 0.397, 0.003]),
            "risk": risk,
            "bad": random.binomial(1, risk),
        }
    )


def copy_to_postgres(url, frame, table="scores"):
    engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"), poolclass=NullPool)
    with engine.begin() as connection:
        frame[:1].to_sql(table, connection, index=False, if_exists="append")
        with connection.connection.cursor().copy(f"copy {table} from stdin (format csv)") as copy:
            copy.write(frame[1:].to_csv(index=False, header=False))
