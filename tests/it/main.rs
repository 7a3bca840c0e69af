//! The product through its public interfaces, on loopback servers.

mod command;
mod corpus;
mod downloads;
mod examples;
mod feeds;
mod fetching;
mod forms;
mod guards;
mod items;
mod jobs;
mod links;
mod program;
mod proxies;
mod redirects;
mod requests;
mod rules;
mod sitemaps;
mod support;
mod tls;
mod values;
