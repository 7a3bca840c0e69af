#!/usr/bin/env python3
"""Write the tables of words that the readers of numbers and dates take from Unicode's CLDR.

    npm install --prefix /tmp/cldr cldr-{core,dates-full,numbers-full,units-full}@48.2.0
    spider-core/tools/cldr.py /tmp/cldr/node_modules

src/extract/item/cldr/mod.rs describes the tables.
"""

import argparse
import json
import os
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent.parent
TABLES = ROOT / "spider-core/src/extract/item/cldr"
UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# A currency that ended before this is no longer on any price tag.
OLDEST_CURRENCY = "2023"
# These symbols are everyday words too, such as the Dutch for "now".
NOT_SYMBOLS = {
    "Nu",
    "Le",
    "Ar",
    "den",
    "man",
    "NA",
    "TM",
    "Db",
    "Esc",
    "Kg",
    "LT",
    "FR",
    "FC",
    "p",
    "r",
    "rb",
}
NOT_WORDS = {
    # Each of these more often means something else: July, minutes, and "within".
    ("fr", "m6", "jui"),
    ("fr", "at0", "min"),
    ("es", "at12", "m"),
    ("ar", "past", "خلال"),
    # CLDR gives these for two different times, and they mean the other one.
    ("csw", "week:past", "ᐅᑖᑯᓰᕽ"),
    ("hi", "hour:past", "hr mein"),
    ("mai", "day:past", "दिन मे"),
    ("sd", "year=1", "پويون سال"),
}
# Scripts with no spaces between words: Thai to Myanmar, Khmer, kana, Han and Hangul.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"

Json = dict[str, Any]
# Each meaning, with the phrases that have it.
Words = defaultdict[str, set[str]]
Pairs = list[tuple[str, str]]


@dataclass
class Cldr:
    packages: Path

    def core(self, name: str) -> Json:
        found: Json = json.loads((self.packages / "cldr-core" / name).read_text())
        return found.get("supplemental") or found

    def part(self, package: str, locale: str, name: str) -> Json:
        path = self.packages / f"cldr-{package}-full/main/{locale}/{name}.json"
        found: Json = json.loads(path.read_text())["main"][locale][package]
        return found

    def calendar(self, locale: str) -> Json:
        found: Json = self.part("dates", locale, "ca-gregorian")["calendars"]["gregorian"]
        return found

    def locales(self) -> list[str]:
        names = (path.name for path in (self.packages / "cldr-dates-full/main").iterdir())
        # No site is written in the Deseret or the Shavian alphabet.
        return sorted(set(names) - {"und", "en-Dsrt", "en-Shaw"})

    def modern_languages(self) -> set[str]:
        levels = self.core("coverageLevels.json")["coverageLevels"]
        return {language(name) for name, level in levels.items() if level == "modern"}


def language(locale: str) -> str:
    return locale.split("-")[0]


def clean(text: str) -> str:
    """Without direction marks and final dots, and with plain spaces."""
    text = re.sub("[\u200b\u200e\u200f\u061c]", "", text)
    return " ".join(text.split()).strip(". ")


def without_accents(text: str) -> str:
    """As it is typed in haste, or reads back from capitals."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", letters).replace("ı", "i")


def has_letter(text: str) -> bool:
    return any(character.isalpha() for character in text)


def strings(tree: Any) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    else:
        for key, branch in tree.items():
            if not key.startswith("_"):
                yield from strings(branch)


def names(forms: Json, key: str, widths: Iterable[str]) -> list[str]:
    return [form[width][key] for form in forms.values() for width in widths]


def literals(pattern: str) -> list[str]:
    """The words of a date pattern that stand for themselves."""
    parts = pattern.split("'")
    parts[::2] = [re.sub(r"[A-Za-z]|\{\d\}", " ", part) for part in parts[::2]]
    words = re.split(r"[\s,.:/()\-،]+", " ".join(parts))
    return [word for word in words if has_letter(word)]


def calendar_words(calendar: Json, periods: Json) -> Iterator[tuple[str, str]]:
    dates = list(strings(calendar["dateFormats"]))
    # Hebrew and Basque attach a word to the month's name.
    attached = [re.search(r"([^\sA-Za-z'.,]*)MMMM(?:'(\w+)')?", date) for date in dates]
    affixes = {("", "")} | {(found[1], found[2] or "") for found in attached if found}
    for month in range(1, 13):
        for name in names(calendar["months"], str(month), ["wide"]):
            yield from ((f"M{month}", start + name + end) for start, end in affixes)
        for name in names(calendar["months"], str(month), ["abbreviated"]):
            yield from ((f"m{month}", start + name) for start, _ in affixes)
    for number, day in enumerate(WEEKDAYS, 1):
        for name in names(calendar["days"], day, ["wide", "abbreviated"]):
            yield f"w{number}", name
    yield from (("filler", word) for pattern in dates for word in literals(pattern))
    for pattern in strings(calendar["dateTimeFormats-atTime"]):
        yield from (("label", word) for word in literals(pattern))
    rules = periods | {
        "am": {"_from": "00", "_before": "12"},
        "pm": {"_from": "12", "_before": "24"},
    }
    for form in calendar["dayPeriods"].values():
        for key, name in [*form["wide"].items(), *form["abbreviated"].items()]:
            rule = rules.get(key.removesuffix("-alt-variant"), {})
            if "_at" in rule:
                yield f"at{int(rule['_at'][:2])}", name
            elif rule:
                yield f"p{int(rule['_from'][:2])}-{int(rule['_before'][:2])}", name


def pieces(text: str) -> list[str]:
    """Words with the space before them, or single letters where there are no spaces."""
    return re.findall(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)", text)


def shared(texts: list[str], step: int) -> str:
    """The words that all start with, or with a `step` of -1 end with."""
    lists = [pieces(text)[::step] for text in texts]
    common = os.path.commonprefix([[piece.strip() for piece in one] for one in lists])
    return "".join(lists[0][: len(common)][::step]).strip()


def counted_words(patterns: Pairs, way: str, units: Pairs) -> Iterator[tuple[str, str]]:
    """Parts patterns such as "vor {0} Tagen" into the word for the direction, and units."""
    sides = [(unit, *map(clean, pattern.split("{0}"))) for unit, pattern in patterns]
    start = shared([before for _, before, _ in sides], 1)
    end = shared([after for _, _, after in sides], -1)
    yield from ((way, word) for word in (start, end) if word)
    for unit, before, after in sides:
        first, last = before.removeprefix(start).strip(), after.removesuffix(end).strip()
        if first and not last and (start or end):
            yield f"{unit}:first", first
        elif last and not first:
            yield (unit if start or end else f"{unit}:{way}"), last
        elif first and (unit, last) in units:
            yield way, first
        elif last and (f"{unit}:first", first) in units:
            yield way, last


def relative_words(fields: Json, units: Pairs) -> Iterator[tuple[str, str]]:
    for style in ("", "-short", "-narrow"):
        for way, sign in (("past", -1), ("future", 1)):
            counted = []
            for unit in UNITS:
                for key, pattern in fields[unit + style][f"relativeTime-type-{way}"].items():
                    count = {"one": 1, "two": 2}.get(key.rpartition("-")[2])
                    if "{0}" not in pattern and count:
                        yield f"{unit}={sign * count}", pattern
                    elif "{0}" in pattern and not re.search(r"[-+−]\s*\{0\}", pattern):
                        counted.append((unit, pattern))
            if len({unit for unit, _ in counted}) > 2:
                yield from counted_words(counted, way, units)
    for unit in UNITS:
        for offset in range(-2, 3):
            phrase = fields[unit].get(f"relative-type-{offset}")
            # "This week" names no day.
            if phrase and (offset or unit in ("day", "second")):
                yield (f"today={offset}" if unit == "day" else f"{unit}={offset}"), phrase


def unit_words(units: Json) -> Iterator[tuple[str, str]]:
    for style in ("long", "short", "narrow"):
        for unit in UNITS:
            for key, pattern in units[style].get(f"duration-{unit}", {}).items():
                count = {"one": 1, "two": 2}.get(key.rpartition("-")[2])
                sides = [side for side in pattern.split("{0}") if clean(side)]
                if "-count-" in key and "{0}" in pattern and len(sides) == 1:
                    is_first = clean(pattern).endswith("{0}")
                    yield unit + ":first" * is_first, clean(sides[0])
                elif "{0}" not in pattern and count:
                    yield f"{unit}*{count}", pattern


def words_of(cldr: Cldr, locale: str, periods: Json) -> Iterator[tuple[str, str]]:
    units = list(unit_words(cldr.part("units", locale, "units")))
    # The root has "m" for a month, so only a relative phrase shows that a language has too.
    units = [pair for pair in units if pair != ("month", "m")]
    found = [
        *calendar_words(cldr.calendar(locale), periods.get(language(locale), {})),
        *relative_words(cldr.part("dates", locale, "dateFields")["fields"], units),
        *units,
    ]
    for meaning, phrase in found:
        phrase = unicodedata.normalize("NFC", clean(phrase).lower())
        # A locale with no name for a month has "M01".
        if has_letter(phrase) and not re.fullmatch(r"m\d\d", phrase):
            yield meaning, phrase


def date_table(cldr: Cldr) -> Iterator[str]:
    periods = cldr.core("supplemental/dayPeriods.json")["dayPeriodRuleSet"]
    # A locale inherits what it lacks from the root, whose words are English.
    inherited = set(words_of(cldr, "und", periods))
    languages: dict[str, Words] = {}
    for locale in cldr.locales():
        words = languages.setdefault(language(locale), defaultdict(set))
        for meaning, phrase in words_of(cldr, locale, periods):
            if locale == "en" or (meaning, phrase) not in inherited:
                words[meaning].add(phrase)
    modern = cldr.modern_languages()
    for code, words in languages.items():
        # Sites write "5m" for minutes in any language, and in English for nothing else.
        words["minute"] |= words["month"] & {"m", "м"}
        if code == "en":
            words["month"].discard("m")
        known = set().union(*words.values())
        for meaning in filter(re.compile(r"[Mmw]\d+|today=.*").fullmatch, list(words)):
            words[meaning] |= set(map(without_accents, words[meaning])) - known
        for meaning, phrase in ((m, p) for owner, m, p in NOT_WORDS if owner == code):
            words[meaning].discard(phrase)
        for month in range(1, 13):
            words[f"m{month}"] -= words[f"M{month}"]
        fields = [f"{key} {'|'.join(sorted(words[key]))}" for key in sorted(words) if words[key]]
        yield "\t".join([code + "!" * (code in modern), *fields])


def order_of(patterns: Any) -> str:
    pattern = re.sub("'.*?'", "", next(strings(patterns))).lower()
    return "".join(dict.fromkeys(re.findall("[dmy]", pattern)))


def conventions(cldr: Cldr, locale: str) -> str:
    numbers = cldr.part("numbers", locale, "numbers")
    decimal = "," if numbers["symbols-numberSystem-latn"]["decimal"] == "," else "."
    formats = cldr.calendar(locale)["dateTimeFormats"]["availableFormats"]
    return "\t".join([decimal, order_of(formats["yMd"]), order_of(formats["yMMMd"])])


def locale_table(cldr: Cldr) -> Iterator[str]:
    for locale in cldr.locales():
        own = conventions(cldr, locale)
        if "-" not in locale:
            yield f"{locale}\t{own}"
        elif re.fullmatch(r"\w+-[A-Z0-9]{2,3}", locale) and own != conventions(
            cldr, language(locale)
        ):
            yield f"{locale.lower()}\t{own}"


def currency_table(cldr: Cldr) -> Iterator[str]:
    data = cldr.core("supplemental/currencyData.json")["currencyData"]
    uses = [use for region in data["region"].values() for one in region for use in one.items()]
    codes = {
        code
        for code, use in uses
        if use.get("_to", "9") >= OLDEST_CURRENCY and use.get("_tender") != "false"
    }
    for code in sorted(codes):
        yield f"{code}\t{data['fractions'].get(code, {}).get('_digits', '2')}"
    symbols: Words = defaultdict(set)
    likely = cldr.core("supplemental/likelySubtags.json")["likelySubtags"]
    for locale in cldr.locales():
        region = likely.get(locale, locale).rpartition("-")[2]
        at_home = {code for one in data["region"].get(region, []) for code in one}
        currencies = cldr.part("numbers", locale, "currencies")["currencies"]
        for code in codes & currencies.keys():
            for key, symbol in currencies[code].items():
                # Letters count only where the currency is used, since others merely spell its code.
                has_sign = re.fullmatch(
                    r"[A-Z]{0,3} ?[$£¥\u20a0-\u20cf] ?[A-Z]{0,3}", clean(symbol)
                )
                if key.startswith("symbol") and (has_sign or code in at_home):
                    symbols[clean(symbol)].add(code)
    root = cldr.part("numbers", "und", "currencies")["currencies"]
    # The root's symbols are those that the whole world takes for one currency.
    settled = {clean(root[code].get("symbol", "")): code for code in codes & root.keys()}
    for symbol, meant in sorted(symbols.items()):
        if symbol and symbol not in codes | NOT_SYMBOLS and not re.search(r"[\d(\[]", symbol):
            # A few Latin letters are short for too many things to name a currency on their own.
            is_sure = len(meant) == 1 and not re.fullmatch("[A-Za-z./]+", symbol)
            code = settled.get(symbol, min(meant) if is_sure else "")
            yield f"{symbol}\t{code}\t{' '.join(sorted(meant))}"


def is_distinct(word: str) -> bool:
    """Whether it is too long to be another language's word for something else."""
    return len(word) > 2 or word >= "\u0900"


def scale_table(cldr: Cldr) -> list[str]:
    words = set()
    for locale in cldr.modern_languages():
        formats = cldr.part("numbers", locale, "numbers")["decimalFormats-numberSystem-latn"]
        for pattern in [*strings(formats["long"]), *strings(formats["short"])]:
            word = clean(pattern.replace("'", "").rpartition("0")[2]).lower()
            word = word.partition(" ")[0].strip(".")
            if "0" in pattern and has_letter(word) and is_distinct(word):
                words.add(word)
    return sorted(words)


def write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(line + "\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("packages", type=Path, help="the folder that holds cldr-core and the rest")
    cldr = Cldr(parser.parse_args().packages)
    write(TABLES / "dates.txt", date_table(cldr))
    write(TABLES / "locales.txt", locale_table(cldr))
    write(TABLES / "currencies.txt", currency_table(cldr))
    write(TABLES / "scales.txt", scale_table(cldr))
    languages = sorted({language(locale) for locale in cldr.locales()})
    write(ROOT / "spider-macros/src/item/languages.txt", languages)
    shutil.copyfile(cldr.packages / "cldr-core/LICENSE", ROOT / "spider-core/LICENSE-UNICODE")


if __name__ == "__main__":
    main()
