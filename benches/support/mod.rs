//! What the benchmarks share.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::PathBuf;
use std::time::Instant;

use typed_spider::{Error, Result};

pub type Body = bytes::Bytes;

/// The arguments, without the flag that `cargo bench` adds.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|word| word != "--bench").collect()
}

/// The `.html` files in the folder that the first argument names, or else in `target/pages`.
pub fn paths() -> Result<Vec<PathBuf>> {
    let folder = PathBuf::from(arguments().first().map_or("target/pages", String::as_str));
    let no_pages = |error| {
        Error::new(format!("{}: {error}; `python3 benches/pages.py` makes some", folder.display()))
    };
    let mut paths: Vec<_> =
        folder.read_dir().map_err(no_pages)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "html"));
    paths.sort();
    Ok(paths)
}

/// The content of each of the [`paths`].
pub fn pages() -> Result<Vec<Body>> {
    paths()?.iter().map(|path| Ok(std::fs::read(path)?.into())).collect()
}

/// The mean time of `work`, run for about `seconds`.
pub fn mean_seconds(seconds: f64, mut work: impl FnMut()) -> f64 {
    let (started, mut runs) = (Instant::now(), 0);
    loop {
        work();
        runs += 1;
        let elapsed = started.elapsed().as_secs_f64();
        if elapsed >= seconds {
            return elapsed / f64::from(runs);
        }
    }
}

/// The least of three short means, which leaves out most of the noise of a shared machine.
pub fn best_seconds(seconds: f64, mut work: impl FnMut()) -> f64 {
    (0..3).map(|_| mean_seconds(seconds / 3.0, &mut work)).fold(f64::INFINITY, f64::min)
}
