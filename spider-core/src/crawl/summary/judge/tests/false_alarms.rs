//! How often sound days raise an alarm, on sites that are drawn at random.

use super::{Dice, Job, MAKERS, day, product, shop};
use crate::crawl::summary::counts::Summary;

/// Runs each site for ten days, and accepts a day that raises an alarm, as its owner would.
#[track_caller]
fn assert_alarms_at_most(
    per_thousand: usize,
    mut make: impl FnMut(&mut Dice, u64, u64) -> Summary,
) {
    let mut alarms = Vec::new();
    for site in 0..100 {
        let mut dice = Dice(site);
        let mut job = Job::default();
        for number in 0..10 {
            let today = make(&mut dice, site, number);
            let reasons = job.run(today.clone(), false);
            if !reasons.is_empty() {
                alarms.push(format!("site {site}, day {number}: {reasons}"));
                job.run(today, true);
            }
        }
    }
    println!("{} false alarms in 1000 days", alarms.len());
    assert!(alarms.len() <= per_thousand, "{}", alarms.concat());
}

#[test]
fn shops_that_trade_grow_and_lose_a_few_pages_raise_no_alarm() {
    let mut stock = Vec::new();
    assert_alarms_at_most(1, |dice, site, number| {
        if number == 0 {
            stock = (0..3 + site).collect();
        }
        stock.retain(|&sku| sku < 2 || dice.next() > 0.05);
        let growth = if site % 4 == 0 { 0.2 } else { 0.05 };
        stock.extend(
            (0..dice.poisson(stock.len() as f64 * growth)).map(|new| 1000 * (number + 1) + new),
        );
        let page = |&sku: &u64| {
            product(sku, Some(MAKERS[sku as usize % 5])).filter(|_| sku < 2 || dice.next() > 0.03)
        };
        day(&stock.iter().map(page).collect::<Vec<_>>(), 0)
    });
}

#[test]
fn a_field_that_is_drawn_anew_each_day_raises_no_alarm_however_rare() {
    assert_alarms_at_most(1, |dice, site, _| {
        let rate = [0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.95][site as usize % 7];
        let extras = ["New", "-20%", "$4.50", "Last 3 left", "2 for 1"];
        let mut page = |number| {
            let extra = extras[(dice.next() * 5.0) as usize];
            product(number, (dice.next() < rate).then_some(extra))
        };
        day(&(0..1 + site).map(&mut page).collect::<Vec<_>>(), 0)
    });
}

#[test]
fn a_rule_that_fires_rarely_raises_no_alarm() {
    assert_alarms_at_most(1, |dice, site, _| day(&shop(5), dice.poisson(0.1 + site as f64 / 25.0)));
}

#[test]
fn a_count_that_is_drawn_anew_each_day_raises_no_alarm() {
    assert_alarms_at_most(1, |dice, site, number| {
        let count = 1 + dice.poisson(1.0 + site as f64 / 2.0);
        day(&(0..count).map(|story| product(1000 * number + story, None)).collect::<Vec<_>>(), 0)
    });
}
