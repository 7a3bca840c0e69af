//! The connection to Postgres, for a caller that blocks.

use std::time::Duration;

use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

use super::Fault;
use crate::error::{redacted, with_causes};
use crate::fetch::clients::{extra_roots, tls_config};
use crate::{Settings, outage};

/// A server that has said nothing for this long is taken to be away.
const TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Link {
    config: Config,
    tls: MakeRustlsConnect,
    client: Option<Client>,
    place: String,
}

pub(super) enum Trouble {
    /// Trying again may help.
    Passing(String),
    Lasting(Fault),
}

impl Link {
    pub fn new(url: &Url, settings: &Settings) -> Result<Self, Fault> {
        // Certificates are always checked in full, so these mean the same as `require`.
        let text = url.as_str().replace("sslmode=verify-full", "sslmode=require");
        let parsed = text.replace("sslmode=verify-ca", "sslmode=require").parse::<Config>();
        let mut config = parsed.map_err(|error| Fault::Refused(with_causes(&error)))?;
        config.connect_timeout(
            config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(10)),
        );
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let mut tls = tls_config(Some(&extra_roots(settings)?)).map_err(Fault::Failed)?;
        tls.alpn_protocols.clear();
        Ok(Self {
            config,
            tls: MakeRustlsConnect::new(tls),
            client: None,
            place: redacted(url.as_str()),
        })
    }

    /// Runs `work`. With `is_patient`, a passing fault makes it run again on a new connection.
    pub fn run<T: Send>(
        &mut self,
        is_patient: bool,
        work: impl AsyncFn(&mut Client) -> Result<T, Trouble> + Sync,
    ) -> Result<T, Fault> {
        let (place, runtime) = (self.place.clone(), tokio::runtime::Handle::current());
        let may_pass = |trouble: &Trouble| is_patient && matches!(trouble, Trouble::Passing(_));
        let persist =
            || outage::ride_out(&place, may_pass, || runtime.block_on(self.attempt(&work)));
        // The caller's thread is already inside the runtime, and so cannot block on it.
        let result = std::thread::scope(|scope| scope.spawn(persist).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(|trouble| {
            match trouble {
                Trouble::Passing(reason) => Fault::Failed(reason),
                Trouble::Lasting(fault) => fault,
            }
        })
    }

    async fn attempt<T>(
        &mut self,
        work: &impl AsyncFn(&mut Client) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let attempt = async {
            let mut client = match self.client.take() {
                Some(client) => client,
                None => self.connect().await?,
            };
            let value = work(&mut client).await?;
            self.client = Some(client);
            Ok(value)
        };
        let late = |_| Err(Trouble::Passing("it does not answer".into()));
        tokio::time::timeout(TIMEOUT, attempt).await.unwrap_or_else(late)
    }

    async fn connect(&self) -> Result<Client, Trouble> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        tokio::spawn(connection);
        // A worker that stalls in a transaction must not hold up the others for long.
        client.batch_execute("SET idle_in_transaction_session_timeout = '10s'; SET client_min_messages = warning").await?;
        Ok(client)
    }
}

impl From<tokio_postgres::Error> for Trouble {
    fn from(error: tokio_postgres::Error) -> Self {
        let reason =
            error.as_db_error().map_or_else(|| with_causes(&error), |error| error.message().into());
        // The classes of connection faults, rollbacks, lack of resources and shutdowns.
        let is_passing = |state: &SqlState| {
            matches!(&state.code()[..2], "08" | "40" | "53" | "57")
                || *state == SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
        };
        if reason.contains("invalid peer certificate") {
            let advice = "trust its authority with --ca-cert, or add ?sslmode=disable";
            Self::Lasting(Fault::Failed(format!("{reason}; {advice}")))
        } else if error.code().is_none_or(is_passing) {
            Self::Passing(reason)
        } else {
            Self::Lasting(Fault::Failed(reason))
        }
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Lasting(fault)
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if let Self::Passing(reason) = self { reason } else { "it refused" })
    }
}
