#!/usr/bin/env python3
"""The film spider in Scrapy, with race.py's contract: START_URL -o OUT --delay S --concurrency N."""

import os
import sys
from typing import Any
from urllib.parse import urlsplit

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""  # use the bundled list, download nothing

from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

START, _, OUT, _, DELAY, _, CONCURRENCY = sys.argv[1:]
FIELDS = {
    "name": '//*[@id="content"]/h1/span[1]/text()',
    "director": '//a[@rel="v:directedBy"]/text()',
    "writer": '//*[@id="info"]/span[2]/span[2]/a/text()',
    "score": '//*[@class="ll rating_num"]/text()',
    "collections": '//span[@property="v:votes"]/text()',
    "pub_date": '//span[@property="v:initialReleaseDate"]/text()',
    "actor": '//a[@rel="v:starring"]/text()',
    "classification": '//span[@property="v:genre"]/text()',
}


class Films(CrawlSpider):
    name = "films"
    rules = (Rule(LinkExtractor(allow=r"/subject/\d+/$"), callback="parse_item", follow=True),)

    def parse_item(self, response: Any) -> dict[str, str]:
        return {"url": response.url} | {
            name: "/".join(response.xpath(x).getall()) for name, x in FIELDS.items()
        }


process = CrawlerProcess(
    {
        "FEEDS": {OUT: {"format": "jsonlines"}},
        "DOWNLOAD_DELAY": float(DELAY),
        "CONCURRENT_REQUESTS": int(CONCURRENCY),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(CONCURRENCY),
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(Films, start_urls=[START], allowed_domains=[urlsplit(START).hostname])
process.start()
