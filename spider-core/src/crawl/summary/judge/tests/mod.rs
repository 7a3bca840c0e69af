//! Simulated days, far more than real crawls could cover. Each passes through JSON, as a job's do.

mod false_alarms;
mod values;

use std::sync::Arc;

use url::Url;

use super::chance::{Share, is_lower_rate};
use crate::crawl::base::{Cause, Ending, Failure, Record};
use crate::crawl::settings::Settings;
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::fields::Value;
use crate::crawl::summary::tally::Tally;
use crate::crawl::summary::verdict::Verdict;
use crate::extract::{ColumnKind, Schema};

const MAKERS: [&str; 5] = ["Alder", "Birchwood", "Cedar & Sons", "Dunmore", "Elm Works"];

/// A page of the first rule has `sku`, `name` and `extra`, or fails.
type Product = Option<(u64, String, Option<String>)>;

fn product(number: u64, extra: Option<&str>) -> Product {
    Some((number, format!("Tea {number}"), extra.map(Into::into)))
}

fn shop(size: u64) -> Vec<Product> {
    (0..size).map(|number| product(number, Some(MAKERS[number as usize % 5]))).collect()
}

fn with_extra(size: u64, extra: impl Fn(u64) -> Option<String>) -> Vec<Product> {
    (0..size).map(|number| product(number, extra(number).as_deref())).collect()
}

/// `offers` is the number of pages of a second rule.
fn day(products: &[Product], offers: u64) -> Summary {
    let mut schema = Schema::new("Tea");
    ["sku", "name", "extra"].into_iter().for_each(|name| schema.column(name, ColumnKind::Text));
    let mut summary = Summary::default();
    let rules = [("product".into(), true), ("offer".into(), false)];
    summary.begin("shop", rules.into_iter(), &[schema], None);
    let url = Url::parse("https://shop.example/").unwrap();
    let mut tally = Tally::default();
    for product in products {
        let Some((number, name, extra)) = product else {
            tally.rule(0, &[Failure::new(&url, Cause::Extraction, "")], 0);
            continue;
        };
        let cells = [Some(&format!("T{number}")), Some(name), extra.as_ref()]
            .map(|cell| serde_json::to_string(&cell).unwrap());
        let record = Record { kind: "Tea".into(), json: cells.join("\n"), row: None };
        let values = Value::of_row(&record.json, &record.json.lines().collect::<Vec<_>>());
        summary.note_item(0, &record, &values, &tally);
        tally.rule(0, &[], 1);
        tally.items.push((0, values));
    }
    (0..offers).for_each(|_| tally.rule(1, &[], 1));
    summary.add(tally, &[]);
    summary.ending = Ending::Finished;
    summary
}

#[derive(Default)]
struct Job(Arc<Vec<Summary>>);

impl Job {
    /// The reasons, which are empty for a sound run.
    fn run(&mut self, mut summary: Summary, accept: bool) -> String {
        summary.past = Arc::clone(&self.0);
        summary.judge(&Settings::new("shop").accept(accept).verdict);
        let stored = serde_json::to_string(&summary.for_storage()).unwrap();
        summary.past = Arc::default();
        Arc::make_mut(&mut self.0).push(serde_json::from_str(&stored).unwrap());
        let reasons = summary.reasons.iter().filter(|_| summary.verdict == Verdict::Broken);
        reasons.map(|reason| format!("{}\n", reason.message)).collect()
    }

    fn next(&mut self, products: &[Product]) -> String {
        self.run(day(products, 0), false)
    }
}

fn second_day(first: &[Product], second: &[Product]) -> String {
    let mut job = Job::default();
    assert_eq!(job.next(first), "");
    job.next(second)
}

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn poisson(&mut self, mean: f64) -> u64 {
        let mut time = 0.0;
        (0..)
            .take_while(|_| {
                time -= self.next().ln();
                time < mean
            })
            .count() as u64
    }
}

#[test]
fn items_must_fall_by_more_than_a_third_and_by_more_than_chance() {
    for (then, now) in [(90, 60), (3, 1), (6, 3), (10, 6), (20, 200)] {
        assert_eq!(second_day(&shop(then), &shop(now)), "", "{then} to {now}");
    }
    for (then, now) in [(90, 59), (55, 36), (20, 13), (6, 1)] {
        let reason = format!("Items fell to {now}, from {then} in the last sound run.\n");
        assert_eq!(second_day(&shop(then), &shop(now)), reason);
    }
}

#[test]
fn a_shop_that_has_grown_or_had_a_bad_day_is_still_watched_closely() {
    let mut job = Job::default();
    assert_eq!([40, 70, 58, 70].map(|size| job.next(&shop(size))).concat(), "");
    assert!(job.next(&shop(45)).starts_with("Items fell to 45, from 70"));
}

#[test]
fn a_dip_that_was_twice_accepted_and_twice_over_is_normal() {
    let mut job = Job::default();
    for _ in 0..2 {
        assert_eq!(job.next(&shop(100)), "");
        assert!(job.next(&shop(40)).starts_with("Items fell"));
        job.run(day(&shop(40), 0), true);
    }
    assert_eq!([100, 35, 100].map(|size| job.next(&shop(size))).concat(), "");
    assert!(job.next(&shop(12)).starts_with("Items fell"));
}

#[test]
fn slow_decay_is_noticed_and_the_end_of_a_peak_is_not() {
    let verdicts = |sizes: &[u64]| {
        let mut job = Job::default();
        sizes.iter().map(|&size| job.next(&shop(size))).collect::<String>()
    };
    assert!(
        verdicts(&[100, 80, 64, 51, 41])
            .starts_with("Items have dwindled to 41, from 100 in the run of 2")
    );
    assert_eq!(verdicts(&[100, 250, 200, 160, 120, 100]), "");

    let mut job = Job::default();
    let mut fading =
        |left| job.next(&with_extra(100, |number| (number < left).then(|| "x".into())));
    assert_eq!([100, 80, 60].map(&mut fading), ["", "", ""]);
    assert!(fading(40).starts_with("`Tea.extra` was found in 40 of 100 items, against 100 of 100"));

    let mut job = Job::default();
    let mut shifting =
        |done| job.next(&with_extra(100, |n| Some(if n < done { "3 g" } else { "Elm" }.into())));
    assert_eq!([0, 20, 40].map(&mut shifting), ["", "", ""]);
    assert!(shifting(60).contains("quantities"));
}

#[test]
fn a_broken_run_is_no_baseline_and_an_accepted_one_is() {
    let mut job = Job::default();
    assert_eq!(job.next(&[]), "There are no items.\n");
    assert_eq!(job.next(&shop(90)), "");
    (0..2).for_each(|_| assert!(job.next(&shop(30)).contains("from 90")));
    assert_eq!(job.run(day(&shop(30), 0), true), "");
    assert_eq!(job.next(&shop(29)), "");

    let mostly_dead = [shop(30), vec![None; 60]].concat();
    assert!(
        job.next(&mostly_dead).starts_with("60 of 90 pages of `product` failed, against 0 of 29")
    );
    job.run(day(&mostly_dead, 0), true);
    assert_eq!(job.next(&mostly_dead), "");
}

#[test]
fn a_field_that_stops_is_named_unless_it_comes_and_goes() {
    let found = |size, found| with_extra(size, |number| (number < found).then(|| "Sale".into()));
    for (size, then, now) in [(70, 70, 0), (70, 70, 20), (70, 20, 0), (7, 7, 0), (2000, 40, 1)] {
        assert!(
            second_day(&found(size, then), &found(size, now)).contains("`Tea.extra` was found")
        );
    }
    for (size, then, now) in [(70, 5, 0), (70, 40, 10), (3, 3, 0), (70, 0, 70)] {
        assert_eq!(second_day(&found(size, then), &found(size, now)), "");
    }
    let mut job = Job::default();
    assert_eq!([0, 30, 30, 0].map(|sale| job.next(&found(70, sale))).concat(), "");

    // The end of a sale on everything, and of a selector that had been mended.
    for (days, is_broken) in [
        (&[20, 70, 18][..], false),
        (&[0, 0, 0, 70, 70, 0], false),
        (&[0, 70, 0], true),
        (&[0, 0, 0, 70, 70, 70, 0], true),
        (&[20, 70, 1], true),
    ] {
        let mut job = Job::default();
        let reasons: String = days.iter().map(|&sale| job.next(&found(70, sale))).collect();
        assert_eq!(!reasons.is_empty(), is_broken, "{days:?}");
    }

    // Three pages say little in one day, and enough in a week.
    let mut job = Job::default();
    (0..7).for_each(|_| assert_eq!(job.next(&found(3, 3)), ""));
    assert!(job.next(&found(3, 0)).contains("0 of 3"));
}

#[test]
fn a_rule_that_stops_is_named_once_it_is_known_to_stay() {
    let last = |offers: &[u64]| {
        let mut job = Job::default();
        offers.iter().map(|&offers| job.run(day(&shop(5), offers), false)).collect::<String>()
    };
    assert_eq!(last(&[9, 0]), "`offer` took no page, against 9 in the last sound run.\n");
    assert!(last(&[4, 4, 4, 0]).contains("`offer`"));
    assert_eq!([last(&[4, 0]), last(&[1, 1, 1, 1, 0]), last(&[0, 20, 0])].concat(), "");
}

#[test]
fn the_parts_of_a_run_add_up_to_the_whole() {
    let products = [shop(200), vec![None; 9]].concat();
    let mut sum = Summary::default();
    products.chunks(70).for_each(|part| sum.merge(&day(part, 1)));
    let whole = day(&products, 3);
    let counts = |run: &Summary| {
        let rules: Vec<_> = run.rules.iter().map(|rule| (rule.tried(), rule.lost())).collect();
        (run.items, rules, serde_json::to_value(&run.fields).unwrap())
    };
    assert_eq!(counts(&sum), counts(&whole));
    assert!(serde_json::to_string(&sum.for_storage()).unwrap().len() < 3000);
}

/// Each pair lies on either side of one in a thousand, by exact arithmetic.
#[test]
fn the_tests_of_chance_are_exact() {
    let is_below =
        |part, whole, other, of| Share::new(part, whole).is_surely_below(Share::new(other, of));
    assert_eq!([is_below(0, 6, 6, 6), is_below(0, 7, 7, 7)], [false, true]);
    assert_eq!([is_below(0, 70, 9, 70), is_below(0, 70, 10, 70)], [false, true]);
    assert_eq!([is_lower_rate(9, 0), is_lower_rate(10, 0)], [false, true]);
    assert_eq!([3, 4].map(|all| Share::new(all, all).is_past_a_bad_day()), [false, true]);
    assert!(is_below(490_000, 1_000_000, 500_000, 1_000_000));
    assert!(!is_below(499_000, 1_000_000, 500_000, 1_000_000));
}
