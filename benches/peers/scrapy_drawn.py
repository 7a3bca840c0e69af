#!/usr/bin/env python3
"""The tea spider in scrapy-playwright, with render.py's contract:

START_URL -o OUT --delay S --concurrency N --browser PROGRAM
"""

import sys
from collections.abc import Iterator
from typing import Any

from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy_playwright.page import PageMethod

START, _, OUT, _, DELAY, _, CONCURRENCY, _, BROWSER = sys.argv[1:]


class Teas(Spider):
    name = "teas"

    def parse(self, response: Any) -> Iterator[Any]:
        for link in response.css("a"):
            wait = PageMethod("wait_for_selector", "h1", state="attached")
            meta = {
                "playwright": True,
                "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded"},
                "playwright_page_methods": [wait],
            }
            yield response.follow(link, self.parse_tea, meta=meta)

    def parse_tea(self, response: Any) -> dict[str, Any]:
        return {
            "name": response.css("h1::text").get(),
            "price": response.css(".price::text").get(),
            "reviews": response.css(".review::text").getall(),
        }


def is_unneeded(request: Any) -> bool:
    """What typed-spider does not load either."""
    return request.resource_type in {"image", "font", "media", "stylesheet"}


process = CrawlerProcess(
    {
        "FEEDS": {OUT: {"format": "jsonlines"}},
        "DOWNLOAD_DELAY": float(DELAY),
        "CONCURRENT_REQUESTS": int(CONCURRENCY),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(CONCURRENCY),
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": BROWSER},
        "PLAYWRIGHT_ABORT_REQUEST": is_unneeded,
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
)
process.crawl(Teas, start_urls=[START])
process.start()
