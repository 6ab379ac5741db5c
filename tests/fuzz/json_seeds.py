"""The first inputs of the JSON target."""

import json
from collections.abc import Iterator

VALUES = [
    [1, -2, 2**63, 2**64, None],
    [0.5, 1e300, float("nan"), "-Infinity"],
    ["", "é\n😀", "08001", "=1+1"],
    ["2024-02-29", None, "1970-01-01"],
    ["2024-02-29T10:00:00.000000001", "2024-02-29 10:00"],
    ["2024-02-29T10:00:00Z", "2024-02-29T10:00:00+05:30"],
    ["10:00:00", "23:59:59.5"],
    [[], [[1], None], [[2.5, 3]]],
    [{}, {"b": True}, {"c": [{"d": "x"}], "b": False}],
    [1, "x", [1], {"b": None}],
]


def json_texts() -> Iterator[bytes]:
    for values in VALUES:
        rows = [{"id": index, "a": value} for index, value in enumerate(values * 2)]
        yield "\n".join(json.dumps(row) for row in rows).encode()
        yield json.dumps(rows, ensure_ascii=False).encode()
        yield "\r\n".join(json.dumps(row, indent=1) for row in rows[:3]).encode("utf-16")
        yield json.dumps(values).encode()
    yield json.dumps([{"a": {f"{index}": index}} for index in range(260)]).encode()
