//! A shop that a test changes from day to day, for the example `shop`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use tempfile::TempDir;

use super::{Ran, Reply, Site, example, html, links, run, status};

const PER_PAGE: usize = 10;

#[derive(Default)]
pub struct Stock {
    pub prices: BTreeMap<u32, u32>,
    /// The paths that answer with a bare status.
    pub statuses: BTreeMap<String, u16>,
    /// Whether the selector of `stock` no longer matches.
    pub is_redesigned: bool,
    pub delay_ms: u64,
}

pub struct Shop {
    pub site: Site,
    pub folder: TempDir,
    stock: Arc<Mutex<Stock>>,
}

impl Stock {
    /// `/` links to the lists, and each list to ten products.
    fn answer(&self, path: &str) -> Reply {
        if let Some(&code) = self.statuses.get(path) {
            return status(code);
        }
        let number = |prefix| path.strip_prefix(prefix)?.parse::<u32>().ok();
        if let Some(list) = number("/list?page=") {
            let listed = self.prices.keys().skip(PER_PAGE * list as usize).take(PER_PAGE);
            return links(listed.map(|number| format!("/p/{number}")));
        }
        let Some(number) = number("/p/") else {
            let lists = 0..self.prices.len().div_ceil(PER_PAGE);
            return links(lists.map(|list| format!("/list?page={list}")));
        };
        let Some(price) = self.prices.get(&number) else { return status(404) };
        let class = if self.is_redesigned { "left" } else { "stock" };
        html(format!(
            "<h1>Tea {number}</h1><b class=sku>T{number}</b><b class=price>{price}</b>\
             <b class={class}>{}</b><table><tr><td>Alder</table>",
            number % 9
        ))
    }
}

impl Shop {
    /// Its products are numbered from 100, and each costs its number.
    pub fn new(products: u32) -> Self {
        let prices = (100..100 + products).map(|number| (number, number)).collect();
        let stock = Arc::new(Mutex::new(Stock { prices, ..Stock::default() }));
        let shared = Arc::clone(&stock);
        let site = Site::new(move |asked| {
            let stock = shared.lock().unwrap();
            stock.answer(&asked.path).after(stock.delay_ms)
        });
        Self { site, folder: tempfile::tempdir().unwrap(), stock }
    }

    pub fn stock(&self) -> MutexGuard<'_, Stock> {
        self.stock.lock().unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let start = self.site.url("/");
        example("shop", self.folder.path(), &format!("{start} --delay 0 --retries 0 {words}"))
    }

    pub fn run(&self, words: &str) -> Ran {
        run(&mut self.command(words))
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder.path().join(file).exists()
    }

    pub fn lines(&self, file: &str) -> Vec<Value> {
        json_lines(&self.folder.path().join(file))
    }

    /// Each line of a feed of changes, as `gone T100`.
    pub fn changes(&self, file: &str) -> Vec<String> {
        let lines = self.lines(file);
        let text = |line: &Value| format!("{} {}", line["change"], line["item"]["sku"]);
        super::sorted(lines.iter().map(|line| text(line).replace('"', "")))
    }

    /// The prices that a feed of items has.
    pub fn prices_in(&self, file: &str) -> BTreeMap<u32, u32> {
        let lines = self.lines(file);
        let prices: BTreeMap<_, _> = lines.iter().map(number_and_price).collect();
        assert_eq!(prices.len(), lines.len(), "{file} repeats an item");
        prices
    }
}

pub fn number_and_price(item: &Value) -> (u32, u32) {
    (item["sku"].as_str().unwrap()[1..].parse().unwrap(), item["price"].as_f64().unwrap() as u32)
}

pub fn json_lines(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
