//! Labelled pages, from `NAME=VALUE` arguments and from a file of examples.

use std::path::Path;

use typed_spider_suggest::{Example, Line, read_lines};

use crate::Fault;
use crate::input::{self, Loader, is_url};
use crate::print::inert;

/// The lines of a file of examples. A page's path starts at the file's folder, if it is there.
pub fn lines(path: &str) -> Result<Vec<Line>, Fault> {
    let mistake = |error: String| Fault::usage(format!("{path}: {}", inert(&error)));
    let text = String::from_utf8(input::read(path)?).map_err(|error| mistake(error.to_string()))?;
    let mut lines = read_lines(&text).map_err(|error| mistake(error.to_string()))?;
    for line in lines.iter_mut().filter(|line| !is_url(&line.page)) {
        let beside = Path::new(path).with_file_name(&line.page);
        if let Some(beside) = beside.to_str().filter(|_| beside.exists()) {
            line.page = beside.into();
        }
    }
    Ok(lines)
}

/// Reads or fetches the page of each line.
pub fn load(lines: Vec<Line>, loader: &Loader) -> Result<Vec<Example>, Fault> {
    loader.check(lines.iter().map(|line| &*line.page))?;
    let load = |Line { page: name, url, fields }| {
        Ok(Example { page: loader.page(&name, url.as_ref())?, name, fields })
    };
    lines.into_iter().map(load).collect()
}

/// Parses an argument such as `price=$4.35`.
pub fn value(argument: &str) -> Result<(String, String), String> {
    match argument.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() && !is_url(name) => {
            Ok((name.trim().into(), value.into()))
        }
        _ => Err("write a field as NAME=VALUE, such as price='$4.35'".into()),
    }
}
