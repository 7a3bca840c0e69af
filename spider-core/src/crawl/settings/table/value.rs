//! Parses the text of a flag, and checks the argument of a method. No error repeats the text, which
//! may hold a password.

use std::ffi::OsStr;
use std::fmt::Display;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::crawl::settings::location::Location;
use crate::extract::parse_header;

/// The longest delay or timeout. A longer one could overflow a clock.
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
const MAX_CONCURRENCY: usize = 10_000;

pub(super) fn os_str(text: &OsStr) -> Result<&OsStr, String> {
    Ok(text)
}

pub(super) fn text(text: &OsStr) -> Result<&str, String> {
    text.to_str().ok_or_else(|| "this is not UTF-8".into())
}

pub(super) fn from_str<T: FromStr<Err: Display>>(value: &OsStr) -> Result<T, String> {
    text(value)?.parse().map_err(|error: T::Err| error.to_string())
}

pub(super) fn size(value: &OsStr) -> Result<u64, String> {
    from_str(value).map(|size: bytesize::ByteSize| size.0)
}

pub(super) fn duration(value: &OsStr) -> Result<Duration, String> {
    let parsed = match text(value)?.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text(value)?).ok(),
    };
    let forms = "write seconds, such as 0 or 1.5, or a time with its unit, such as 250ms or 2h";
    parsed.ok_or_else(|| forms.into())
}

pub(super) fn day(value: &OsStr) -> Result<jiff::civil::Date, String> {
    from_str(value).or(Err("write a day as YYYY-MM-DD, such as 2026-03-04".into()))
}

pub(super) fn address(value: &OsStr) -> Result<SocketAddr, String> {
    let port = text(value)?.trim_start_matches("localhost").trim_start_matches(':').parse();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| from_str(value));
    address
        .or(Err("write a port, such as 9100, or an address and port, such as 0.0.0.0:9100".into()))
}

pub(super) fn some<T>(value: T) -> Result<Option<T>, String> {
    Ok(Some(value))
}

/// A percentage, as a share of one. A bare number might be a count, unless it is 0.
pub(super) fn percent(value: &OsStr) -> Result<f64, String> {
    let text = text(value)?.trim();
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    let number = number.and_then(|number| number.trim().parse::<f64>().ok());
    let share = number.and_then(|number| share(number / 100.0).ok());
    share.ok_or_else(|| "write a percentage from 0% to 100%, such as 5%".into())
}

pub(super) fn share(share: f64) -> Result<f64, String> {
    let share = Some(share).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| "must be from 0 to 1, such as 0.05 for 5%".into())
}

pub(super) fn some_share(value: f64) -> Result<Option<f64>, String> {
    share(value).map(Some)
}

pub(super) fn path(path: impl Into<PathBuf>) -> Result<PathBuf, String> {
    Some(path.into()).filter(|path| path != "").ok_or_else(|| "name a file or a folder".into())
}

pub(super) fn some_path(value: impl Into<PathBuf>) -> Result<Option<PathBuf>, String> {
    path(value).map(Some)
}

pub(super) fn archive(value: impl Into<PathBuf>) -> Result<Option<PathBuf>, String> {
    let path = value.into();
    let is_named =
        path.file_name().and_then(OsStr::to_str).is_some_and(|name| name.ends_with(".warc.gz"));
    is_named.then_some(Some(path)).ok_or_else(|| "name a file that ends in .warc.gz".into())
}

pub(super) fn wait(time: Duration) -> Result<Duration, String> {
    Ok(time.min(LONGEST_WAIT))
}

pub(super) fn above_zero(time: Duration) -> Result<Duration, String> {
    if time.is_zero() { Err("must be more than zero".into()) } else { wait(time) }
}

pub(super) fn count(count: usize) -> Result<usize, String> {
    let count = Some(count).filter(|count| (1..=MAX_CONCURRENCY).contains(count));
    count.ok_or_else(|| format!("must be from 1 to {MAX_CONCURRENCY}"))
}

pub(super) fn user_agent(text: &str) -> Result<String, String> {
    parse_header("user-agent", text.as_bytes()).map(|_| text.into())
}

pub(super) fn job(job: impl AsRef<OsStr>) -> Result<Option<Location>, String> {
    Location::parse(job.as_ref()).map(Some)
}

pub(super) fn metrics(address: SocketAddr) -> Result<Option<SocketAddr>, String> {
    let address = cfg!(feature = "metrics").then_some(Some(address));
    address.ok_or_else(|| "this needs the `metrics` feature of typed-spider, in Cargo.toml".into())
}
