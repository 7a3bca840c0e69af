//! A file of start URLs, as people save one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use url::Url;

use crate::CrawlError;
use crate::failure::CrawlResult;
use crate::request::parse_web_url;

const MOST_FAULTS_SHOWN: usize = 10;

/// Checks every line, shows each URL to `note`, and gives the URLs to be drawn as needed. They wait
/// in a temporary file, since the list may be long and may be a pipe.
pub(crate) fn read(
    path: &Path,
    note: &dyn Fn(&Url),
) -> CrawlResult<impl Iterator<Item = io::Result<Url>> + use<>> {
    let name = path.display();
    let cannot_read =
        |error: io::Error| CrawlError::usage(format!("cannot read the URLs in {name}: {error}"));
    let input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(cannot_read)?)
    };
    let mut checked = BufWriter::new(tempfile::tempfile().map_err(cannot_read)?);
    let (mut faults, mut bad, mut good, mut number) = (String::new(), 0, 0, 0);
    for piece in BufReader::new(DecodeReaderBytes::new(input)).split(b'\n') {
        let piece = piece.map_err(cannot_read)?;
        for line in piece.strip_suffix(b"\r").unwrap_or(&piece).split(|&byte| byte == b'\r') {
            number += 1;
            match parse_line(line) {
                Ok(None) => {}
                Ok(Some(url)) => {
                    good += 1;
                    note(&url);
                    writeln!(checked, "{url}").map_err(cannot_read)?;
                }
                Err(fault) => {
                    bad += 1;
                    faults.extend(
                        (bad <= MOST_FAULTS_SHOWN).then(|| format!("\n  line {number}: {fault}")),
                    );
                }
            }
        }
    }
    match (bad, good) {
        (0, 0) => return Err(CrawlError::usage(format!("{name} has no URLs"))),
        (0, _) => {}
        (1, _) => return Err(CrawlError::usage(format!("a line of {name} is not a URL:{faults}"))),
        _ => return Err(CrawlError::usage(format!("{bad} lines of {name} are not URLs:{faults}"))),
    }
    let mut file = checked.into_inner().map_err(|error| cannot_read(error.into()))?;
    file.rewind().map_err(cannot_read)?;
    Ok(BufReader::new(file).lines().map(|line| line?.parse().map_err(io::Error::other)))
}

fn parse_line(line: &[u8]) -> Result<Option<Url>, String> {
    let line = std::str::from_utf8(line).map_err(|_| "it is not UTF-8; save the file as UTF-8")?;
    let line = line.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    // A `#` within a URL starts its fragment, so a comment needs white space before it.
    let comment = line
        .match_indices('#')
        .find(|&(at, _)| at == 0 || line[..at].ends_with(char::is_whitespace));
    let line = line[..comment.map_or(line.len(), |(at, _)| at)].trim_end();
    let line = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
    let has_second = |mark: &str| {
        line.contains(&format!("{mark}http://")) || line.contains(&format!("{mark}https://"))
    };
    match line {
        "" => Ok(None),
        _ if line.contains('\t') || has_second(" ") => {
            Err("it holds more than a URL; put one alone on each line".into())
        }
        _ => match parse_web_url(line)? {
            url if url.password().is_some() => {
                Err("it holds a password, which would end up in items; use `Settings::basic_auth`"
                    .into())
            }
            url => Ok(Some(url)),
        },
    }
}
