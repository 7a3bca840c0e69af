//! A spider as a program: its arguments choose what it does, and it ends with an exit status.

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args as _, Command, FromArgMatches};
use futures_util::future::BoxFuture;

use super::args::Args;
use super::progress::Progress;
use super::{inspect, watch};
use crate::crawl::base::CrawlError;
use crate::crawl::engine::Engine;
use crate::crawl::settings::Settings;
use crate::crawl::spider::{Handler, Repairer, Rules, handler};
use crate::crawl::summary::Status;

const NEEDS_THE_FEATURE: &str = "this spider was built without --repair; in its project, run\n    \
    cargo run --features typed-spider/repair -- --job JOB --repair\n\
    with the job and the other options that you gave here";

/// Runs a spider as the whole program, with the command line that `--help` describes.
///
/// The status is 0 if it finished, 1 if it could not do its job, 2 for bad usage, 3 if the run
/// [looks broken](crate::Verdict::Broken) and 130 if it was interrupted.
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
    let status = Status::default();
    run_erased(spider.settings(), handler::erase(spider, status.clone()), S::REPAIRER, status, args)
        .await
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
    repairer: Option<Repairer>,
    status: Status,
    args: Args,
) -> BoxFuture<'static, ExitCode> {
    Box::pin(async move {
        let exit_status = async {
            let settings = args.apply(settings)?;
            let progress = Progress::start(settings.inspection.quiet);
            if let Some(url) = &args.routes {
                inspect::routes(&*Engine::for_inspection(spider, settings)?, url)?;
            } else if let Some(url) = &args.check {
                inspect::check(&*Engine::for_inspection(spider, settings)?, url, &args).await?;
            } else if args.repair {
                let _repairer = repairer.ok_or_else(|| CrawlError::usage(NEEDS_THE_FEATURE))?;
                #[cfg(feature = "repair")]
                return super::repair::run(spider, settings, _repairer).await;
            } else {
                return watch::crawl(spider, settings, status, progress).await;
            }
            Ok(0)
        };
        watch::exit_status(exit_status.await).into()
    })
}
