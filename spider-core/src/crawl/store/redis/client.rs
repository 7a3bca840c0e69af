//! One connection to a job in Redis, over which each operation happens exactly once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use redis::{Client, Connection, InfoDict, RedisError, RedisResult, Script, TlsCertificates};
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use crate::crawl::base::{CrawlError, CrawlResult, unique_id, wait_out};
use crate::extract::redacted;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// A slot's number has room for this many in one call.
pub(super) const MOST_OPERATIONS: usize = 1000;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("job.lua")));

pub(super) struct JobClient {
    client: Client,
    connection: Option<Connection>,
    pub place: String,
    pub caller: Caller,
    /// Whether it waits for a server that has gone away.
    pub is_patient: bool,
    /// Shared by a worker's clients, so that calls queued behind one do not each wait as long again.
    has_given_up: Arc<AtomicBool>,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Caller {
    /// Empty until the job is open.
    pub job: String,
    /// What the name of each key starts with.
    prefix: String,
    worker: String,
    /// The run that it works on, once it knows.
    pub run: Option<u32>,
    /// Whether it is the one that may end the run.
    pub has_turn: bool,
    connection: &'static str,
    sequence: u64,
    /// The latest operation whose reply Redis has said that it keeps.
    stored: u64,
    /// Asks for news of what has changed after this time.
    pub clock: Option<u64>,
    /// Stored with the next operation.
    pub notes: BTreeMap<String, Option<String>>,
}

pub(super) struct Reply {
    /// One for each operation.
    pub results: Vec<Vec<String>>,
    pub counts: Vec<u64>,
    pub woken_hosts: Vec<String>,
    /// Each name is followed by `=` and its value, or by nothing if it was removed.
    pub notes: Vec<String>,
}

impl JobClient {
    pub fn new(url: &Url, ca_certs: &[PathBuf]) -> CrawlResult<Self> {
        let place = redacted(url.as_str());
        let prefix =
            prefix_of(url).map_err(|error| CrawlError::usage(format!("{place}: {error}")))?;
        let client = || -> RedisResult<Client> {
            if url.scheme() == "redis" || ca_certs.is_empty() {
                return Client::open(url.as_str());
            }
            let root_cert = Some(roots(ca_certs)?);
            Client::build_with_tls(url.as_str(), TlsCertificates { client_tls: None, root_cert })
        };
        let client = client().map_err(|error| CrawlError::usage(format!("{place}: {error}")))?;
        let caller =
            Caller { prefix, worker: unique_id(), connection: "main", ..Caller::default() };
        Ok(Self {
            client,
            connection: None,
            place,
            caller,
            is_patient: false,
            has_given_up: Arc::default(),
        })
    }

    /// Another connection of the same worker.
    pub fn another(&self, connection: &'static str) -> Self {
        let Caller { job, prefix, worker, .. } = self.caller.clone();
        let caller = Caller { job, prefix, worker, connection, ..Caller::default() };
        Self {
            client: self.client.clone(),
            connection: None,
            place: self.place.clone(),
            caller,
            has_given_up: Arc::clone(&self.has_given_up),
            ..*self
        }
    }

    pub fn info(&mut self) -> CrawlResult<InfoDict> {
        self.attempt(|connection| redis::cmd("INFO").query(connection))
            .map_err(|error| self.error(error))
    }

    /// The operations happen together, in their order.
    pub fn run_each(&mut self, operations: &[(&str, Value)]) -> CrawlResult<Reply> {
        self.caller.sequence += 1;
        let mut call = SCRIPT.arg(json!(self.caller).to_string());
        call.arg(serde_json::to_string(operations).map_err(|error| self.error(error))?);
        let (place, is_patient) = (self.place.clone(), self.is_patient);
        let has_given_up = Arc::clone(&self.has_given_up);
        let is_late = || has_given_up.load(Ordering::Relaxed);
        if is_patient && is_late() {
            return Err(self.error("it has stayed away"));
        }
        let is_transient =
            |error: &RedisError| is_patient && !is_late() && (is_away(error) || is_busy(error));
        let reply =
            wait_out(&place, is_transient, || self.attempt(|connection| call.invoke(connection)));
        if reply.as_ref().is_err_and(is_transient) {
            self.give_up();
        }
        let (results, stored, counts, woken_hosts, notes): (Vec<_>, _, _, _, _) =
            reply.map_err(|error| self.error(error))?;
        if results.len() != operations.len() {
            return Err(self.error("it gave a strange reply"));
        }
        self.caller.stored = stored;
        self.caller.notes.clear();
        Ok(Reply { results, counts, woken_hosts, notes })
    }

    pub fn give_up(&self) {
        self.has_given_up.store(true, Ordering::Relaxed);
    }

    pub fn error(&self, error: impl std::fmt::Display) -> CrawlError {
        CrawlError::failed(format!("the job {} cannot be used: {error}", self.place))
    }

    /// After an error the connection is dropped, since a late reply may still arrive on it.
    fn attempt<T>(
        &mut self,
        ask: impl FnOnce(&mut Connection) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => {
                let connection = self.client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
                connection.set_read_timeout(Some(REPLY_TIMEOUT))?;
                connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
                connection
            }
        };
        let answer = ask(&mut connection)?;
        self.connection = Some(connection);
        Ok(answer)
    }
}

/// `?job=NAME` gives a job keys of its own. No name can make them those of another job.
fn prefix_of(url: &Url) -> Result<String, String> {
    let mut prefix = String::from("typed-spider:");
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    for (option, name) in url.query_pairs() {
        match &*option {
            "job" if !name.is_empty() && name.chars().all(is_plain) => {
                prefix = format!("typed-spider/{name}:");
            }
            "job" => return Err("a job's name is made of letters, digits, `-`, `_` and `.`".into()),
            "protocol" => {}
            _ => {
                return Err(format!(
                    "it has the unknown option `{option}`; `?job=NAME` names a job"
                ));
            }
        }
    }
    Ok(prefix)
}

fn is_away(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error()
}

/// On a new connection, the library reports any of these as a refusal of its `SELECT`.
fn is_busy(error: &RedisError) -> bool {
    matches!(error.code(), Some("LOADING" | "BUSY" | "MASTERDOWN" | "READONLY" | "OOM"))
        || error.to_string().contains("refused to switch database")
}

/// The system's certificates and those in `files`, as PEM. The library would trust only the latter.
fn roots(files: &[PathBuf]) -> std::io::Result<Vec<u8>> {
    let mut pems = files.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    pems.extend(rustls_native_certs::load_native_certs().certs.iter().map(|certificate| {
        let text = BASE64_STANDARD.encode(certificate);
        format!("-----BEGIN CERTIFICATE-----\n{text}\n-----END CERTIFICATE-----").into_bytes()
    }));
    Ok(pems.join(&b'\n'))
}
