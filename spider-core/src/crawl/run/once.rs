//! Downloads without a spider, for the `typed-spider` command.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::runtime::Runtime;
use url::Url;

use super::args::arg_for;
use crate::crawl::base::{Cause, CrawlError, CrawlResult, Failure};
use crate::crawl::net::{FollowAll, NetResult, Network, NoPage, Purpose, Renderer, Session};
use crate::crawl::settings::{FLAGS, Flag, Given, Settings};
use crate::crawl::summary::Status;
use crate::extract::{Page, Parts, Render, hash_route, parse_web_url};

const HEADING: &str = "Fetching";

/// Those of a spider's flags that bear on one download.
pub struct FetchFlags {
    given: Vec<Given>,
    renders: bool,
}

/// One visitor of a site, whose pages share their cookies.
pub struct FetchSession {
    session: Session,
    runtime: Runtime,
    /// A crawl's, which hold from [`start_crawling`](Self::start_crawling) on.
    settings: Arc<Settings>,
    renders: bool,
}

type Fetched<T = Page> = CrawlResult<Result<T, Failure>>;

fn flags() -> impl Iterator<Item = &'static Flag> {
    let ids = "headers mirrors proxies ca_certs timeout retries user_agent max_body_size browser \
        cache offline refresh replay";
    FLAGS.iter().filter(move |flag| ids.split(' ').any(|id| id == flag.id))
}

impl FetchFlags {
    /// The first of them that was given, as it is spelt.
    pub fn first(&self) -> Option<&str> {
        self.given.first().map(|given| &*given.label).or(self.renders.then_some("--render"))
    }

    pub fn renders(&self) -> bool {
        self.renders
    }

    /// Fetches a page as a crawl would. A person asked for it by name, so robots.txt is not consulted.
    pub fn fetch(&self, url: &str) -> Fetched {
        self.session("command", url)?.fetch_start()
    }

    /// The session of a spider of this name that starts at `url`.
    pub fn session(&self, name: &str, url: &str) -> CrawlResult<FetchSession> {
        if self.renders
            && !cfg!(feature = "browser")
            && !self.given.iter().any(|given| given.flag.id == "replay")
        {
            return Err(CrawlError::usage(
                "for --render, install the command with --features browser",
            ));
        }
        let mut settings = Settings::new(name);
        settings.is_dry = true;
        settings.starts.start_urls.push(parse_web_url(url).map_err(CrawlError::usage)?);
        let settings = settings.overridden_by(&self.given).checked()?;
        let by_name = settings.clone().delay(Duration::ZERO).obey_robots(false);
        let session = Session::new(Network::new(Arc::new(by_name), Status::default(), None)?, None);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| CrawlError::failed(error.to_string()))?;
        Ok(FetchSession { session, runtime, settings: Arc::new(settings), renders: self.renders })
    }
}

impl FetchSession {
    pub fn fetch_start(&self) -> Fetched {
        self.fetch(&self.settings.starts.start_urls[0])
    }

    /// Later pages obey robots.txt and a crawl's delay, since nobody has named them. Says why
    /// robots.txt would keep a crawl from `url`, if it would.
    pub fn start_crawling(&mut self, url: &Url) -> CrawlResult<Option<Failure>> {
        // Politeness is the network's, while the cookies and the proxy stay with the session.
        self.session.network = Network::new(Arc::clone(&self.settings), Status::default(), None)?;
        Ok(self.finish(self.session.ask_robots(url))?.err())
    }

    pub fn fetch(&self, url: &Url) -> Fetched {
        self.finish(self.download(url))
    }

    async fn download(&self, url: &Url) -> NetResult {
        let session = &self.session;
        let mut request = Parts::get(url.clone());
        request.url.set_fragment(None);
        let page = session.fetch(&mut request, Purpose::Page, &mut FollowAll).await?;
        if !self.renders {
            return Ok(page);
        }
        let page = hash_route(url).into_iter().fold(page, Page::with_route);
        let renderer = Renderer::new(Arc::clone(&session.network));
        let render = &Render::default();
        request.url.clone_from(page.url());
        let draw = |page| renderer.render(session, page, render);
        let drawn = session.network.drawn(&request, render, page, draw).await;
        renderer.stop().await;
        drawn
    }

    fn finish<T>(&self, download: impl Future<Output = NetResult<T>>) -> Fetched<T> {
        let fetched = self.runtime.block_on(download);
        let damaged = self.session.network.status.summary().failures.remove(&Cause::BadArchive);
        for failure in damaged.into_iter().flat_map(|damaged| damaged.examples) {
            eprintln!("warning: {}", failure.detail());
        }
        NoPage::split(fetched)
    }
}

impl clap::Args for FetchFlags {
    fn augment_args(command: Command) -> Command {
        let render = Arg::new("render").long("render").action(ArgAction::SetTrue);
        let render = render.help("Reads the page as Chromium draws it");
        // The page may come after `--replay`, which therefore takes one path at a time.
        let arg_for = |flag: &Flag| {
            if flag.id == "replay" { arg_for(flag).num_args(1) } else { arg_for(flag) }
        };
        command.args(flags().map(arg_for).chain([render]).map(|arg| arg.help_heading(HEADING)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for FetchFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = flags().filter_map(|flag| {
            let values = matches.get_many::<OsString>(flag.id)?.cloned().collect();
            Some(Given { flag, label: format!("--{}", flag.names().next()?), values })
        });
        Ok(Self { given: given.collect(), renders: matches.get_flag("render") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
