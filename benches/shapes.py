#!/usr/bin/env python3
"""Time selectors by shape, on parsed pages, against Parsel and scraper (pip install parsel).

CASES is JSON Lines with `file`, relative to --root, and `css` or `xpath`. Without it, a few
selectors of each kind run on target/pages.
"""

import argparse
import json
import re
import subprocess
import timeit
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import parsel

USUAL = {
    "css": "a::attr(href); .comment .short::text; #info > span:nth-child(2) a; h3 span + span; "
    "dl dd ~ dd; a[href^=https]; div:not(.comment) > a; span:contains('2')",
    "xpath": "//a/@href; //*[@id='info']//text(); //div[contains(@class, 'item')]//p; "
    "//li[last()]; //span[.='导演']/following-sibling::*[1]; count(//div[h3]); //img/ancestor::div",
}


def shape(selector: str) -> str:
    """Its functions, axes and combinators, without the names and values."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", selector)
    return " ".join(sorted(set(re.findall(r"[\w-]+(?=\(|::\w*[\[*])|[>+~|#]|[\^$*]=|\.\.", bare))))


@cache
def parsed(path: Path) -> parsel.Selector:
    return parsel.Selector(body=path.read_bytes(), type="html")


def with_parsel(page: parsel.Selector, language: str, selector: str) -> list[str]:
    return list((page.css(selector) if language == "css" else page.xpath(selector)).getall())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("--root", type=Path, default=Path("target/pages"))
    args = parser.parse_args()
    cases = [
        {"file": "0.html", language: selector}
        for language, selectors in USUAL.items()
        for selector in selectors.split("; ")
    ]
    if args.cases:
        cases = [json.loads(line) for line in args.cases.read_text().splitlines()]
    rows = [
        (args.root / case["file"], language, case[language])
        for case in cases
        for language in USUAL
        if language in case
    ]
    listed = "".join(json.dumps([str(path), *rest]) + "\n" for path, *rest in rows)
    command = ["cargo", "bench", "--quiet", "--bench", "shapes"]
    times = subprocess.check_output(command, input=listed, text=True).splitlines()

    # For each shape and peer: their seconds, and ours on the same cases.
    totals: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for (path, language, selector), line in zip(rows, times, strict=True):
        ours, by_scraper = json.loads(line)
        run = partial(with_parsel, parsed(path), language, selector)
        by_parsel = min(timeit.repeat(run, number=1, repeat=3))
        for peer, theirs in (("Parsel", by_parsel), ("scraper", by_scraper)):
            if theirs:
                total = totals[peer, f"{language} {shape(selector)}"]
                total[:] = total[0] + theirs, total[1] + ours
    for peer in ("Parsel", "scraper"):
        ratios = sorted((a / b, name) for (who, name), (a, b) in totals.items() if who == peer)
        print(f"{len(ratios)} shapes against {peer}: median {ratios[len(ratios) // 2][0]:.1f}x")
        print("".join(f"  {ratio:5.1f}x  {name}\n" for ratio, name in ratios[:5]), end="")


if __name__ == "__main__":
    main()
