"""Reads the feeds that are written in tests/it/feeds.rs with Python's own libraries and pyarrow."""

import csv
import json
import sqlite3
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet

NAME = '=1+1, "茶"\n'
NAME_COLUMN = 'a "name"'
BIG = 2**64 - 1


def main(folder: Path) -> None:
    lines = (folder / "tins.jsonl").read_text(encoding="utf-8").splitlines()
    items = [json.loads(line) for line in lines]
    assert items == json.loads((folder / "tins.json").read_text(encoding="utf-8"))
    assert [(item[NAME_COLUMN], item["id"]) for item in items] == [(NAME, BIG), ("007", 7)]

    with (folder / "tins.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [(row[NAME_COLUMN], row["change"], row["tags"]) for row in csv.DictReader(file)]
    assert cells == [(f"'{NAME}", "-3", '["a"]'), ("007", "0", "")]

    database = sqlite3.connect(folder / "tins.db")
    rows = [row[:5] for row in database.execute("SELECT * FROM tea_tin")]
    assert rows == [(NAME, 1, 0.1, -3, str(BIG).encode()), ("007", 0, None, 0, 7)]

    times = (
        date(1969, 12, 31),
        time(23, 5),
        datetime.fromisoformat("1969-12-31T23:05"),
        datetime(1970, 1, 2, tzinfo=UTC),
    )
    table = pyarrow.parquet.read_table(folder / "tins.parquet")
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        (NAME, True, 0.1, -3, BIG, *times, '["a"]'),
        ("007", False, None, 0, 7, *times, None),
    ]
    types = [str(field.type) for field in table.schema][:6]
    assert types == ["string", "bool", "double", "int64", "uint64", "date32[day]"]

    # The first row is from before the file gained these columns.
    offers = pyarrow.parquet.read_table(folder / "offers.parquet").to_pydict()
    assert offers["price"] == [None, Decimal("10.5"), -9, None]
    assert offers["price_currency"] == [None, "EUR", "=$", None]
    assert offers["weight"] == [None, Decimal("12345678901.123456789012345678"), Decimal("0.1"), 0]
    assert offers["extra"] == ["7", '{"a":[1]}', '"=1"', None]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
