#!/usr/bin/env python3
"""Time crawls of a loopback shop whose pages a script draws, all in the same Chromium.

    render.py [--pages N] 'NAME=COMMAND' ['NAME=COMMAND' ...]

Each command gets `START_URL -o OUT.jsonl --delay 0 --concurrency N --browser PROGRAM` appended. It
must render each /tea/N that the start page links to, and write its `name`, `price` and `reviews`.
A run counts only if it has every tea once, with the right values. The crawlers take turns, and
the median of each figure is printed. Times include the start of the browser, and CPU is that of
all of a crawler's processes. Needs Linux.
"""

import argparse
import contextlib
import ctypes
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LIMIT_S = 900
PR_SET_CHILD_SUBREAPER = 36
SHELL = """<!DOCTYPE html><title>Teas</title><link rel=stylesheet href=/shop.css>
<div id=app></div><script src=/app.js></script>"""
# About the size of a small framework.
LIBRARY = "".join(f"function f{n}(a, b) {{ return a * {n} + b.length }}\n" for n in range(2500))
APP = """fetch('/api' + location.pathname).then(reply => reply.json()).then(tea => {
    const menu = Array.from({length: 100}, (_, n) => `<li><a href=/kind/${n}>Kind ${n}</a>`)
    const reviews = tea.reviews.map(text => `<p class=review>${text}</p>`)
    app.innerHTML = `<ul>${menu.join('')}</ul><h1>${tea.name}</h1><img src=/tea.png>
        <b class=price>${tea.price}</b>${reviews.join('')}`
})"""


@dataclass
class Run:
    wall_s: float
    cpu_s: float


def tea(number: int) -> dict[str, object]:
    reviews = [f"Cup {cup} of blend {number}" for cup in range(20)]
    return {"name": f"Blend {number}", "price": f"{number}.50", "reviews": reviews}


def serve(pages: int) -> ThreadingHTTPServer:
    files = {
        "/": ("text/html", "".join(f"<a href=/tea/{n}>Tea</a>" for n in range(pages))),
        "/app.js": ("text/javascript", LIBRARY + APP),
        "/shop.css": ("text/css", "h1 { color: green }"),
    }
    for number in range(pages):
        files[f"/tea/{number}"] = ("text/html", SHELL)
        files[f"/api/tea/{number}"] = ("application/json", json.dumps(tea(number)))

    class Shop(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            kind, text = files.get(self.path, ("text/plain", ""))
            self.send_response(200 if text else 404)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            if self.path in ("/app.js", "/shop.css"):
                self.send_header("Cache-Control", "max-age=3600")
            self.end_headers()
            self.wfile.write(text.encode())

        def handle(self) -> None:
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    server.socket.listen(128)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def cpu_of_children() -> float:
    """Waits for all descendants first, since a browser's processes outlive their parents."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def crawl(words: list[str], out: Path, pages: int) -> Run:
    out.unlink(missing_ok=True)
    env = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    cpu_s, started = cpu_of_children(), time.perf_counter()
    ended = subprocess.run(
        words, check=False, env=env, capture_output=True, text=True, timeout=LIMIT_S
    )
    run = Run(time.perf_counter() - started, cpu_of_children() - cpu_s)
    if ended.returncode != 0:
        sys.exit(f"{words[0]}: ended with status {ended.returncode}\n{ended.stderr}")
    found = sorted(json.dumps(json.loads(line)) for line in out.read_text().splitlines())
    expected = sorted(json.dumps(tea(number)) for number in range(pages))
    if found != expected:
        right = len(set(found) & set(expected))
        sys.exit(f"{words[0]}: {len(found)} lines, {right} of {pages} teas right\n{ended.stderr}")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("crawlers", nargs="+", metavar="NAME=COMMAND")
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--concurrency", default="4")
    parser.add_argument("--browser", default=shutil.which("chromium"))
    args = parser.parse_args()
    if args.browser is None:
        parser.error("there is no chromium on PATH; name one with --browser")
    crawlers = dict(crawler.split("=", 1) for crawler in args.crawlers)
    # Orphans become this process's children, so their CPU is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    runs: dict[str, list[Run]] = {name: [] for name in crawlers}
    with tempfile.TemporaryDirectory() as folder, serve(args.pages) as server:
        out = Path(folder) / "out.jsonl"
        flags = [f"http://127.0.0.1:{server.server_port}/", "-o", str(out), "--delay", "0"]
        flags += ["--concurrency", args.concurrency, "--browser", args.browser]
        for _ in range(args.rounds):
            for name, command in crawlers.items():
                runs[name].append(crawl(shlex.split(command) + flags, out, args.pages))
        server.shutdown()

    print(f"{'crawler':24}{'pages/s':>10}{'CPU ms/page':>14}")
    for name, results in runs.items():
        wall_s = statistics.median(run.wall_s for run in results)
        cpu_s = statistics.median(run.cpu_s for run in results)
        print(f"{name:24}{args.pages / wall_s:10.1f}{cpu_s / args.pages * 1e3:14.0f}")


if __name__ == "__main__":
    main()
