//! What a person sees on standard error while a crawl runs: logs, and how far it is.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::timeline::Point;

/// Off a terminal, how often a line is logged.
const LINE_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    bar: ProgressBar,
    last_line: Instant,
    pub is_quiet: bool,
}

impl Progress {
    /// Starts logging too, unless the program has a subscriber of its own.
    pub fn start(is_quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {wide_msg}");
        let bar = ProgressBar::hidden().with_style(style.expect("this is a template"));
        let wanted = std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty());
        let filter = wanted.and_then(|text| text.parse().ok()).unwrap_or_else(|| {
            // It warns of each message that a newer browser has added to the protocol.
            let targets = Targets::new().with_target("chromiumoxide", None::<Level>);
            if !is_quiet {
                return targets.with_default(Level::INFO);
            }
            // Single pages fail in any sound run. A feed's warning says where the items are, and a
            // run's that nothing was crawled.
            (targets.with_default(Level::WARN))
                .with_target("typed_spider_core", Level::ERROR)
                .with_target("typed_spider_core::crawl::feed", Level::WARN)
                .with_target("typed_spider_core::crawl::engine::runs", Level::WARN)
        });
        let has_colour = io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let above_bar = AboveBar(bar.clone());
        let output = tracing_subscriber::fmt::layer()
            .with_writer(move || above_bar.clone())
            .with_ansi(has_colour)
            .with_target(false)
            .log_internal_errors(false);
        let _ = tracing_subscriber::registry().with(output).with(filter).try_init();
        Self { bar, last_line: Instant::now(), is_quiet }
    }

    /// Draws a live line on a terminal, unless items are being printed there too.
    pub fn show(&self, items_go_to_stdout: bool) {
        if !(self.is_quiet || items_go_to_stdout && io::stdout().is_terminal()) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    pub fn update(&mut self, (now, rate): (Point, f64)) {
        let Point { pages, items, queued, failed, .. } = now;
        let line = format!(
            "{pages} pages  {items} items  {queued} queued  {rate:.1} pages/s  {failed} failed"
        );
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
        } else if !self.is_quiet && self.last_line.elapsed() >= LINE_EVERY {
            self.last_line = Instant::now();
            tracing::info!("{line}");
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

#[derive(Clone)]
struct AboveBar(ProgressBar);

impl Write for AboveBar {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
