//! TLS as libpq's options ask for it, but that only `sslmode=allow` takes a server on trust.
//!
//! libpq's `prefer` and `require` check no certificate, which lets anyone on the way read the
//! password and the items.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::options::Options;
use crate::crawl::base::{read_certificates, tls_config};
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

pub(super) fn config(
    options: &Options,
    mode: &str,
    settings: &Settings,
) -> Result<ClientConfig, String> {
    if mode == "disable" {
        return tls_config(None);
    }
    let mut roots =
        read_certificates(&settings.fetching.ca_certs).map_err(|error| error.to_string())?;
    let root_file =
        options.file("sslrootcert", "root.crt").filter(|file| file != Path::new(SYSTEM));
    let mut config = match root_file {
        Some(file) => {
            if let Some(list) = options.file("sslcrl", "root.crl") {
                return Err(format!(
                    "revocation lists such as {} are not supported",
                    list.display()
                ));
            }
            roots.extend(read_certificates(&[file]).map_err(|error| error.to_string())?);
            with_verifier(Some(roots), !matches!(mode, "allow" | "require" | "verify-ca"))?
        }
        None if mode == "allow" => with_verifier(None, false)?,
        // Anyone can get a certificate from the system's authorities, so the name always counts.
        None => tls_config(Some(&roots))?,
    };
    config.enable_sni = options.get("sslsni") != Some("0");
    if options.get("sslcertmode") != Some("disable")
        && let Some(file) = options.file("sslcert", "postgresql.crt")
    {
        let chain = read_certificates(&[file]).map_err(|error| error.to_string())?;
        let key = options.file("sslkey", "postgresql.key").ok_or("sslcert needs its sslkey")?;
        let key = PrivateKeyDer::from_pem_file(&key)
            .map_err(|error| format!("cannot read a key from {}: {error}", key.display()))?;
        let identity = CertifiedKey::from_der(chain, key, config.crypto_provider())
            .map_err(|error| format!("cannot use sslcert with sslkey: {error}"))?;
        config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    Ok(config)
}

fn with_verifier(
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
) -> Result<ClientConfig, String> {
    let mut config = tls_config(None)?;
    let algorithms = config.crypto_provider().signature_verification_algorithms;
    let verifier = Verifier { roots, checks_name, algorithms };
    config.dangerous().set_certificate_verifier(Arc::new(verifier));
    Ok(config)
}

#[derive(Debug)]
struct Verifier {
    /// `None` takes any certificate.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        let algorithms = self.algorithms.all;
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &anchors,
            intermediates,
            now,
            algorithms,
        ) {
            // OpenSSL marks a self-signed certificate as an authority's. Its dates are checked first.
            Err(error)
                if roots.contains(certificate)
                    && error.to_string().contains("CaUsedAsEndEntity") => {}
            chained => chained?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
