#!/usr/bin/env python3
"""Run the `catalog` example day after day on an invented shop, served on loopback.

cost   takes --count items twice, and prints each run's CPU time and peak memory
size   takes --count items --runs times, and prints the job's size on the way

Each day 1% of the prices change, and 0.1% of the products make way for new ones. The status is 1 if
a second run takes 150 MB or over 1.3 times the first's CPU, or if the job grows to over 1.2 times
its size after two runs. Needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MOST_MEGABYTES, MOST_CPU, MOST_GROWTH = 150, 1.3, 1.2
LINE = "--delay 0 --job job --again -O latest.jsonl --changes changes.jsonl --stats stats.json"


@dataclass
class Shop:
    count: int
    rows: int
    day: int = 0

    def row(self, number: int) -> str:
        sku = number + self.count * self.day if number % 1000 == 1 else number
        price = number % 9000 + (self.day if number % 100 == 0 else 0)
        name = f"Blend {sku} of the north slope, first flush"
        return f"<tr><td>T{sku}<td>{name}<td>${price}.50<td>{number % 9}"

    def page(self, page: int) -> str:
        """The pages link to one another as a tree, from 1."""
        numbers = range((page - 1) * self.rows, min(self.count, page * self.rows))
        last = -(-self.count // self.rows)
        children = range(4 * page - 2, min(last, 4 * page + 1) + 1)
        links = "".join(f"<a href={child}>more</a>" for child in children)
        return f"<table>{''.join(map(self.row, numbers))}</table>{links}"

    def serve(self) -> str:
        """Serve on a thread until the program ends, and give the first page's URL."""
        shop = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self) -> None:
                number = self.path.removeprefix("/list/")
                body = shop.page(int(number)) if number.isdigit() else ""
                head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n"
                self.wfile.write((head + body).encode())

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/list/1"


@dataclass
class Figures:
    cpu_seconds: float
    peak_megabytes: float
    job_megabytes: float


def run_day(command: list[str], shop: Shop, folder: Path) -> Figures:
    with (folder / "log").open("w") as log:
        crawl = subprocess.Popen(command, cwd=folder, stderr=log)
        _, status, usage = os.wait4(crawl.pid, 0)
    if status:
        raise SystemExit((folder / "log").read_text())
    stats = json.loads((folder / "stats.json").read_text())
    changes = [stats["changes"][sort] for sort in ("new", "changed", "gone")]
    replaced, repriced = len(range(1, shop.count, 1000)), len(range(0, shop.count, 100))
    if changes != ([replaced, repriced, replaced] if shop.day else [shop.count, 0, 0]):
        raise SystemExit(f"run {shop.day + 1} has the wrong changes: {changes}")
    shop.day += 1
    size = sum(file.stat().st_size for file in (folder / "job").iterdir())
    figures = Figures(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, size / 1e6)
    print(
        f"run {shop.day}: {figures.cpu_seconds:.2f} s of CPU, {figures.peak_megabytes:.0f} MB at "
        f"its peak, a job of {figures.job_megabytes:.1f} MB; new, changed and gone: {changes}",
        flush=True,
    )
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    counts = {"cost": 1_000_000, "size": 50_000}
    parser.add_argument("scenario", choices=counts)
    parser.add_argument("--count", type=int, help="items")
    parser.add_argument("--rows", type=int, default=100, help="items on a page")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--program", type=Path, default=Path("target/release/examples/catalog"))
    args = parser.parse_args()
    shop = Shop(args.count or counts[args.scenario], args.rows)
    command = [str(args.program.resolve()), shop.serve(), *LINE.split()]
    days = 2 if args.scenario == "cost" else max(2, args.runs)
    with tempfile.TemporaryDirectory() as folder:
        runs = [run_day(command, shop, Path(folder)) for _ in range(days)]
    if args.scenario == "size":
        growth = runs[-1].job_megabytes / runs[1].job_megabytes
        print(f"after {days} runs the job is {growth:.3f} times its size after 2")
        return int(growth > MOST_GROWTH)
    ratio = runs[1].cpu_seconds / runs[0].cpu_seconds
    print(f"the second run takes {ratio:.2f} times the CPU of the first")
    return int(ratio > MOST_CPU or runs[1].peak_megabytes >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
