#!/usr/bin/env python3
"""Time --scan beside other readers of WARC files, and see that its memory is flat.

    scan.py --pages DIR [--size N] 'NAME=COMMAND' ['NAME=COMMAND' ...]      (pip install warcio)

warcio writes an archive of the folder's UTF-8 pages, over and over. Each command gets
`--scan FILE -o OUT.jsonl` appended, and must write the items of the example `web`. They are compared
with those of the first command, apart from white space. The commands take turns, and the median of each
figure is printed. Each then reads an archive ten times the size. Needs GNU time.
"""

import argparse
import gzip
import io
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

# Parsers differ on broken markup, so a few pages may.
MOST_DIFFERENT = 0.05

Items = dict[str, dict[str, list[str]]]


def write_archive(pages: Path, path: Path, size: int, zipped: bool) -> None:
    bodies = [page.read_bytes() for page in sorted(pages.glob("*.html"))]
    bodies = [body for body in bodies if body.decode(errors="replace").encode() == body]
    headers = [("Content-Type", "text/html; charset=utf-8")]
    if zipped:
        bodies = [gzip.compress(body, 4) for body in bodies]
        headers.append(("Content-Encoding", "gzip"))
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True, warc_version="1.1")
        for page in range(size):
            body = bodies[page % len(bodies)]
            target = f"/page-{page}.html"
            url = f"https://site-{page % len(bodies)}.example{target}"
            asked = StatusAndHeaders(f"GET {target} HTTP/1.1", [], is_http_request=True)
            length = ("Content-Length", str(len(body)))
            answer = StatusAndHeaders("200 OK", [*headers, length], protocol="HTTP/1.1")
            writer.write_request_response_pair(
                writer.create_warc_record(url, "request", http_headers=asked),
                writer.create_warc_record(url, "response", io.BytesIO(body), http_headers=answer),
            )


def scan(command: str, archive: Path, out: Path, size: int) -> tuple[float, float, float]:
    """Pages a second, CPU µs a page, and peak MB."""
    peak = out.with_suffix(".peak")
    out.unlink(missing_ok=True)
    words = [*shlex.split(command), "--scan", str(archive), "-o", str(out)]
    started = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "%M", "-o", str(peak), *words]
    _, status, usage = os.wait4(subprocess.Popen(timed, stderr=subprocess.DEVNULL).pid, 0)
    wall_s = time.perf_counter() - started
    if status != 0:
        sys.exit(f"{command}: ended with status {os.waitstatus_to_exitcode(status)}")
    with out.open("rb") as lines:
        if (count := sum(1 for _ in lines)) != size:
            sys.exit(f"{command}: {count} items, for {size} pages")
    cpu_s = usage.ru_utime + usage.ru_stime
    return size / wall_s, cpu_s / size * 1e6, int(peak.read_text()) / 1024


def items_in(out: Path) -> Items:
    def texts(value: str | list[str] | None) -> list[str]:
        values = value if isinstance(value, list) else [value or ""]
        return [text for one in values if (text := "".join(one.split()))]

    rows = (json.loads(line) for line in out.read_bytes().splitlines())
    return {row["url"]: {name: texts(value) for name, value in row.items()} for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("scanners", nargs="+", metavar="NAME=COMMAND")
    parser.add_argument("--pages", type=Path, default=Path("target/pages"))
    parser.add_argument("--size", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--zipped", action="store_true", help="the bodies came gzipped")
    args = parser.parse_args()
    scanners = dict(scanner.split("=", 1) for scanner in args.scanners)

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        small, large = work / "small.warc.gz", work / "large.warc.gz"
        write_archive(args.pages, small, args.size, args.zipped)
        large.write_bytes(small.read_bytes() * 10)
        outs = {name: work / f"{index}.jsonl" for index, name in enumerate(scanners)}
        rounds = [
            {name: scan(words, small, outs[name], args.size) for name, words in scanners.items()}
            for _ in range(args.rounds)
        ]
        first = items_in(next(iter(outs.values())))
        print(f"{'':16}{'pages/s':>10}{'CPU µs/page':>14}{'peak MB':>10}{'at 10x':>10}{'same':>10}")
        for name, command in scanners.items():
            rate, cpu, peak = map(statistics.median, zip(*(r[name] for r in rounds), strict=True))
            items = items_in(outs[name])
            same = sum(items.get(url) == item for url, item in first.items()) / args.size
            *_, large_peak = scan(command, large, outs[name], 10 * args.size)
            print(f"{name:16}{rate:10.0f}{cpu:14.0f}{peak:10.0f}{large_peak:10.0f}{same:10.1%}")
            if same < 1 - MOST_DIFFERENT:
                sys.exit(f"{command}: its items are not those of the first command")


if __name__ == "__main__":
    main()
