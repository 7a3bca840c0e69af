//! Each host's slots and pace, counted in Redis for all workers.
//!
//! One thread sends the requests in order. Those that gather during a round trip share the next.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::client::{JobClient, MOST_OPERATIONS};
use crate::crawl::base::{Admission, CrawlResult, SharedHosts, Slot};

/// How soon to ask again for a host whose slots are all taken.
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(super) struct Hosts(Sender<Request>);

struct Request {
    operation: (&'static str, Value),
    asker: Option<Asker>,
}

/// One that waits for a slot, with the means to give it back.
struct Asker {
    hosts: Hosts,
    host: Arc<str>,
    reply: oneshot::Sender<Admission>,
}

impl Hosts {
    pub fn start(client: JobClient) -> std::io::Result<Self> {
        let (sender, requests) = mpsc::channel();
        std::thread::Builder::new().spawn(move || serve(client, &requests))?;
        Ok(Self(sender))
    }
}

impl SharedHosts for Hosts {
    fn enter(
        &self,
        host: Arc<str>,
        concurrency: usize,
        delay: Duration,
    ) -> oneshot::Receiver<Admission> {
        let (reply, admission) = oneshot::channel();
        let arguments =
            json!({ "host": *host, "concurrency": concurrency, "delay": milliseconds(delay) });
        let asker = Some(Asker { hosts: self.clone(), host, reply });
        let _ = self.0.send(Request { operation: ("enter", arguments), asker });
        admission
    }
}

fn serve(mut client: JobClient, requests: &Receiver<Request>) {
    while let Ok(first) = requests.recv() {
        let batch = std::iter::once(first).chain(requests.try_iter()).take(MOST_OPERATIONS);
        let (operations, askers): (Vec<_>, Vec<_>) =
            batch.map(|one| (one.operation, one.asker)).unzip();
        let reply = client.run_each(&operations);
        for (place, asker) in askers.into_iter().enumerate() {
            let result = reply.as_ref().map(|reply| &reply.results[place][..]);
            asker.into_iter().for_each(|asker| asker.answer(result.map_err(Clone::clone)));
        }
    }
}

impl Asker {
    /// If the asker has gone, its slot is dropped, and so given back.
    fn answer(self, result: CrawlResult<&[String]>) {
        let Self { hosts, host, reply } = self;
        let admission = result.map(|words| {
            let number = words.last().and_then(|number| number.parse().ok()).unwrap_or_default();
            if words.first().is_none_or(|word| word != "go") {
                return Err(POLL.max(Duration::from_millis(number)));
            }
            let give_back = Box::new(move |pause| {
                let arguments =
                    json!({ "host": *host, "slot": number, "pause": milliseconds(pause) });
                let _ = hosts.0.send(Request { operation: ("leave", arguments), asker: None });
            });
            Ok(Slot { pause: Duration::ZERO, give_back })
        });
        let _ = reply.send(admission);
    }
}

fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e3).ceil()
}
