#!/usr/bin/env python3
"""Check the imports of spider-core against the rules in docs/architecture.md.

A layer imports only the layers before it, and never through the crate's root. Within a layer, no
modules import each other, directly or in a circle. A module is a file or a folder of the layer.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "spider-core/src"
CRAWL = (
    "base",
    "settings",
    "formats",
    "summary",
    "net",
    "spider",
    "store",
    "feed",
    "engine",
    "run",
)

Name = tuple[str, ...]
LAYERS: list[Name] = [("extract",), *(("crawl", layer) for layer in CRAWL)]


def expand(tree: str) -> Iterator[Name]:
    """The paths of a use tree such as `a::{b, c::{d, e}}`."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if group:
        inner = ",".join(group[1] + part for part in group[2].split(",") if part)
        yield from expand(tree[: group.start()] + inner + tree[group.end() :])
    else:
        yield from (tuple(path.split("::")) for path in tree.split(",") if path)


def imports(code: str, module: Name) -> Iterator[Name]:
    """Every path in the code that starts at `crate` or `super`, from the crate's root."""
    code = re.sub(r"//.*", "", code.partition("#[cfg(test)]\nmod tests")[0])
    use = re.compile(r"\buse ([^;]*);")
    paths = [path for tree in use.findall(code) for path in expand(re.sub(r" as \w+|\s", "", tree))]
    paths += [
        tuple(path.split("::"))
        for path in re.findall(r"\b(?:crate|super)(?:::\w+)+", use.sub("", code))
    ]
    for path in paths:
        if path[0] == "crate":
            yield path[1:]
        elif steps := path.count("super"):
            yield module[:-steps] + path[steps:]


def layer_of(name: Name) -> Name | None:
    return next((layer for layer in LAYERS if name[: len(layer)] == layer), None)


def violations(files: dict[Name, str]) -> Iterator[str]:
    modules = {
        name[: len(layer) + 1] for name in files if (layer := layer_of(name)) and name != layer
    }
    graph: dict[Name, set[Name]] = {module: set() for module in modules}
    for name, code in files.items():
        layer = layer_of(name)
        if layer is None:
            if name != ("crawl",):
                yield f"{'::'.join(name)} is in no layer"
            continue
        own = name[: len(layer) + 1]
        for path in imports(code, name):
            other = layer_of(path)
            module = path[: len(layer) + 1]
            where = f"{'::'.join(name)} imports {'::'.join(path)}"
            if other is None:
                yield f"{where} through the crate's root; name its layer"
            elif LAYERS.index(other) > LAYERS.index(layer):
                yield f"{where}, which is in a later layer"
            elif other == layer and module not in modules:
                yield f"{where} through its own layer's mod.rs; name its module"
            elif other == layer and own in modules and module != own:
                graph[own].add(module)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "these import each other: " + " <- ".join("::".join(name) for name in error.args[1])


def check_the_check() -> None:
    a, b = ("crawl", "net", "a"), ("crawl", "net", "b")
    for code in (
        "use crate::crawl::{base::A, store::B};",
        "fn f() { crate::Page::new() }",
        "use super::b::B;",
    ):
        assert list(violations({a: code, b: "use super::{a::A};"})), code


def main() -> int:
    check_the_check()
    files = {}
    for file in SOURCE.rglob("*.rs"):
        name = file.relative_to(SOURCE).with_suffix("").parts
        # The store's suite is only tests.
        if name != ("lib",) and name[-1] != "suite":
            files[name[:-1] if name[-1] == "mod" else name] = file.read_text()
    found = sorted(violations(files))
    print("\n".join(found) or f"the imports of {len(files)} files keep to the layers")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
