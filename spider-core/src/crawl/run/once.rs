//! One download without a spider, for the `typed-spider` command.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::args::arg_for;
use crate::crawl::base::{Cause, CrawlError, Failure};
use crate::crawl::net::{FollowAll, Network, NoPage, Purpose, Renderer, Session};
use crate::crawl::settings::{FLAGS, Flag, Given, Settings};
use crate::crawl::summary::Status;
use crate::extract::{Page, Parts, Render, hash_route, parse_web_url};

const HEADING: &str = "Fetching";

/// Those of a spider's flags that bear on one download.
pub struct FetchFlags {
    given: Vec<Given>,
    renders: bool,
}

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
    pub fn fetch(&self, url: &str) -> Result<Result<Page, Failure>, CrawlError> {
        if self.renders
            && !cfg!(feature = "browser")
            && !self.given.iter().any(|given| given.flag.id == "replay")
        {
            return Err(CrawlError::usage(
                "for --render, install the command with --features browser",
            ));
        }
        let mut settings = Settings::new("command").delay(Duration::ZERO).obey_robots(false);
        settings.is_dry = true;
        settings.starts.start_urls.push(parse_web_url(url).map_err(CrawlError::usage)?);
        let settings = Arc::new(settings.overridden_by(&self.given).checked()?);
        let mut request = Parts::get(settings.starts.start_urls[0].clone());
        let network = Network::new(settings, Status::default(), None)?;
        let session = Session::new(Arc::clone(&network), None);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| CrawlError::failed(error.to_string()))?;
        let fetched = runtime.block_on(async {
            let route = hash_route(&request.url).map(String::from);
            request.url.set_fragment(None);
            let page = session.fetch(&mut request, Purpose::Page, &mut FollowAll).await?;
            if !self.renders {
                return Ok(page);
            }
            let page = route.iter().fold(page, |page, route| page.with_route(route));
            let renderer = Renderer::new(Arc::clone(&network));
            let render = &Render::default();
            request.url.clone_from(page.url());
            let draw = |page| renderer.render(&session, page, render);
            let drawn = network.drawn(&request, render, page, draw).await;
            renderer.stop().await;
            drawn
        });
        let damaged = network.status.summary().failures.remove(&Cause::BadArchive);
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
