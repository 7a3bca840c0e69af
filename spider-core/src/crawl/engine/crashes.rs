//! Sets aside a page that keeps ending the process, as by a stack overflow in its callback.
//!
//! The store names the pages that were under way when a process died. Each of these then runs
//! alone, so that only the guilty one is counted again.

use std::sync::{Mutex, OnceLock};

use foldhash::HashMap;
use tokio::sync::RwLock;

use super::inbox::{Inbox, Message};
use crate::crawl::base::{Cause, Failure, lock};
use crate::crawl::net::NetResult;
use crate::crawl::store::{Journal, Written};
use crate::extract::{Fingerprint, Parts};

const MOST_DEATHS: u32 = 3;

pub(super) struct Crashes {
    inbox: Inbox,
    /// How often the process has died on a request. A store that cannot tell its fingerprint names
    /// its URL instead.
    deaths: Mutex<HashMap<String, u32>>,
    /// A suspect holds it for writing, and every other page for reading.
    alone: RwLock<()>,
    pub journal: OnceLock<Journal>,
}

/// Notes in the journal, if there is one, that a page's callbacks are running.
pub(super) struct Mark(Option<(Journal, Fingerprint)>);

impl Mark {
    pub fn begin(self) -> Option<Written> {
        self.0.map(|(journal, request)| journal.begin(request))
    }
}

impl Crashes {
    pub fn new(inbox: Inbox) -> Self {
        Self { inbox, deaths: Mutex::default(), alone: RwLock::default(), journal: OnceLock::new() }
    }

    pub fn restore(&self, name: String, deaths: Option<String>) {
        match deaths.and_then(|deaths| deaths.parse().ok()) {
            Some(deaths) => lock(&self.deaths).insert(name, deaths),
            None => lock(&self.deaths).remove(&name),
        };
    }

    pub fn mark(&self, request: &Parts) -> Mark {
        Mark(self.journal.get().map(|journal| (journal.clone(), request.fingerprint())))
    }

    fn deaths_of(&self, request: &Parts) -> Option<u32> {
        let mut deaths = Some(lock(&self.deaths)).filter(|deaths| !deaths.is_empty())?;
        let exact = deaths.remove(&request.fingerprint().to_string());
        exact.or_else(|| deaths.get(request.url.as_str()).copied())
    }

    pub async fn unless_crashing<T>(
        &self,
        request: &Parts,
        callbacks: impl Future<Output = NetResult<T>>,
    ) -> NetResult<T> {
        let Some(deaths) = self.deaths_of(request) else {
            let _shared = self.alone.read().await;
            return callbacks.await;
        };
        let result = if deaths < MOST_DEATHS {
            let _alone = self.alone.write().await;
            // Without a journal, the death must be counted before it can happen.
            if self.journal.get().is_none() {
                self.commit_deaths(request.fingerprint(), Some(deaths + 1)).await?;
            }
            callbacks.await
        } else {
            let detail = "the process died three times in its callback, so it was set aside";
            Err(Failure::new(&request.url, Cause::Crash, detail).into())
        };
        // A page that was set aside starts afresh if it is retried.
        self.commit_deaths(request.fingerprint(), None).await?;
        result
    }

    async fn commit_deaths(&self, request: Fingerprint, deaths: Option<u32>) -> NetResult<()> {
        self.inbox.ask(|reply| Message::Deaths { request, deaths, reply }).await
    }
}
