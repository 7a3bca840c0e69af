//! The runs of a job in Redis.

use serde_json::json;

use super::Redis;
use crate::crawl::base::CrawlResult;
use crate::crawl::store::log::Logged;
use crate::crawl::store::queue::Seen;
use crate::crawl::store::run::Run;
use crate::crawl::store::runs::{List, Runs, StoredShare, from_stored, to_stored};

fn key_of(list: List) -> String {
    let (run, name) = list.place();
    format!("run:{run}:{name}")
}

impl Runs for Redis {
    fn current_run(&mut self) -> CrawlResult<Run> {
        self.client.caller.run = None;
        let run: Run = from_stored(&self.run("header", json!({}))?.concat())?;
        self.client.caller.run = Some(run.stamp.number);
        Ok(run)
    }

    fn begin_run(&mut self, ended: &Run, next: &Run) -> CrawlResult<bool> {
        self.client.caller.run = None;
        let arguments = json!({
            "ended": ended.stamp.number,
            "is_baseline": ended.is_baseline(),
            "past": ended.as_past().as_ref().map(to_stored),
            "header": to_stored(next),
        });
        let has_begun = self.run("begin", arguments)? == ["go"];
        self.client.caller.has_turn &= !has_begun;
        self.client.caller.run = has_begun.then_some(next.stamp.number);
        Ok(has_begun)
    }

    fn take_turn(&mut self) -> CrawlResult<bool> {
        self.client.caller.has_turn = self.run("turn", json!({}))? == ["go"];
        Ok(self.client.caller.has_turn)
    }

    fn end_run(&mut self, before: &Run, ended: &Run) -> CrawlResult {
        let replaced = Some(before.kept()).filter(|&kept| kept != 0 && kept != ended.kept());
        self.run("conclude", json!({ "header": to_stored(ended), "replaced": replaced })).map(drop)
    }

    fn logged(&mut self, is_kept: bool, after: u64, limit: usize) -> CrawlResult<Vec<Logged>> {
        let texts = self.read(if is_kept { "kept_items" } else { "items" }, after, limit as u64)?;
        texts.iter().map(|text| from_stored(text)).collect()
    }

    fn read_list(&mut self, list: List, after: u64, limit: usize) -> CrawlResult<Vec<String>> {
        self.read(&key_of(list), after, limit as u64)
    }

    fn append(&mut self, list: List, texts: Vec<String>) -> CrawlResult {
        self.run("append", json!({ "list": key_of(list), "texts": texts })).map(drop)
    }

    fn truncate(&mut self, list: List, length: u64) -> CrawlResult {
        self.run("truncate", json!({ "list": key_of(list), "length": length })).map(drop)
    }

    fn put_sample(&mut self, name: &str, json: &str) -> CrawlResult {
        self.run("sample", json!({ "name": name, "json": json })).map(drop)
    }

    fn save_share(&mut self, json: &str) -> CrawlResult {
        self.run("share", json!({ "json": json })).map(drop)
    }

    fn shares(&mut self) -> CrawlResult<Vec<StoredShare>> {
        let tally = |line: &str| {
            let (flags, json) = line.split_once(' ')?;
            let seen = flags.chars().map(|flag| if flag == 'n' { Seen::New } else { Seen::Same });
            Some((json.into(), seen.collect()))
        };
        let share = |[json, lines]: &[String; 2]| StoredShare {
            json: json.clone(),
            tallies: lines.lines().filter_map(tally).collect(),
        };
        Ok(self.run("shares", json!({}))?.as_chunks().0.iter().map(share).collect())
    }
}
