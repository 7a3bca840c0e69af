//! libpq's connection options, from the URL and else from the environment, and its password file.
//!
//! <https://www.postgresql.org/docs/current/libpq-connect.html>
//! <https://www.postgresql.org/docs/current/libpq-pgpass.html>

use std::collections::BTreeMap;
use std::env::VarError;
use std::path::PathBuf;

use Values::{Any, Only};
use percent_encoding::percent_decode_str;

/// Which values of an option can be honoured.
enum Values {
    Any,
    Only(&'static [&'static str]),
}

const NONE: Values = Only(&[]);
const SSL_MODES: &[&str] = &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/// Each keyword, with its variable.
const KEYWORDS: &[(&str, &str, Values)] = &[
    ("host", "PGHOST", Any),
    ("hostaddr", "PGHOSTADDR", Any),
    ("port", "PGPORT", Any),
    ("dbname", "PGDATABASE", Any),
    ("user", "PGUSER", Any),
    ("password", "PGPASSWORD", Any),
    ("passfile", "PGPASSFILE", Any),
    ("options", "PGOPTIONS", Any),
    ("application_name", "PGAPPNAME", Any),
    ("fallback_application_name", "", Any),
    ("connect_timeout", "PGCONNECT_TIMEOUT", Any),
    ("tcp_user_timeout", "", Any),
    ("keepalives", "", Any),
    ("keepalives_idle", "", Any),
    ("keepalives_interval", "", Any),
    ("keepalives_count", "", Any),
    ("keepalives_retries", "", Any),
    ("channel_binding", "PGCHANNELBINDING", Only(&["disable", "prefer", "require"])),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", Only(&["any", "read-write", "primary"])),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS", Only(&["disable", "random"])),
    ("sslmode", "PGSSLMODE", Only(SSL_MODES)),
    ("requiressl", "PGREQUIRESSL", Only(&["0", "1"])),
    ("sslnegotiation", "PGSSLNEGOTIATION", Only(&["postgres", "direct"])),
    ("sslrootcert", "PGSSLROOTCERT", Any),
    ("sslcert", "PGSSLCERT", Any),
    ("sslkey", "PGSSLKEY", Any),
    ("sslcertmode", "PGSSLCERTMODE", Only(&["disable", "allow"])),
    ("sslsni", "PGSSLSNI", Only(&["0", "1"])),
    // These values ask for nothing but what is done anyway.
    ("sslcompression", "PGSSLCOMPRESSION", Any),
    ("client_encoding", "PGCLIENTENCODING", Any),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Only(&["TLSv1", "TLSv1.1", "TLSv1.2"])),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Only(&["TLSv1.3"])),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", Only(&["3.0"])),
    ("max_protocol_version", "PGMAXPROTOCOLVERSION", Any),
    ("gssencmode", "PGGSSENCMODE", Only(&["disable", "prefer"])),
    ("gssdelegation", "PGGSSDELEGATION", Only(&["0"])),
    ("gsslib", "PGGSSLIB", NONE),
    ("krbsrvname", "PGKRBSRVNAME", NONE),
    ("service", "PGSERVICE", NONE),
    ("require_auth", "PGREQUIREAUTH", NONE),
    ("requirepeer", "PGREQUIREPEER", NONE),
    ("sslpassword", "", NONE),
    ("sslcrl", "PGSSLCRL", NONE),
    ("sslcrldir", "PGSSLCRLDIR", NONE),
    ("replication", "", NONE),
];

pub(super) struct Options(BTreeMap<&'static str, String>);

impl Options {
    /// No error quotes a value, since any may be part of a password that was not escaped.
    pub fn read(url: &str) -> Result<Self, String> {
        let mut given: BTreeMap<_, _> = parse_url(url)?.into_iter().collect();
        let mut options = BTreeMap::new();
        for (keyword, variable, values) in KEYWORDS {
            let (source, value) = match given.remove(*keyword) {
                Some(value) => (keyword, value),
                None => match std::env::var(variable) {
                    Ok(value) => (variable, value),
                    Err(VarError::NotPresent) => continue,
                    Err(VarError::NotUnicode(_)) => return Err(format!("{variable} is not UTF-8")),
                },
            };
            match values {
                _ if value.is_empty() => {}
                Only([]) => return Err(format!("{source} is not supported; do without it")),
                Only(known) if !known.contains(&&*value) => {
                    return Err(format!("{source} must be one of {}", known.join(", ")));
                }
                _ => _ = options.insert(*keyword, value),
            }
        }
        match given.keys().next() {
            Some(keyword) => Err(format!("there is no connection option `{keyword}`")),
            None => Ok(Self(options)),
        }
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    /// The file that an option names, or else `~/.postgresql/NAME` if there is one.
    pub fn file(&self, keyword: &str, name: &str) -> Option<PathBuf> {
        let default = || own_file(&format!(".postgresql/{name}"), name);
        self.get(keyword).map(PathBuf::from).or_else(default)
    }
}

/// One of libpq's files for this user, if it exists.
pub(super) fn own_file(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    let path = if cfg!(windows) {
        PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql").join(on_windows)
    } else {
        std::env::home_dir()?.join(in_home)
    };
    path.exists().then_some(path)
}

/// `postgres://[user[:password]@][host[:port][,…]][/dbname][?keyword=value[&…]]`, which with several
/// hosts or none is no URL to other parsers. A later pair overrides an earlier.
fn parse_url(url: &str) -> Result<Vec<(String, String)>, String> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    // A password may hold a `?` and an option an `@`, so an `@` counts only before the first option.
    let first_option = rest.find('?').and_then(|mark| Some(mark + rest[mark..].find('=')?));
    let at = rest[..first_option.unwrap_or(rest.len())].rfind('@');
    let (login, rest) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
    let (user, password) = cut(login, ':');
    let (rest, query) = cut(rest, '?');
    let (addresses, dbname) = cut(rest, '/');
    let (hosts, ports): (Vec<_>, Vec<_>) = addresses.split(',').map(host_and_port).unzip();
    let hosts = hosts.join(",");
    let ports = ports.join(",");
    let keywords = ["user", "password", "host", "port", "dbname"];
    let parts = keywords.into_iter().zip([user, password, &hosts, &ports, dbname]);
    let mut pairs: Vec<_> = parts.filter(|(_, value)| !value.is_empty()).collect();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        pairs.push(match pair.split_once('=') {
            Some(("ssl", "true")) => ("sslmode", "require"),
            Some(pair) => pair,
            None => return Err("an option in the URL lacks its `=`".into()),
        });
    }
    let decode = |text| {
        let decoded = percent_decode_str(text).decode_utf8();
        decoded.map(String::from).map_err(|_| String::from("the URL's escapes are not UTF-8"))
    };
    pairs.into_iter().map(|(keyword, value)| Ok((decode(keyword)?, decode(value)?))).collect()
}

fn host_and_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.trim_start_matches(':')),
        None => cut(address, ':'),
    }
}

fn cut(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

/// The text of the password file. As in libpq, one that others may use counts for nothing.
pub(super) fn passwords(options: &Options) -> Option<String> {
    let named = options.get("passfile").map(PathBuf::from);
    let path = named.or_else(|| own_file(".pgpass", "pgpass.conf"))?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 != 0 {
        let name = path.display();
        tracing::warn!("{name} is not used, since others have access to it; chmod 600 it");
        return None;
    }
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into())
}

/// The password of the first line that matches a host, port, database and user.
pub(super) fn find_password(text: &str, wanted: [&str; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|mut line| {
        for wanted in wanted {
            let is_wildcard = line.starts_with("*:");
            let (field, rest) = first_field(line);
            line = rest.filter(|_| is_wildcard || field == wanted)?;
        }
        Some(first_field(line).0)
    })
}

/// The field without its escapes, and what follows its colon.
fn first_field(line: &str) -> (String, Option<&str>) {
    let mut field = String::new();
    let mut rest = line.chars();
    while let Some(c) = rest.next() {
        match c {
            ':' => return (field, Some(rest.as_str())),
            '\\' => field.push(rest.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    (field, None)
}
