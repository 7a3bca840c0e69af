//! The TLS set-up of the wire and of databases.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::failure::{CrawlError, CrawlResult};
use super::verifier::{SystemAndGiven, Trust, Verifier};

type Certificate = CertificateDer<'static>;

/// Trusts the system's certificates and `extra_roots`, or with `None` nothing.
pub(crate) fn tls_config(extra_roots: Option<&[Certificate]>) -> Result<ClientConfig, String> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(|e| e.to_string())?;
    let mut config = builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let Some(given) = extra_roots.map(<[_]>::to_vec) else { return Ok(config) };
    let system = rustls_platform_verifier::Verifier::new_with_extra_roots(given.clone(), provider)
        .map_err(|error| format!("cannot read the system's certificates: {error}"))?;
    Ok(trusting(config, SystemAndGiven { system, given }))
}

pub(crate) fn trusting(mut config: ClientConfig, trust: impl Trust) -> ClientConfig {
    let algorithms = config.crypto_provider().signature_verification_algorithms;
    config.dangerous().set_certificate_verifier(Arc::new(Verifier(trust, algorithms)));
    config
}

/// All the certificates in these PEM files.
pub(crate) fn read_certificates(paths: &[PathBuf]) -> CrawlResult<Vec<Certificate>> {
    let read = |path: &PathBuf| {
        let found =
            Certificate::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let error = match found {
            Ok(none) if none.is_empty() => "it holds none in PEM form".into(),
            Ok(certificates) => return Ok(certificates),
            Err(error) => error.to_string(),
        };
        Err(CrawlError::usage(format!("cannot read certificates from {}: {error}", path.display())))
    };
    Ok(paths.iter().map(read).collect::<CrawlResult<Vec<_>>>()?.concat())
}
