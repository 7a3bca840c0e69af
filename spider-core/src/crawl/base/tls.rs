//! The TLS set-up of the wire and of databases.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::failure::{CrawlError, CrawlResult};
use super::verifier::Verifier;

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
            let verifier = Verifier::new(roots, provider)
                .map_err(|error| format!("cannot read the system's certificates: {error}"))?;
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// All the certificates in these PEM files.
pub(crate) fn read_certificates(paths: &[PathBuf]) -> CrawlResult<Vec<CertificateDer<'static>>> {
    Ok(paths.iter().map(read_file).collect::<CrawlResult<Vec<_>>>()?.concat())
}

fn read_file(path: &PathBuf) -> CrawlResult<Vec<CertificateDer<'static>>> {
    let reason = |reason: String| {
        CrawlError::usage(format!("cannot read certificates from {}: {reason}", path.display()))
    };
    let certificates =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match certificates.map_err(|error| reason(error.to_string()))? {
        none if none.is_empty() => Err(reason("it holds none in PEM form".into())),
        certificates => Ok(certificates),
    }
}
