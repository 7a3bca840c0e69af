//! HTTP clients, one for each origin and proxy.
//!
//! reqwest limits idle connections only for each host. Dropping a client closes its connections,
//! so a bounded set of clients bounds the open sockets of a crawl over any number of hosts.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use reqwest::{Client, ClientBuilder};
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use url::{Position, Url};

use crate::crawl::base::{CrawlResult, Scope, lock, read_certificates, tls_config};
use crate::crawl::net::address::GuardedResolver;
use crate::crawl::net::error::FetchError;
use crate::crawl::settings::Settings;

/// With the connections in use, this stays under the common limit of 1,024 open files.
const MAX_IDLE_CONNECTIONS: usize = 512;
/// How much a host may send over HTTP/2 ahead of what has been read, shared among its streams.
const HOST_WINDOW: u32 = 8 << 20;
/// A pooled HTTP/2 connection is pinged after this much silence, and dropped after as much again.
const PING_AFTER: Duration = Duration::from_secs(10);

/// The way that one request takes.
#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub url: &'a Url,
    /// Where `url` is fetched from.
    pub target: &'a Url,
    pub proxy: Option<&'a Url>,
    /// Whether to avoid idle connections, which the server may be about to close.
    pub is_fresh: bool,
}

impl Route<'_> {
    /// Whether a proxy reads the request, rather than a tunnel carrying it.
    pub fn is_read_by_proxy(&self) -> bool {
        self.target.scheme() == "http"
            && self.proxy.is_some_and(|proxy| proxy.scheme().starts_with("http"))
    }

    fn origin(&self) -> &str {
        &self.url[..Position::BeforePath]
    }

    fn key(&self) -> String {
        [self.origin(), self.proxy.map_or("", Url::as_str)].join(" ")
    }
}

pub(super) struct Clients {
    clients: Mutex<HashMap<String, Client>>,
    /// The origins that have answered HTTP_1_1_REQUIRED.
    http1_only: Mutex<HashSet<String>>,
    /// The origins that have refused rustls, and answered the system's TLS library.
    #[cfg(feature = "native-tls")]
    native_only: Mutex<HashSet<String>>,
    concurrency: usize,
    scope: Arc<Scope>,
    extra_roots: Vec<CertificateDer<'static>>,
    /// Reading the system's certificates is slow, so it waits for the first use of TLS.
    tls: OnceLock<Result<ClientConfig, String>>,
}

impl Clients {
    pub fn new(settings: &Settings, scope: Arc<Scope>) -> CrawlResult<Self> {
        Ok(Self {
            clients: Mutex::default(),
            http1_only: Mutex::default(),
            #[cfg(feature = "native-tls")]
            native_only: Mutex::default(),
            concurrency: settings.fetching.concurrency,
            scope,
            extra_roots: read_certificates(&settings.fetching.ca_certs)?,
            tls: OnceLock::new(),
        })
    }

    pub fn get(&self, route: Route) -> Result<Client, FetchError> {
        if route.is_fresh {
            return self.build(route);
        }
        let key = route.key();
        if let Some(client) = lock(&self.clients).get(&key) {
            return Ok(client.clone());
        }
        let client = self.build(route)?;
        let mut clients = lock(&self.clients);
        if clients.len() * self.concurrency >= MAX_IDLE_CONNECTIONS {
            // Hosts are visited in turn, so the one used longest ago is the one needed next.
            clients.extract_if(|_, _| true).next();
        }
        Ok(clients.entry(key).or_insert(client).clone())
    }

    /// Later requests get new connections. Those in flight keep theirs.
    pub fn discard(&self, route: Route) {
        lock(&self.clients).remove(&route.key());
    }

    pub fn fall_back_to_http1(&self, route: Route) {
        lock(&self.http1_only).insert(route.origin().into());
        self.discard(route);
    }

    /// A client with the system's TLS library. A server that needs it is too old for HTTP/2.
    #[cfg(feature = "native-tls")]
    pub fn native(&self, route: Route) -> Result<Client, FetchError> {
        let roots = self.extra_roots.iter().map(|root| reqwest::Certificate::from_der(root));
        let roots = roots.collect::<Result<Vec<_>, _>>().map_err(FetchError::of)?;
        let builder = self.builder(route)?.tls_backend_native().tls_certs_merge(roots);
        builder.http1_only().build().map_err(FetchError::of)
    }

    #[cfg(feature = "native-tls")]
    pub fn fall_back_to_native_tls(&self, route: Route) {
        lock(&self.native_only).insert(route.origin().into());
        self.discard(route);
    }

    fn builder(&self, route: Route) -> Result<ClientBuilder, FetchError> {
        // The connection's window has room for every stream's. Otherwise, bodies that wait for
        // memory would fill it, and starve the one that is about to give some back.
        let streams = u32::try_from(self.concurrency).unwrap_or(u32::MAX).max(1);
        let stream_window = (HOST_WINDOW / streams).clamp(128 << 10, 2 << 20);
        let window = stream_window.saturating_mul(streams).saturating_add(stream_window);
        // Some proxies pass all but a connection's first request on as it is, with the proxy's
        // password in it.
        let max_idle = if route.is_read_by_proxy() { 0 } else { self.concurrency };
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .referer(false)
            .no_decompression()
            .no_proxy()
            .dns_resolver(GuardedResolver {
                scope: Arc::clone(&self.scope),
                proxy: route.proxy.and_then(Url::host_str).map(String::from),
            })
            .pool_max_idle_per_host(max_idle)
            .pool_idle_timeout(Duration::from_secs(30))
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(500)
            .http2_initial_stream_window_size(stream_window)
            .http2_initial_connection_window_size(window.min(i32::MAX.unsigned_abs()))
            .http2_max_header_list_size(256 << 10);
        // A retry is not pinged, so a server too busy to answer pings still gets all of --timeout.
        if !route.is_fresh {
            builder =
                builder.http2_keep_alive_interval(PING_AFTER).http2_keep_alive_timeout(PING_AFTER);
        }
        if let Some(proxy) = route.proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy.clone()).map_err(FetchError::of)?);
        }
        Ok(builder)
    }

    fn build(&self, route: Route) -> Result<Client, FetchError> {
        #[cfg(feature = "native-tls")]
        if lock(&self.native_only).contains(route.origin()) {
            return self.native(route);
        }
        let uses_tls =
            route.proxy.into_iter().chain([route.target]).any(|url| url.scheme() == "https");
        let tls = if uses_tls {
            self.tls.get_or_init(|| tls_config(Some(&self.extra_roots))).clone()
        } else {
            tls_config(None)
        };
        let mut tls = tls.map_err(FetchError::certificate)?;
        if lock(&self.http1_only).contains(route.origin()) {
            tls.alpn_protocols.retain(|protocol| protocol != b"h2");
        }
        self.builder(route)?.tls_backend_preconfigured(tls).build().map_err(FetchError::of)
    }
}
