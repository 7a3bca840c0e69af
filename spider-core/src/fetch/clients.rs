//! HTTP clients, one for each origin and proxy.
//!
//! reqwest limits idle connections only for each host. Dropping a client closes its connections,
//! so a bounded set of clients bounds the open sockets of a crawl over any number of hosts.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use foldhash::HashMap;
use reqwest::Client;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use url::{Position, Url};

use super::address::{GuardedResolver, is_loopback};
use super::fault::Fault;
use crate::engine::scope::Scope;
use crate::failure::CrawlResult;
use crate::sync::lock;
use crate::{CrawlError, Settings};

/// With the connections in use, this stays under the common limit of 1,024 open files.
const MAX_IDLE_CONNECTIONS: usize = 512;

pub(super) struct Clients {
    clients: Mutex<HashMap<String, Client>>,
    concurrency: usize,
    scope: Arc<Scope>,
    extra_roots: Vec<CertificateDer<'static>>,
    /// Reading the system's certificates is slow, so it waits for the first use of TLS.
    tls: OnceLock<Result<ClientConfig, String>>,
}

impl Clients {
    pub fn new(settings: &Settings, scope: Arc<Scope>) -> CrawlResult<Self> {
        let extra_roots = extra_roots(settings)?;
        let concurrency = settings.concurrency;
        Ok(Self {
            clients: Mutex::default(),
            concurrency,
            scope,
            extra_roots,
            tls: OnceLock::new(),
        })
    }

    /// The client for `url`, which is fetched from `target`. A `fresh` one has no idle connection
    /// that the server may be about to close.
    pub fn get(
        &self,
        url: &Url,
        target: &Url,
        proxy: Option<&Url>,
        fresh: bool,
    ) -> Result<Client, Fault> {
        if fresh {
            return self.build(target, proxy);
        }
        let key = [&url[..Position::BeforePath], proxy.map_or("", Url::as_str)].join(" ");
        if let Some(client) = lock(&self.clients).get(&key) {
            return Ok(client.clone());
        }
        let (client, mut clients) = (self.build(target, proxy)?, lock(&self.clients));
        if clients.len() * self.concurrency >= MAX_IDLE_CONNECTIONS {
            // Hosts are visited in turn, so the one used longest ago is the one needed next.
            clients.extract_if(|_, _| true).next();
        }
        Ok(clients.entry(key).or_insert(client).clone())
    }

    fn build(&self, target: &Url, proxy: Option<&Url>) -> Result<Client, Fault> {
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .referer(false)
            .no_decompression()
            .dns_resolver(GuardedResolver(Arc::clone(&self.scope)))
            .pool_max_idle_per_host(self.concurrency)
            .pool_idle_timeout(Duration::from_secs(30))
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(500)
            .http2_max_header_list_size(256 << 10);
        let (builder, may_use_tls) = match proxy {
            Some(proxy) => {
                // Some proxies pass all but a connection's first request on as it is, with the
                // proxy's password in it.
                let is_in_the_open =
                    target.scheme() == "http" && proxy.scheme().starts_with("http");
                let builder =
                    if is_in_the_open { builder.pool_max_idle_per_host(0) } else { builder };
                (
                    builder.proxy(reqwest::Proxy::all(proxy.clone()).map_err(Fault::of)?),
                    proxy.scheme() == "https",
                )
            }
            // A proxy from the environment could not reach this machine's own loopback.
            None if is_loopback(target) => (builder.no_proxy(), false),
            None => (builder, super::proxy::hosts_in_environment().next().is_some()),
        };
        let tls = match may_use_tls || target.scheme() == "https" {
            true => self.tls.get_or_init(|| tls_config(Some(&self.extra_roots))).clone(),
            false => tls_config(None),
        };
        builder
            .tls_backend_preconfigured(tls.map_err(Fault::Certificate)?)
            .build()
            .map_err(Fault::of)
    }
}

/// Trusts the system's certificates and `extra_roots`, or with `None` nothing.
pub(crate) fn tls_config(
    extra_roots: Option<&[CertificateDer<'static>]>,
) -> Result<ClientConfig, String> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider));
    let builder =
        builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    let builder = match extra_roots {
        None => builder.with_root_certificates(RootCertStore::empty()),
        Some(roots) => {
            let verifier =
                rustls_platform_verifier::Verifier::new_with_extra_roots(roots.to_vec(), provider);
            let verifier = verifier
                .map_err(|error| format!("cannot read the system's certificates: {error}"))?;
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

pub(crate) fn extra_roots(settings: &Settings) -> CrawlResult<Vec<CertificateDer<'static>>> {
    let files = settings.ca_certs.iter().map(read_certificates);
    Ok(files.collect::<CrawlResult<Vec<_>>>()?.concat())
}

fn read_certificates(path: &PathBuf) -> CrawlResult<Vec<CertificateDer<'static>>> {
    let fault = |reason: String| {
        CrawlError::usage(format!("cannot read certificates from {}: {reason}", path.display()))
    };
    let certificates =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match certificates.map_err(|error| fault(error.to_string()))? {
        none if none.is_empty() => Err(fault("it holds none in PEM form".into())),
        certificates => Ok(certificates),
    }
}
