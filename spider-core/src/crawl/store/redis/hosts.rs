//! Each host's slots and pace, counted in Redis for all workers.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use super::client::JobClient;
use crate::crawl::base::{CrawlResult, SharedHosts, Slot, lock};

/// How soon to ask again for a host whose slots are all taken.
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Hosts(pub Mutex<JobClient>);

impl SharedHosts for Hosts {
    fn enter(
        &self,
        host: &str,
        concurrency: usize,
        delay: Duration,
    ) -> CrawlResult<Result<Slot, Duration>> {
        let mut client = lock(&self.0);
        let arguments =
            json!({ "host": host, "concurrency": concurrency, "delay": milliseconds(delay) });
        let reply = client.run("enter", &arguments)?.result;
        let number = reply.get(1).and_then(|number| number.parse().ok());
        let number = number.ok_or_else(|| client.error("it gave a strange reply"))?;
        Ok(if reply[0] == "go" {
            Ok(Slot(number))
        } else {
            Err(POLL.max(Duration::from_millis(number)))
        })
    }

    fn leave(&self, host: &str, slot: Slot, pause: Duration) -> CrawlResult {
        let arguments = json!({ "host": host, "slot": slot.0, "pause": milliseconds(pause) });
        lock(&self.0).run("leave", &arguments).map(drop)
    }
}

fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e3).ceil()
}
