//! A spider as a program: arguments, logs, signals, the closing summary and the exit status.

mod args;
mod config;

use std::io::{IsTerminal, Write};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args as _, Command, FromArgMatches};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use self::args::Args;
use crate::engine::control::{Control, Stage};
use crate::engine::handler::{self, Handler};
use crate::engine::{self, Plan};
use crate::failure::CrawlResult;
use crate::feed::Target;
use crate::sync::lock;
use crate::{CrawlError, Ending, Rules, Settings};

const INTERRUPTED: u8 = 130;

/// Runs a spider as the whole program, with the command line that `--help` describes.
///
/// The status is 0 if it finished, 1 if it could not do its job, 2 for bad usage and 130 if it was
/// interrupted.
pub async fn run<S: Rules>(spider: S) -> ExitCode {
    let args = parse_args(&spider.settings().name);
    run_with(spider, args).await
}

/// As [`run`], with arguments that the program has parsed beside its own.
///
/// ```no_run
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { name: String }
/// # struct Shop { country: String }
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") } }
/// # rules! { for Shop; }
/// use clap::Parser;
///
/// #[derive(Parser)]
/// struct Cli {
///     #[arg(long, default_value = "de")]
///     country: String,
///     #[command(flatten)]
///     crawl: typed_spider::Args,
/// }
///
/// #[tokio::main]
/// async fn main() -> std::process::ExitCode {
///     let Cli { country, crawl } = Cli::parse();
///     typed_spider::run_with(Shop { country }, crawl).await
/// }
/// ```
pub async fn run_with<S: Rules>(spider: S, args: Args) -> ExitCode {
    run_erased(spider.settings(), handler::erase(spider), args).await
}

fn parse_args(name: &str) -> Args {
    let command =
        Args::augment_args(Command::new("spider")).about(format!("Runs the spider {name}"));
    Args::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

/// Not generic, and boxed, so that a spider's own crate does not compile it again.
fn run_erased(
    settings: Settings,
    spider: Arc<dyn Handler>,
    args: Args,
) -> futures_util::future::BoxFuture<'static, ExitCode> {
    Box::pin(async move {
        start_logging();
        let control = Control::new();
        let result = async {
            let settings = resolve(settings, args)?;
            // Some systems allow only 256 by default. If this fails, the old limit may well do.
            let _ = rlimit::increase_nofile_limit(4096);
            until_done(Plan {
                spider,
                settings,
                control: control.clone(),
                stream: None,
                mock: None,
            })
            .await
        };
        conclude(result.await, &control)
    })
}

/// Flags override the config file, which overrides the spider.
fn resolve(mut settings: Settings, args: Args) -> CrawlResult<Settings> {
    if let Some(path) = &args.config {
        settings = config::apply(path, settings)?;
    }
    let mut settings = args.apply(settings);
    if settings.retry_failed && settings.job.is_none() {
        settings.faults.push("--retry-failed needs the --job that holds the failures".into());
    }
    if settings.feeds.is_empty() {
        settings.feeds.push(Target::stdout());
    }
    Ok(settings)
}

/// The first signal lets the requests in flight finish, and the second drops them.
async fn until_done(plan: Plan) -> CrawlResult {
    let control = plan.control.clone();
    let mut signals = Signals::new()
        .map_err(|error| CrawlError::failed(format!("cannot listen for signals: {error}")))?;
    let mut crawl = pin!(engine::start(plan));
    for stage in [Stage::Draining, Stage::Aborting] {
        tokio::select! {
            result = &mut crawl => return result,
            () = signals.next() => control.stop(stage, Ending::Interrupted),
        }
        if stage == Stage::Draining {
            tracing::info!("finishing the requests in flight; interrupt again to stop at once");
        }
    }
    // Closing the feeds takes a moment, unless one is blocked. A callback that never yields would
    // keep the runtime from ending, so the process exits here.
    if let Ok(result) = tokio::time::timeout(Duration::from_secs(2), crawl).await {
        conclude(result, &control);
    }
    std::process::exit(INTERRUPTED.into())
}

fn conclude(result: CrawlResult, control: &Control) -> ExitCode {
    let summary = lock(&control.summary).clone();
    // Standard error may be closed too, and then there is no one to tell.
    let mut stderr = std::io::stderr().lock();
    if summary.has_begun
        && summary.ending != Ending::OutputClosed
        && !result.as_ref().is_err_and(CrawlError::is_usage)
    {
        let _ = writeln!(stderr, "{summary}");
    }
    match result {
        Ok(()) if summary.ending == Ending::Interrupted => INTERRUPTED.into(),
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(stderr, "error: {error}");
            if error.is_usage() { 2.into() } else { ExitCode::FAILURE }
        }
    }
}

/// Unless the program has a subscriber of its own.
fn start_logging() {
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|text| !text.is_empty())
        .and_then(|text| text.parse().ok());
    let filter = wanted.unwrap_or_else(|| Targets::new().with_default(Level::INFO));
    let has_colour = std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let output = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(has_colour)
        .with_target(false);
    let _ = tracing_subscriber::registry()
        .with(output.log_internal_errors(false))
        .with(filter)
        .try_init();
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
