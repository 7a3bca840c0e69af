//! TLS as libpq's options ask for it, but that only `sslmode=allow` takes a server on trust.
//!
//! libpq's `prefer` and `require` check no certificate, which lets anyone on the way read the
//! password and the items.

use std::sync::Arc;

use rustls::client::{
    verify_server_cert_signed_by_trust_anchor as verify_chain, verify_server_name,
};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, Error, RootCertStore};

use super::options::Options;
use crate::crawl::base::tls::{Proof, Trust, read_certificates, tls_config, trusting};
use crate::crawl::settings::Settings;

const SYSTEM: &str = "system";

/// The `sslmode` in force.
pub(super) fn mode(options: &Options) -> Result<&str, String> {
    let is_system = options.get("sslrootcert") == Some(SYSTEM);
    match options.get("sslmode") {
        None | Some("verify-full") if is_system => Ok("verify-full"),
        Some(_) if is_system => Err("sslrootcert=system needs sslmode=verify-full".into()),
        Some(mode) => Ok(mode),
        None if options.get("requiressl") == Some("1") => Ok("require"),
        None => Ok("prefer"),
    }
}

pub(super) fn config(options: &Options, settings: &Settings) -> Result<ClientConfig, String> {
    let mode = mode(options)?;
    if mode == "disable" {
        return tls_config(None);
    }
    let read = |files: &[_]| read_certificates(files).map_err(|error| error.to_string());
    let mut roots = read(&settings.fetching.ca_certs)?;
    let root_file = options.file("sslrootcert", "root.crt").filter(|file| file != SYSTEM);
    let mut config = match root_file {
        Some(file) => {
            if let Some(list) = options.file("sslcrl", "root.crl") {
                let list = list.display();
                return Err(format!("revocation lists such as {list} are not supported"));
            }
            roots.extend(read(&[file])?);
            let checks_name = !matches!(mode, "allow" | "require" | "verify-ca");
            trusting(tls_config(None)?, Roots { roots: Some(roots), checks_name })
        }
        None if mode == "allow" => trusting(tls_config(None)?, Roots::default()),
        // Anyone can get a certificate from the system's authorities, so the name always counts.
        None => tls_config(Some(&roots))?,
    };
    config.enable_sni = options.get("sslsni") != Some("0");
    if options.get("sslcertmode") != Some("disable")
        && let Some(file) = options.file("sslcert", "postgresql.crt")
    {
        let chain = read(&[file])?;
        let key = options.file("sslkey", "postgresql.key").ok_or("sslcert needs its sslkey")?;
        let key = PrivateKeyDer::from_pem_file(&key)
            .map_err(|error| format!("cannot read a key from {}: {error}", key.display()))?;
        let identity = CertifiedKey::from_der(chain, key, config.crypto_provider())
            .map_err(|error| format!("cannot use sslcert with sslkey: {error}"))?;
        config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    Ok(config)
}

#[derive(Debug, Default)]
struct Roots {
    /// `None` takes any certificate.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
}

impl Trust for Roots {
    fn check(&self, proof: Proof) -> Result<(), Error> {
        let Proof { certificate, intermediates, name, now, .. } = proof;
        let Some(roots) = &self.roots else { return Ok(()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        let algorithms = default_provider().signature_verification_algorithms.all;
        match verify_chain(&parsed, &anchors, intermediates, now, algorithms) {
            // OpenSSL marks a self-signed certificate as an authority's. Its dates are checked first.
            Err(error)
                if roots.contains(certificate)
                    && error.to_string().contains("CaUsedAsEndEntity") => {}
            chained => chained?,
        }
        if self.checks_name { verify_server_name(&parsed, name) } else { Ok(()) }
    }
}
