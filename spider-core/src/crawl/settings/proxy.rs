//! A proxy's address as people type it, in a flag or in the environment.

use std::borrow::Cow;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::{Position, Url};

const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

/// Everything before the last `@` is the user and the password, so neither needs escapes. With a
/// port, the scheme may be left out, and is then `http`.
pub(crate) fn parse_proxy(text: &str) -> Result<Url, String> {
    // The text is not shown, since it may hold a password.
    let forms = "http://, https://, socks5:// or socks5h://[user:password@]host:port";
    read(text.trim()).ok_or_else(|| format!("write a proxy as {forms}"))
}

fn read(text: &str) -> Option<Url> {
    let has_port = || {
        let split = text.trim_end_matches('/').rsplit_once(':');
        split.is_some_and(|(_, port)| port.parse::<u16>().is_ok())
    };
    let with_scheme = text.split_once("://").filter(|(scheme, _)| !scheme.contains(':'));
    let (scheme, rest) = with_scheme.or_else(|| has_port().then_some(("http", text)))?;
    let (login, address) = rest.rsplit_once('@').unwrap_or(("", rest));
    let mut url = Url::parse(&format!("{scheme}://{address}").to_ascii_lowercase()).ok()?;
    let is_bare = matches!(&url[Position::BeforePath..], "" | "/");
    if !(SCHEMES.contains(&url.scheme()) && url.has_host() && is_bare) {
        return None;
    }
    if !login.is_empty() {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        url.set_username(&escaped(user)).ok()?;
        url.set_password(Some(&escaped(password))).ok()?;
    }
    Some(url)
}

/// Escapes that are already there keep their meaning, and any other `%` stands for itself.
fn escaped(text: &str) -> String {
    percent_encode(&Cow::from(percent_decode_str(text)), NON_ALPHANUMERIC).to_string()
}
