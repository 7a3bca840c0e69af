//! The servers that a feed's options name, and how each is reached.

use std::path::Path;
use std::time::Duration;

use tokio::time::timeout;
use tokio_postgres::config::{SslMode, SslNegotiation, TargetSessionAttrs};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::options::{Options, find_password, passwords};
use super::tls;
use crate::crawl::base::unique_id;
use crate::crawl::feed::error::{FeedError, Result};
use crate::crawl::settings::Settings;
use crate::extract::with_causes;

const DEFAULT_PORT: &str = "5432";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The whole of a login may take this much longer than the connection.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(50);

/// The options that tokio-postgres reads as libpq does.
const PASSED_ON: &str = "options connect_timeout tcp_user_timeout keepalives keepalives_idle \
    keepalives_interval keepalives_retries keepalives_count channel_binding sslnegotiation \
    load_balance_hosts";

pub(super) struct Servers {
    /// In the order in which they are tried.
    configs: Vec<Config>,
    tls: MakeRustlsConnect,
    /// Whether TLS is used only if a server refuses to go without.
    is_tls_last: bool,
}

impl Servers {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self, String> {
        let mode = tls::mode(options)?;
        let shared = shared_config(options, mode)?;
        let passwords = options.get("password").is_none().then(|| passwords(options));
        let passwords = passwords.flatten().unwrap_or_default();
        let list =
            |keyword| options.get(keyword).map_or(Vec::new(), |list| list.split(',').collect());
        let [hosts, addresses, ports]: [Vec<&str>; 3] = ["host", "hostaddr", "port"].map(list);
        let count = hosts.len().max(addresses.len()).max(1);
        let is_even = |list: &[&str]| list.is_empty() || list.len() == count;
        if !(is_even(&hosts) && is_even(&addresses) && (is_even(&ports) || ports.len() == 1)) {
            return Err("host, hostaddr and port list different numbers of servers".into());
        }
        let mut configs = Vec::new();
        for index in 0..count {
            let [host, address, port] = [&hosts, &addresses, &ports].map(|list| {
                list.get(index).or(list.first()).copied().filter(|text| !text.is_empty())
            });
            let port = port.unwrap_or(DEFAULT_PORT);
            configs.push(server_config(shared.clone(), host, address, port, &passwords)?);
        }
        if options.get("load_balance_hosts") == Some("random") {
            configs.sort_by_cached_key(|_| unique_id());
        }
        let mut tls = tls::config(options, settings)?;
        let is_direct = shared.get_ssl_negotiation() == SslNegotiation::Direct;
        tls.alpn_protocols = Vec::from_iter(is_direct.then(|| b"postgresql".to_vec()));
        Ok(Self { configs, tls: MakeRustlsConnect::new(tls), is_tls_last: mode == "allow" })
    }

    /// Connects to the first that will do, or gives the last one's error. As in libpq, a refused
    /// login ends the search, since a later server would hide the mistake.
    pub async fn connect(&self) -> Result<Client> {
        let silent = || FeedError::Transient("it does not answer".into());
        let mut result = Err(silent());
        for config in &self.configs {
            let limit = config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT);
            let login = timeout(limit.saturating_add(LOGIN_TIMEOUT), self.log_in(config)).await;
            result = login.map_or(Err(silent()), |client| client.map_err(feed_error));
            if !matches!(result, Err(FeedError::Transient(_))) {
                break;
            }
        }
        result
    }

    async fn log_in(&self, config: &Config) -> Result<Client, tokio_postgres::Error> {
        let mut connected = config.connect(self.tls.clone()).await;
        if self.is_tls_last && connected.as_ref().is_err_and(|error| error.code().is_some()) {
            connected = config.clone().ssl_mode(SslMode::Prefer).connect(self.tls.clone()).await;
        }
        let (client, connection) = connected?;
        tokio::spawn(connection);
        Ok(client)
    }
}

fn shared_config(options: &Options, mode: &str) -> Result<Config, String> {
    const RETRIES: &str = "keepalives_retries";
    let pair = |keyword| {
        let name = if keyword == "keepalives_count" { RETRIES } else { keyword };
        // A count of zero means the system's own, but tokio-postgres would set it and fail.
        let value = options.get(keyword).filter(|&value| (name, value) != (RETRIES, "0"))?;
        let value = value.replace('\\', r"\\").replace('\'', r"\'");
        Some(format!("{name}='{value}' "))
    };
    let text: String = PASSED_ON.split(' ').filter_map(pair).collect();
    let mut config: Config = text.parse().map_err(|error| with_causes(&error))?;
    let user = options.get("user").map_or_else(whoami::username, |user| Ok(user.into()));
    let user = user.map_err(|error| format!("name a user, since yours is not known ({error})"))?;
    config.dbname(options.get("dbname").unwrap_or(&user)).user(user);
    let name = options.get("application_name").or(options.get("fallback_application_name"));
    config.application_name(name.unwrap_or("typed-spider"));
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
    if let Some(password) = options.get("password") {
        config.password(password);
    }
    if options.get("target_session_attrs").is_some_and(|wanted| wanted != "any") {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    config.ssl_mode(match mode {
        "disable" | "allow" => SslMode::Disable,
        "prefer" => SslMode::Prefer,
        _ => SslMode::Require,
    });
    let is_direct = config.get_ssl_negotiation() == SslNegotiation::Direct;
    if is_direct && config.get_ssl_mode() != SslMode::Require {
        return Err("sslnegotiation=direct needs sslmode=require".into());
    }
    Ok(config)
}

fn server_config(
    mut config: Config,
    host: Option<&str>,
    address: Option<&str>,
    port: &str,
    passwords: &str,
) -> Result<Config, String> {
    let host = host.or(address).unwrap_or(default_host());
    config.host(host).port(port.parse().map_err(|_| "port or PGPORT is not a port's number")?);
    if let Some(address) = address {
        config
            .hostaddr(address.parse().map_err(|_| "hostaddr or PGHOSTADDR is not an IP address")?);
    } else if host.starts_with('/') {
        // A Unix socket has no TLS, whatever the mode.
        config.ssl_mode(SslMode::Disable);
    }
    let host = if host == default_host() { "localhost" } else { host };
    let [dbname, user] = [config.get_dbname(), config.get_user()].map(Option::unwrap_or_default);
    if let Some(password) = find_password(passwords, [host, port, dbname, user]) {
        config.password(password);
    }
    Ok(config)
}

/// Where libpq looks, as Linux distributions build it and else as its makers do.
fn default_host() -> &'static str {
    const SOCKETS: &str = "/var/run/postgresql";
    if !cfg!(unix) {
        "localhost"
    } else if Path::new(SOCKETS).is_dir() {
        SOCKETS
    } else {
        "/tmp"
    }
}

pub(super) fn feed_error(error: tokio_postgres::Error) -> FeedError {
    let reason =
        error.as_db_error().map_or_else(|| with_causes(&error), |error| error.message().into());
    // The classes of connection errors, rollbacks, lack of resources and shutdowns.
    let is_transient = |state: &SqlState| {
        matches!(state.code().get(..2), Some("08" | "40" | "53" | "57"))
            || *state == SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
    };
    if reason.contains("invalid peer certificate") {
        let advice = "trust its authority with --ca-cert or sslrootcert; \
            with sslrootcert, sslmode=verify-ca leaves the host's name unchecked";
        FeedError::Failed(format!("{reason}; {advice}"))
    } else if error.code().is_none_or(is_transient) {
        FeedError::Transient(reason)
    } else {
        FeedError::Failed(reason)
    }
}
