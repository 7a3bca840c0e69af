//! `--metrics`: the summary so far, for Prometheus.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;

use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::summary::{Status, Verdict};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const MAX_CLIENTS: usize = 16;

/// Serves until the result is dropped.
pub(super) async fn serve(address: SocketAddr, status: Status) -> CrawlResult<JoinSet<()>> {
    let listener = tokio::net::TcpListener::bind(address).await.map_err(|error| {
        CrawlError::usage(format!("cannot serve metrics at {address}: {error}"))
    })?;
    let mut registry = Registry::with_prefix("typed_spider");
    registry.register_collector(Box::new(Figures(status)));
    let shared = Arc::new((listener, registry));
    let mut servers = JoinSet::new();
    for _ in 0..MAX_CLIENTS {
        let shared = Arc::clone(&shared);
        servers.spawn(async move {
            let (listener, registry) = &*shared;
            let answer = hyper::service::service_fn(|_| async {
                let mut body = String::new();
                let status = if text::encode(&mut body, registry).is_ok() { 200 } else { 500 };
                let response = http::Response::builder().status(status);
                response.header("content-type", CONTENT_TYPE).body(body)
            });
            loop {
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    continue;
                };
                let exchange = http1::Builder::new()
                    .keep_alive(false)
                    .serve_connection(TokioIo::new(stream), &answer);
                let _ = tokio::time::timeout(Duration::from_secs(10), exchange).await;
            }
        });
    }
    Ok(servers)
}

#[derive(Debug)]
struct Figures(Status);

impl Collector for Figures {
    fn encode(&self, mut out: DescriptorEncoder) -> std::fmt::Result {
        let summary = self.0.summary().clone();
        let last = summary.past.last().map(|run| run.verdict);
        for (name, help, current) in [
            (
                "verdict",
                "This run's verdict, which is incomplete until it ends",
                Some(summary.verdict),
            ),
            ("last_verdict", "The verdict on the job's run before this one", last),
        ] {
            let Some(current) = current else { continue };
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Gauge)?;
            for verdict in [Verdict::Sound, Verdict::Incomplete, Verdict::Broken, Verdict::Failed] {
                let labels = [("spider", summary.name.clone()), ("verdict", verdict.to_string())];
                metric.encode_family(&labels)?.encode_gauge(&i64::from(verdict == current))?;
            }
        }
        for (name, help, value) in [
            ("pages", "Pages fetched and routed", summary.pages as f64),
            ("items", "Items stored", summary.items as f64),
            ("requests", "Requests sent", summary.requests as f64),
            ("retries", "Requests that were retries", summary.retries as f64),
            ("body_bytes", "Bytes of pages, decompressed", summary.bytes as f64),
            ("latency_seconds", "Time spent waiting for responses", summary.latency_seconds),
        ] {
            out.encode_descriptor(name, help, None, MetricType::Counter)?
                .encode_counter::<NoLabelSet, _, u64>(&value, None)?;
        }
        out.encode_descriptor("queued", "Requests still to be made", None, MetricType::Gauge)?
            .encode_gauge(&(summary.queued as f64))?;

        let mut family = |name, help, label, counts: Vec<(String, u64)>| {
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Counter)?;
            counts.into_iter().try_for_each(|(value, count)| {
                let labels = [(label, value)];
                metric.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(&count, None)
            })
        };
        let statuses = summary.statuses.iter().map(|(status, &count)| (status.to_string(), count));
        family("responses", "Responses by status", "status", statuses.collect())?;
        let failures = summary.failures.iter().map(|(cause, group)| (cause.key(), group.count));
        family("failures", "Failures by cause", "cause", failures.collect())?;
        let skips = summary.skipped.iter().map(|(&reason, &count)| (reason.key(), count));
        family("skipped", "Links passed over by reason", "reason", skips.collect())?;
        family("own", "The spider's own counters", "name", summary.counters.into_iter().collect())?;
        let rules =
            summary.rules.iter().zip(1..).map(|(rule, number)| (format!("{number}"), rule.pages));
        let help = "Pages by the number of their rule in --routes";
        family("rule_pages", help, "rule", rules.collect())
    }
}
