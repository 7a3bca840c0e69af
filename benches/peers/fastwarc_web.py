#!/usr/bin/env python3
"""The example `web` on an archive, with FastWARC and frostwork: --scan FILE -o OUT."""

import json
import re
import sys

import frostwork
from fastwarc.warc import ArchiveIterator, WarcRecordType

_, ARCHIVE, _, OUT = sys.argv[1:]
CLAIMED = re.compile(r"-\d+\.html$")
FIELDS = frostwork.Page()
FIELDS.field("title", "title::text")
FIELDS.field("description", 'meta[name="description"]::attr(content)')
FIELDS.field("heading", "normalize-space(//h1)")
FIELDS.field_all("images", "img::attr(src)")

with open(ARCHIVE, "rb") as archive, open(OUT, "w") as out:
    for record in ArchiveIterator(archive, record_types=WarcRecordType.response, auto_decode="all"):
        url = record.headers["WARC-Target-URI"]
        if CLAIMED.search(url):
            found = FIELDS.extract(record.reader.read(), record.http_charset).to_dict()
            out.write(json.dumps({"url": url, **found}) + "\n")
