//! Ten changing days with kills at random moments. The changes must rebuild each day's items.
//!
//! `SOAK_KILLS=200` makes this the full soak.

use std::collections::BTreeMap;
use std::process::Child;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::feeds::rows;
use crate::runs::of_each_run;
use crate::support::*;

const DAYS: u32 = 10;
const PRODUCTS: u32 = 40;

struct Soak<'a> {
    shop: Shop,
    random: TestRng,
    job: String,
    /// The feeds of each worker.
    workers: &'a [&'a str],
    /// Called once the killed workers are dead.
    after_kills: &'a dyn Fn(),
    kills: u32,
}

impl Soak<'_> {
    fn below(&mut self, end: u32) -> u32 {
        self.random.next_u32() % end
    }

    fn any_product(&mut self) -> u32 {
        let count = self.shop.stock().prices.len();
        let place = self.below(count as u32) as usize;
        *self.shop.stock().prices.keys().nth(place).unwrap()
    }

    /// Products come, go and change their price. Gives the one whose page fails today.
    fn trade(&mut self, day: u32) -> u32 {
        for step in 0..3 {
            let [gone, changed] = [(); 2].map(|()| self.any_product());
            let price = self.below(1000);
            let prices = &mut self.shop.stock().prices;
            prices.extend([(changed, price), (200 + 10 * day + step, price)]);
            prices.remove(&gone);
        }
        let failing = self.any_product();
        self.shop.stock().statuses = [(format!("/p/{failing}"), 500)].into();
        failing
    }

    /// Runs the workers until all have ended by themselves. Only the first attempts are killed.
    fn crawl(&mut self) {
        for kills_left in (0..=self.below(4)).rev() {
            let requests = self.shop.site.requests();
            let start_one = |feeds| {
                start(&mut self.shop.command(&format!("--job {} --again {feeds}", self.job)))
            };
            let mut children: Vec<Child> = self.workers.iter().map(start_one).collect();
            if kills_left > 0 {
                // Some are killed in mid-crawl, and the others as the run begins or ends.
                let wanted = [0, self.below(PRODUCTS), PRODUCTS + 5][self.below(3) as usize];
                let mut seen = (requests, Instant::now());
                while self.shop.site.requests() < requests + wanted as usize
                    && (seen.0 == requests || seen.1.elapsed() < Duration::from_millis(100))
                    && children.iter_mut().all(|child| child.try_wait().unwrap().is_none())
                {
                    if self.shop.site.requests() != seen.0 {
                        seen = (self.shop.site.requests(), Instant::now());
                    }
                    std::thread::sleep(Duration::from_millis(1));
                }
                for child in &mut children {
                    std::thread::sleep(Duration::from_millis(self.below(50).into()));
                    child.kill().unwrap();
                }
            }
            let mut is_done = true;
            for ran in children.into_iter().map(finish) {
                match ran.status {
                    Some(_) => _ = ran.expect(0, ""),
                    None => is_done = false,
                }
            }
            if is_done {
                return;
            }
            self.kills += 1;
            (self.after_kills)();
        }
    }

    /// `changes` gives all changes so far, and `latest` the items of the last run.
    fn live(mut self, changes: fn(&Shop) -> Vec<Value>, latest: fn(&Shop) -> Vec<Value>) -> u32 {
        self.shop.stock().delay_ms = 20;
        let mut expected = BTreeMap::new();
        let mut rebuilt = BTreeMap::new();
        let mut applied = 0;
        for day in 1..=DAYS {
            let failing = self.trade(day);
            self.crawl();

            let mut found = self.shop.stock().prices.clone();
            found.remove(&failing);
            let items =
                sorted(latest(&self.shop).iter().map(number_and_price).map(|pair| json!(pair)));
            assert_eq!(items, sorted(found.iter().map(|pair| json!(pair))), "day {day}");
            // The product whose page failed stays as it last was.
            found.extend(expected.remove_entry(&failing));
            expected = found;

            let changes = changes(&self.shop);
            changes[applied..].iter().for_each(|change| apply(change, &mut rebuilt));
            applied = changes.len();
            assert_eq!(rebuilt, expected, "day {day}");
        }
        let verdicts = of_each_run(&self.job, "verdict");
        assert!(
            verdicts.as_array().unwrap().iter().all(|verdict| verdict == "sound"),
            "{verdicts}"
        );
        self.kills
    }
}

/// Fails for a change that is repeated, or that follows a lost one.
fn apply(change: &Value, prices: &mut BTreeMap<u32, u32>) {
    let (number, price) = number_and_price(&change["item"]);
    match change["change"].as_str().unwrap() {
        "new" => assert_eq!(prices.insert(number, price), None, "{change}"),
        "gone" => assert_eq!(prices.remove(&number), Some(price), "{change}"),
        _ => {
            let old = prices.insert(number, price).map(f64::from);
            assert_eq!(change["before"], json!({ "price": old }), "{change}");
        }
    }
}

/// Runs `ten_days` with one seed after another, until it has had enough kills.
fn soak(ten_days: impl Fn(TestRng) -> u32) {
    let wanted = std::env::var("SOAK_KILLS").map_or(1, |count| count.parse().unwrap());
    let mut kills = 0;
    for seed in 1.. {
        kills += ten_days(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
        if kills >= wanted {
            return println!("{kills} kills over {} days", DAYS * u32::from(seed));
        }
    }
}

fn parsed(shop: &Shop, query: &str) -> Vec<Value> {
    let texts = rows(&shop.folder.path().join("shop.db"), query);
    texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect()
}

fn changes_in_table(shop: &Shop) -> Vec<Value> {
    let object = "json_object('change', change, 'item', json(item), 'before', json(before))";
    parsed(shop, &format!("SELECT {object} FROM changes ORDER BY rowid"))
}

#[test]
fn changes_rebuild_each_day_in_a_folder() {
    soak(|random| {
        let shop = Shop::new(PRODUCTS);
        let job = shop.folder.path().join("job").display().to_string();
        let workers = &["-O latest.jsonl --changes changes.jsonl --changes shop.db"];
        let changes = |shop: &Shop| {
            assert_eq!(shop.lines("changes.jsonl"), changes_in_table(shop));
            shop.lines("changes.jsonl")
        };
        let soak = Soak { shop, random, job, workers, after_kills: &|| (), kills: 0 };
        soak.live(changes, |shop| shop.lines("latest.jsonl"))
    });
}

#[test]
#[cfg(feature = "redis")]
#[ignore = "needs redis-server"]
fn changes_rebuild_each_day_with_two_workers_in_redis() {
    soak(|random| {
        let (redis, shop) = (Redis::start(""), Shop::new(PRODUCTS));
        let workers = &["-O shop.db --changes shop.db"; 2];
        let after_kills = &|| redis.end_leases();
        let soak = Soak { shop, random, job: redis.url(), workers, after_kills, kills: 0 };
        soak.live(changes_in_table, |shop| {
            parsed(shop, "SELECT json_object('sku', sku, 'price', price) FROM product")
        })
    });
}
