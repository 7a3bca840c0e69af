//! The start URLs of `--urls`: a list, or a spreadsheet's export, in a file or from a pipe.

mod layout;
mod line;
mod rows;

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use tokio::sync::mpsc;
use url::Url;

use self::layout::Layout;
use self::rows::Line;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::extract::{Error, Result};

type Urls = LocalBoxStream<'static, Result<Url>>;

const MOST_ERRORS_SHOWN: usize = 10;

/// The layout is told from at most this many lines.
const SAMPLE: usize = 1000;

/// The most URLs that are read from a pipe before the crawl asks for them.
const READ_AHEAD: usize = 1000;

/// The URLs at `path`, to be drawn as needed.
///
/// A file is checked whole, and `note` sees each of its URLs, before any is given. A pipe's URLs
/// are given as they arrive, with an error for each bad line.
pub(crate) fn read(path: &Path, note: &dyn Fn(&Url)) -> CrawlResult<Urls> {
    let is_pipe =
        path == "-" || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
    if is_pipe { read_pipe(path.into()) } else { read_file(path, note) }
}

/// The URLs wait in a temporary file, since the list may be long and may change.
fn read_file(path: &Path, note: &dyn Fn(&Url)) -> CrawlResult<Urls> {
    let name = path.display();
    let unreadable = |error| CrawlError::usage(cannot_read(path, &error));
    let mut checked = BufWriter::new(tempfile::tempfile().map_err(unreadable)?);
    let mut errors = String::new();
    let mut bad = 0;
    let mut good = 0;
    let mut take = |row: Result<Url, String>| match row {
        Ok(url) => {
            good += 1;
            note(&url);
            writeln!(checked, "{url}")
        }
        Err(reason) => {
            bad += 1;
            errors.extend((bad <= MOST_ERRORS_SHOWN).then(|| format!("\n  {reason}")));
            Ok(())
        }
    };
    parse(path, &|_| false, &mut take).map_err(unreadable)?;
    match (bad, good) {
        (0, 0) => return Err(CrawlError::usage(format!("{name} has no URLs"))),
        (0, _) => {}
        (1, _) => return Err(CrawlError::usage(format!("a line of {name} is not a URL:{errors}"))),
        _ => return Err(CrawlError::usage(format!("{bad} lines of {name} are not URLs:{errors}"))),
    }
    let mut file = checked.into_inner().map_err(|error| unreadable(error.into()))?;
    file.rewind().map_err(unreadable)?;
    Ok(stream::iter(BufReader::new(file).lines().map(|line| Ok(line?.parse()?))).boxed_local())
}

/// Reads on a thread that nothing waits for, since opening or reading a pipe may never return.
fn read_pipe(path: PathBuf) -> CrawlResult<Urls> {
    let (sender, mut receiver) = mpsc::channel(READ_AHEAD);
    let read = move || {
        let mut send = |row: Result<Url, String>| {
            let row = row.map_err(|reason| format!("--urls, {reason}"));
            sender.blocking_send(row).map_err(|_| io::ErrorKind::BrokenPipe.into())
        };
        if let Err(error) = parse(&path, &line::holds_url, &mut send) {
            let _ = sender.blocking_send(Err(cannot_read(&path, &error)));
        }
    };
    std::thread::Builder::new().name("typed-spider-urls".into()).spawn(read).map_err(|error| {
        CrawlError::failed(format!("cannot start the thread that reads URLs: {error}"))
    })?;
    let rows = stream::poll_fn(move |context| receiver.poll_recv(context));
    Ok(rows.map(|row| row.map_err(Error::new)).boxed_local())
}

/// Gives `take` each URL, or what is wrong with its line. The layout is told from the lines up to
/// the first that `is_enough`.
fn parse(
    path: &Path,
    is_enough: &dyn Fn(&str) -> bool,
    take: &mut dyn FnMut(Result<Url, String>) -> io::Result<()>,
) -> io::Result<()> {
    let input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut read_error = None;
    let pieces = BufReader::new(DecodeReaderBytes::new(input)).split(b'\n');
    let pieces = pieces.map_while(|piece| piece.map_err(|error| read_error = Some(error)).ok());
    let texts = pieces.flat_map(|piece| {
        let text = String::from_utf8_lossy(piece.strip_suffix(b"\r").unwrap_or(&piece));
        text.split('\r').map(String::from).collect::<Vec<_>>()
    });
    let mut lines = texts.zip(1..).map(|(text, number)| Line { number, text });

    let mut sample = Vec::new();
    for line in lines.by_ref().take(SAMPLE) {
        let is_last = is_enough(&line.text);
        sample.push(line);
        if is_last {
            break;
        }
    }
    let is_csv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let layout = Layout::of(&sample, is_csv).map_err(io::Error::other)?;
    for (number, url) in layout.urls(sample.into_iter().chain(lines)) {
        take(url.map_err(|reason| format!("line {number}: {reason}")))?;
    }
    read_error.map_or(Ok(()), Err)
}

fn cannot_read(path: &Path, error: &io::Error) -> String {
    format!("cannot read the URLs in {}: {error}", path.display())
}
