//! Checks a server's certificate, which may itself be one that the user has given.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use x509_cert::{Certificate, TbsCertificate};

#[derive(Debug)]
pub(crate) struct Verifier {
    system: rustls_platform_verifier::Verifier,
    given: Vec<CertificateDer<'static>>,
}

impl Verifier {
    pub fn new(
        given: &[CertificateDer<'static>],
        provider: Arc<CryptoProvider>,
    ) -> Result<Self, Error> {
        let system =
            rustls_platform_verifier::Verifier::new_with_extra_roots(given.to_vec(), provider)?;
        Ok(Self { system, given: given.to_vec() })
    }
}

impl ServerCertVerifier for Verifier {
    /// A certificate that the user gave needs no chain, only its dates and its name. The system's
    /// verifier refuses what `openssl req -x509` makes, since that is marked as an authority.
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict =
            self.system.verify_server_cert(end_entity, intermediates, name, ocsp_response, now);
        if verdict.is_ok() || !self.given.iter().any(|given| given[..] == end_entity[..]) {
            return verdict;
        }
        let Ok(Certificate { tbs_certificate: fields, .. }) = Certificate::from_der(end_entity)
        else {
            return verdict;
        };
        if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired.into());
        }
        if !is_named_by_subject(&fields, name) {
            rustls::client::verify_server_name(&ParsedCertificate::try_from(end_entity)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.system.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}

/// The common name counts only in a certificate with no alternative names, as in curl and libpq.
fn is_named_by_subject(fields: &TbsCertificate, name: &ServerName<'_>) -> bool {
    let mut extensions = fields.extensions.iter().flatten();
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    !extensions.any(|extension| extension.extn_id == ID_CE_SUBJECT_ALT_NAME)
        && attributes.any(|attribute| {
            attribute.oid == COMMON_NAME
                && attribute.value.value().eq_ignore_ascii_case(name.to_str().as_bytes())
        })
}
