//! The product through its public interfaces, on loopback servers.

#[cfg(unix)]
mod accounts;
mod archives;
mod articles;
mod blocks;
mod cache;
mod callback_tools;
mod challenges;
mod changes;
mod columns;
mod cookies;
mod corpus;
mod dates;
#[cfg(unix)]
mod days;
mod downloads;
mod every_day;
mod examples;
#[cfg(unix)]
mod feed_safety;
mod feeds;
mod fetching;
mod forms;
mod guards;
mod hangs;
mod headers;
mod http2;
mod inspection;
mod items;
mod jobs;
mod json_ld;
mod keys;
#[cfg(all(unix, feature = "postgres"))]
mod libpq;
mod links;
mod login;
mod long_tables;
mod markdown;
mod migration;
mod named;
#[cfg(unix)]
mod old_servers;
mod outages;
mod page_facts;
mod pairs;
#[cfg(all(unix, feature = "postgres"))]
mod postgres;
mod prices;
mod program;
mod prose_options;
mod proxies;
mod redirects;
mod referers;
#[cfg(feature = "browser")]
mod rendering;
#[cfg(feature = "browser")]
mod rendering_login;
#[cfg(feature = "browser")]
mod rendering_secrets;
#[cfg(feature = "browser")]
mod rendering_shown;
#[cfg(feature = "browser")]
mod rendering_steps;
mod repair;
mod requests;
mod rules;
mod runs;
mod script_shells;
mod sessions;
mod sitemaps;
mod sources;
mod stopping;
mod support;
#[cfg(unix)]
mod tables;
mod texts;
mod tls;
mod together;
mod tracking;
mod traps;
mod url_lists;
mod values;
mod verdict;
mod verdict_days;
#[cfg(all(unix, feature = "redis"))]
mod workers;
