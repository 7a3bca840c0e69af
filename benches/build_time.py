#!/usr/bin/env python3
"""Time dev rebuilds of a spider with 30 fields and 20 rules, and of its macros alone.

The macros' share is the `macro_expand_crate` pass of rustc, which has serde's and tokio's in it
too. The same program with one field and one rule shows what the generated code costs to compile.
"""

import json
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = ROOT / "target/build-time"
KINDS = [
    '#[css("div.c{n} > a[rel=b]::text")] f{n}: String,',
    '#[xpath("//div[@id=\'c{n}\']//span[2]/text()", re = r"(\\d+) x")] f{n}: Option<u32>,',
    '#[css("ul.c{n} li::attr(href)")] f{n}: Vec<Url>,',
]


def program(fields: int, rules: int, edit: int) -> str:
    members = "\n".join(KINDS[n % 3].format(n=n) for n in range(fields))
    routes = "\n".join(
        f'allow(r"/part{n}/[a-z-]+/\\d+$").deny(r"[?&]sort{n}=") => take{n},' for n in range(rules)
    )
    callbacks = "\n".join(
        f"async fn take{n}(&self, row: Row) -> Row {{ row }}" for n in range(rules)
    )
    return f"""use typed_spider::prelude::*;
        #[derive(Item, serde::Serialize)] struct Row {{ {members} }}
        struct Shop;
        impl Spider for Shop {{
            type Item = Row;
            fn settings(&self) -> Settings {{ Settings::new("shop{edit}") }}
        }}
        rules! {{ for Shop; {routes} }}
        impl Shop {{ {callbacks} }}
        #[tokio::main] async fn main() -> std::process::ExitCode {{ typed_spider::run(Shop).await }}
    """


def build(source: str) -> tuple[float, float]:
    """The seconds in all, and in macro expansion."""
    (PROJECT / "src/main.rs").write_text(source)
    started = time.perf_counter()
    log = subprocess.run(
        ["cargo", "rustc", "--quiet", "--", "-Ztime-passes"],
        cwd=PROJECT,
        env={**os.environ, "RUSTC_BOOTSTRAP": "spider"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    expansion = re.findall(r"time: +([\d.]+);.*\tmacro_expand_crate", log)
    return time.perf_counter() - started, float(expansion[0])


def main() -> None:
    (PROJECT / "src").mkdir(parents=True, exist_ok=True)
    (PROJECT / "Cargo.toml").write_text(f"""[workspace]
        [package]
        name = "spider"
        edition = "2024"
        [dependencies]
        serde = {{ version = "1", features = ["derive"] }}
        tokio = {{ version = "1", features = ["macros", "rt-multi-thread"] }}
        typed-spider = {{ path = {json.dumps(str(ROOT))} }}
    """)
    print(f"first build: {build(program(1, 1, 0))[0]:.0f} s")
    for fields, rules in ((1, 1), (30, 20)):
        runs = [build(program(fields, rules, edit)) for edit in range(1, 7)][1:]
        whole, macros = (statistics.median(times) for times in zip(*runs))
        print(f"{fields} fields, {rules} rules: rebuild {whole:.2f} s, macros {macros:.3f} s")


if __name__ == "__main__":
    main()
