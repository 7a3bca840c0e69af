#!/usr/bin/env python3
"""Run a crawler, and add the share of its CPU time that its coordinator took to a log.

    threads.py LOG COMMAND...

It passes the command's exit status on, so a race can be given it in the command's place.
"""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

COORDINATOR = "typed-spider\n"


def main() -> int:
    crawl = subprocess.Popen(sys.argv[2:])
    # By thread, its name and its nanoseconds when it was last seen.
    threads: dict[str, tuple[str, int]] = {}
    while crawl.poll() is None:
        with contextlib.suppress(OSError):
            for task in Path(f"/proc/{crawl.pid}/task").iterdir():
                spent = int((task / "schedstat").read_text().split()[0])
                threads[task.name] = ((task / "comm").read_text(), spent)
        time.sleep(0.02)
    own = sum(spent for name, spent in threads.values() if name == COORDINATOR)
    with open(sys.argv[1], "a") as log:
        print(f"coordinator: {own / sum(spent for _, spent in threads.values()):.1%}", file=log)
    return crawl.returncode


if __name__ == "__main__":
    sys.exit(main())
