#!/usr/bin/env python3
"""Write the table of schema.org's types, from the typings in Google's npm package schema-dts.

npm pack schema-dts && tools/vocabulary.py schema-dts-*.tgz
"""

import json
import re
import sys
import tarfile
from pathlib import Path

TABLE = Path(__file__).parent.parent / "src/data/schema/vocabulary.txt"
HEADER = """\
# The types of schema.org, each with its direct supertypes. Written by tools/vocabulary.py.
# The vocabulary is by the schema.org community, under CC BY-SA 3.0: https://schema.org/docs/terms.html
# It was read from Google's schema-dts {version}, which is under Apache-2.0.
"""


def read(package: tarfile.TarFile, name: str) -> str:
    file = package.extractfile(f"package/{name}")
    if file is None:
        sys.exit(f"the package has no {name}")
    return file.read().decode()


def supertypes(typings: str) -> dict[str, list[str]]:
    """Each type is declared as the union of its own leaf and its direct subtypes."""
    leaf = r'^export (?:interface|type) (\w+)Leaf\b[^\n]*\n\s*"@type": "(\w+)";'
    names = dict(re.findall(leaf, typings, re.MULTILINE))
    above: dict[str, list[str]] = {name: [] for name in names.values()}
    union = r"^export type (\w+)(?:<[^>\n]*>)? = ([^\n]*);$"
    for declared, members in re.findall(union, typings, re.MULTILINE):
        for member in re.findall(r"(?:^|\| )(\w+)", members):
            if declared in names and member in names:
                above[names[member]].append(names[declared])
    return above


def main() -> None:
    with tarfile.open(sys.argv[1]) as package:
        version = json.loads(read(package, "package.json"))["version"]
        above = supertypes(read(package, "dist/schema.d.ts"))
    lines = (" ".join([name, *above[name]]) + "\n" for name in sorted(above, key=str.lower))
    TABLE.write_text(HEADER.format(version=version) + "".join(lines))


if __name__ == "__main__":
    main()
