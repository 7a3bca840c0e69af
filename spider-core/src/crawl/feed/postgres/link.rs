//! The connection to Postgres, for a caller that blocks.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use super::options::Options;
use super::servers::{Servers, feed_error};
use crate::crawl::base::wait_out;
use crate::crawl::feed::error::{FeedError, Result};
use crate::crawl::feed::sql::{Purpose, Work};
use crate::crawl::settings::Settings;
use crate::extract::redacted;

/// A server that has said nothing for this long is taken to be away.
const TIMEOUT: Duration = Duration::from_secs(60);
/// To delete the rows of a large table, or to wait for the worker that does, takes longer.
const REPLACE_TIMEOUT: Duration = Duration::from_secs(3600);
/// "TSpj", the advisory lock under which tables are made.
const SETUP_LOCK: i64 = 0x5453_706a;

pub(super) struct Link {
    servers: Servers,
    client: Option<Client>,
    place: String,
    /// The key of its table's advisory lock.
    key: u64,
    runtime: Handle,
    timeout: Duration,
}

impl Link {
    pub fn new(url: &str, table: &str, settings: &Settings) -> Result<Self> {
        let options = Options::read(url).map_err(FeedError::Refused)?;
        let servers = Servers::new(&options, settings).map_err(FeedError::Refused)?;
        let runtime = Handle::current();
        let key = xxhash_rust::xxh3::xxh3_64(table.as_bytes()) >> 1;
        Ok(Self { servers, client: None, place: redacted(url), key, runtime, timeout: TIMEOUT })
    }

    /// After a transient error, `work` runs again on a new connection.
    pub fn transaction<T: Send>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        self.timeout = if purpose == Purpose::Replace { REPLACE_TIMEOUT } else { TIMEOUT };
        let place = self.place.clone();
        let is_patient = !matches!(purpose, Purpose::Trial | Purpose::CleanUp);
        let is_transient = |error: &FeedError| is_patient && error.is_transient();
        let attempt = || self.attempt(purpose, work).inspect_err(|_| self.client = None);
        let persist = || wait_out(&place, is_transient, attempt);
        // The caller's thread is already inside the runtime, and so cannot block on it.
        let result = std::thread::scope(|scope| scope.spawn(persist).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn attempt<T>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        // The server may have closed a connection that was idle for long.
        if self.client.as_ref().is_none_or(Client::is_closed) {
            self.client = Some(self.runtime.block_on(self.servers.connect())?);
        }
        self.call(async |client| client.batch_execute(&begin(self.key, purpose)).await)?;
        let value = work(self)?;
        let end = if purpose == Purpose::Trial { "ROLLBACK" } else { "COMMIT" };
        match self.call(async |client| client.batch_execute(end).await) {
            Err(FeedError::Transient(reason)) if purpose == Purpose::WriteUntracked => {
                Err(FeedError::Failed(format!("its last batch may not have arrived: {reason}")))
            }
            ended => ended.map(|()| value),
        }
    }

    /// The statement is sent without a name, so none stays on the server.
    pub fn query(&self, sql: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Result<Vec<Row>> {
        self.call(async |client| client.query_typed(sql, values).await)
    }

    fn call<T>(&self, call: impl AsyncFnOnce(&Client) -> Result<T, Error>) -> Result<T> {
        let silent = || FeedError::Transient("it does not answer".into());
        let client = self.client.as_ref().ok_or_else(silent)?;
        let timed = async { tokio::time::timeout(self.timeout, call(client)).await };
        self.runtime.block_on(timed).map_err(|_| silent())?.map_err(feed_error)
    }
}

/// Starts a transaction. Writers share the table's lock, and whoever may replace its rows has it alone.
fn begin(key: u64, purpose: Purpose) -> String {
    let alone = format!("SELECT pg_advisory_xact_lock({key})");
    let locks = match purpose {
        Purpose::Trial | Purpose::SetUp => {
            format!("{alone}; SELECT pg_advisory_xact_lock({SETUP_LOCK})")
        }
        Purpose::Replace => alone,
        _ => format!("SELECT pg_advisory_xact_lock_shared({key})"),
    };
    // A worker that stalls in a transaction must not hold up the others for long.
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'; \
         SET LOCAL client_min_messages = warning; {locks}"
    )
}
