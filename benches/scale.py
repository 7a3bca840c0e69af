#!/usr/bin/env python3
"""Run the `site` example on large crawls of an invented site, served on loopback.

queue    queues --count URLs from sitemaps with a job, and then resumes it
memory   crawls --count pages with a job, and prints its memory on the way
hosts    crawls 200 hosts that each take 100 ms to answer
workers  the same with one and with three workers on Redis, 32 connections each
redis    crawls --count pages of one host that answers at once, with one worker on Redis
links    reads a page with --count links: without a job, with one, and on Redis
robots   crawls three pages of each of --count hosts with a job. Each sets three cookies, and has
         --rules rules in its robots.txt.

Needs Linux. `workers`, `redis` and `links` need redis-server and a build with the `redis` feature.
"""

import argparse
import asyncio
import contextlib
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SITEMAP_SIZE = 50_000
HOSTS = 200
# How many requests were for robots.txt, and how many for anything else.
ASKED: Counter[bool] = Counter()


def body_of(path: str, count: int) -> str:
    kind, _, number = path.strip("/").partition("/")
    if kind == "index":
        maps = range(-(-count // SITEMAP_SIZE))
        rows = (f"<sitemap><loc>http://h0.example/map/{n}</loc></sitemap>" for n in maps)
        return f"<sitemapindex>{''.join(rows)}</sitemapindex>"
    if kind == "map":
        pages = range(int(number) * SITEMAP_SIZE, min(count, (int(number) + 1) * SITEMAP_SIZE))
        rows = (f"<url><loc>http://h0.example/item/{n}</loc></url>" for n in pages)
        return f"<urlset>{''.join(rows)}</urlset>"
    if kind == "links":
        return "".join(f'<a href="/item/{n}">{n}</a>\n' for n in range(count))
    if kind == "item":
        children = range(4 * int(number) - 2, min(count, 4 * int(number) + 1) + 1)
        return f"<h1>{number}</h1>" + "".join(f"<a href={n}>more</a>" for n in children)
    return ""


def serve(count: int, latency: float, rules: int) -> int:
    """Serve on a thread until the program ends, and give the port."""
    loop = asyncio.new_event_loop()
    robots = "User-agent: *\n" + "".join(f"Disallow: /private/{n}/*.html\n" for n in range(rules))
    cookies = "".join(f"Set-Cookie: name{n}={'v' * 32}; Path=/\r\n" for n in range(3) if rules)

    class Site(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            assert isinstance(transport, asyncio.WriteTransport)
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            path = data.split()[1].decode()
            # A request by way of a proxy has the whole URL.
            path = "/" + path.split("/", 3)[3] if path.startswith("http") else path
            ASKED[path == "/robots.txt"] += 1
            body = robots if path == "/robots.txt" else body_of(path, count)
            reply = f"HTTP/1.1 200 OK\r\n{cookies}Content-Length: {len(body)}\r\n\r\n{body}"
            if latency:
                loop.call_later(latency, self.transport.write, reply.encode())
            else:
                self.transport.write(reply.encode())

    server = loop.run_until_complete(loop.create_server(Site, "127.0.0.1", 0, backlog=4096))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(server.sockets[0].getsockname()[1])


class Crawl:
    def __init__(self, program: Path, folder: Path, port: int) -> None:
        self.program, self.folder = program.resolve(), folder
        mirrors = [f"http://h{n}.example=http://127.0.0.1:{port}" for n in range(HOSTS)]
        (folder / "c.toml").write_text(f"mirrors = {mirrors}\ndelay = 0\nobey_robots = false")

    def start(self, words: str) -> subprocess.Popen[str]:
        command = [str(self.program), "--config", "c.toml", *words.split()]
        return subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )

    def measure(self, label: str, words: str, workers: int = 1) -> float:
        """Print the time and the memory of the first worker, and give the pages a second."""
        started, sizes = time.perf_counter(), []
        crawls = [self.start(words) for _ in range(workers)]
        while any(crawl.poll() is None for crawl in crawls):
            with contextlib.suppress(OSError):
                status = Path(f"/proc/{crawls[0].pid}/status").read_text()
                sizes += [int(size) // 1024 for size in re.findall(r"VmHWM:\s+(\d+)", status)]
            time.sleep(0.01)
        seconds, logs = time.perf_counter() - started, [crawl.communicate()[1] for crawl in crawls]
        if any(crawl.returncode for crawl in crawls):
            raise SystemExit("\n".join(logs))
        pages = max(int(n) for log in logs for n in re.findall(r" s: (\d+) page", log))
        left = "".join(re.findall(r"\d+ requests left", logs[0]))
        peaks = [sizes[(len(sizes) - 1) * quarter // 4] for quarter in (1, 2, 3, 4) if sizes]
        print(f"{label}: {seconds:.2f} s, {pages} pages, {pages / seconds:.0f} a second")
        print(f"  peak MB by each quarter of the time {peaks} {left}", flush=True)
        return pages / seconds


@contextlib.contextmanager
def redis(folder: Path) -> Iterator[int]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always".split()
    with tempfile.TemporaryDirectory(dir=folder) as data:
        server = subprocess.Popen(["redis-server", *flags], cwd=data, stdout=subprocess.DEVNULL)
        try:
            time.sleep(0.5)
            yield port
        finally:
            server.kill()
            server.wait()


def redis_figures(port: int) -> tuple[float, int]:
    """Its CPU seconds and its bytes."""
    text = subprocess.check_output(["redis-cli", "-p", str(port), "info"], text=True)
    info = dict(re.findall(r"(\w+):(\S+)", text))
    return float(info["used_cpu_sys"]) + float(info["used_cpu_user"]), int(info["used_memory"])


def race_workers(crawl: Crawl, starts: str, pages: int) -> None:
    rates = []
    for workers in (1, 3):
        with redis(crawl.folder) as port:
            before = redis_figures(port)
            words = f"{starts} --max-connections 32 --job redis://127.0.0.1:{port}"
            rates.append(crawl.measure(f"{workers} workers", words, workers))
            cpu, size = ((now - then) / pages for now, then in zip(redis_figures(port), before))
            print(f"  Redis: {cpu * 1e6:.0f} µs of CPU and {size:.0f} bytes a page")
    print(f"ratio {rates[1] / rates[0]:.2f}")


def crawl_many_hosts(crawl: Crawl, port: int, hosts: int) -> None:
    """The server is its own proxy, so that every host name leads to it."""
    (crawl.folder / "c.toml").write_text(f"proxy = 'http://127.0.0.1:{port}'\ndelay = 0")
    urls = (f"http://h{n}.example/item/1\n" for n in range(hosts))
    (crawl.folder / "urls.txt").write_text("".join(urls))
    crawl.measure("crawl", "--urls urls.txt --job job -o a.jsonl")
    print(f"  robots.txt was fetched {ASKED[True] / hosts:.2f} times a host")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    counts = {"queue": 10_000_000, "memory": 200_000, "hosts": 200, "workers": 60}
    counts |= {"redis": 100_000, "links": 1_000_000, "robots": 50_000}
    parser.add_argument("scenario", choices=counts)
    parser.add_argument("--count", type=int, help="URLs or pages; with many hosts, pages for each")
    parser.add_argument("--rules", type=int, default=30)
    parser.add_argument("--program", type=Path, default=Path("target/release/examples/site"))
    args = parser.parse_args()
    count = args.count or counts[args.scenario]
    latency = 0.1 if args.scenario in ("hosts", "workers") else 0
    port = serve(3, 0, args.rules) if args.scenario == "robots" else serve(count, latency, 0)
    starts = " ".join(f"http://h{n}.example/item/1" for n in range(HOSTS))
    with tempfile.TemporaryDirectory() as folder:
        crawl = Crawl(args.program, Path(folder), port)
        if args.scenario == "queue":
            words = "--sitemap http://h0.example/index --job job --max-pages"
            crawl.measure("queue", f"{words} {1 - (-count // SITEMAP_SIZE)}")
            crawl.measure("resume", f"{words} 1")
        elif args.scenario == "memory":
            crawl.measure("crawl", "http://h0.example/item/1 --job job --concurrency 32 -o a.jsonl")
        elif args.scenario == "hosts":
            print(f"  slots busy {crawl.measure('crawl', starts) * 0.1 / 256:.0%}")
        elif args.scenario == "robots":
            crawl_many_hosts(crawl, port, count)
        elif args.scenario == "redis":
            with redis(crawl.folder) as job:
                words = f"--concurrency 32 -o a.jsonl --job redis://127.0.0.1:{job}"
                crawl.measure("crawl", f"http://h0.example/item/1 {words}")
                print(f"  Redis: {redis_figures(job)[0] / count * 1e6:.0f} µs of CPU a page")
        elif args.scenario == "links":
            words = "http://h0.example/links --max-pages 1"
            crawl.measure("no job", words)
            crawl.measure("job", f"{words} --job job")
            with redis(crawl.folder) as job:
                crawl.measure("Redis", f"{words} --job redis://127.0.0.1:{job}")
        else:
            race_workers(crawl, starts, count * HOSTS)


if __name__ == "__main__":
    main()
