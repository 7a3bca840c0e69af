#!/usr/bin/env python3
"""Write invented film pages, of the size and markup of Douban's, for the other benchmarks."""

import argparse
import json
import random
from pathlib import Path


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def words(self, length: int) -> str:
        return "".join(chr(0x4E00 + int(self.random.expovariate(1 / 150))) for _ in range(length))

    def number(self) -> int:
        return self.random.randrange(10**6, 10**8)

    def people(self, label: str, rel: str, count: int) -> str:
        links = (
            f'<a href="/celebrity/{self.number()}/" rel="{rel}">{self.words(3)}</a>'
            for _ in range(count)
        )
        return (
            f'<span><span class="pl">{label}</span>: '
            f'<span class="attrs">{" / ".join(links)}</span></span><br/>\n'
        )

    def comment(self) -> str:
        user = f"https://people.example/{self.number()}/"
        return f"""
        <div class="comment-item" data-cid="{self.number()}">
          <div class="avatar"><a title="{self.words(4)}" href="{user}">
            <img src="https://img.example/u{self.number()}.jpg" class="" /></a></div>
          <div class="comment"><h3>
            <span class="comment-vote"><span class="votes">{self.number() % 9000}</span>
              <input value="{self.number()}" type="hidden"/>
              <a href="javascript:;" class="j vote" onclick="">有用</a></span>
            <span class="comment-info"><a href="{user}" class="">{self.words(4)}</a>
              <span class="allstar40 rating" title="推荐"></span></span></h3>
            <p class=""><span class="short">{self.words(70)} &quot;{self.words(9)}&quot;</span></p>
            <a href="/review/{self.number()}/?from=film&amp;page=1">回应</a>
          </div></div>"""

    def related(self) -> str:
        link = f"https://movie.douban.com/subject/{self.number()}/?from=subject-page"
        return f'<dl><dt><a href="{link}"><img></a><dd><a href="{link}">{self.words(5)}</a></dl>'

    def script(self) -> str:
        lines = (
            f"  if (n < {self.number()}) show('<b>{self.number():x}</b>');\n" for _ in range(30)
        )
        return f'<script type="text/javascript">\n{"".join(lines)}</script>\n'

    def page(self, name: str) -> str:
        menu = "".join(
            f'<li><a href="https://www{n % 9}.example/{self.number()}">{self.words(2)}</a></li>\n'
            for n in range(60)
        )
        comments = "".join(self.comment() for _ in range(self.random.randrange(50, 90)))
        return f"""<!DOCTYPE html><html lang="zh"><head><meta charset="utf-8"><title>{name}</title>
        {"".join(self.script() for _ in range(15))}</head><body><ul>{menu}</ul>
        <div id="content"><h1><span>{name}</span> <span class="year">(2020)</span></h1>
        <div id="info">{self.people("导演", "v:directedBy", 1)}{self.people("编剧", "", 2)}
        {self.people("主演", "v:starring", 20)}<span property="v:genre">剧情</span>
        <span property="v:initialReleaseDate">2020-01-01</span></div>
        <strong class="ll rating_num">8.1</strong><span property="v:votes">{self.number()}</span>
        {"".join(self.related() for _ in range(10))}{comments}</div></body>\n</html>\n"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("target/pages"))
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "expected.jsonl").open("w", encoding="utf-8") as expected:
        for seed in range(30):
            writer = Writer(seed)
            name = writer.words(5)
            (folder / f"{seed}.html").write_text(writer.page(name), encoding="utf-8")
            print(json.dumps({"file": f"{seed}.html", "name": name}), file=expected)


if __name__ == "__main__":
    main()
