//! Checks a server's certificate, which may itself be one that the user has given.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use x509_cert::{Certificate, TbsCertificate};

/// What a server shows to prove that it is `name`.
pub(crate) struct Proof<'a> {
    pub certificate: &'a CertificateDer<'a>,
    pub intermediates: &'a [CertificateDer<'a>],
    pub name: &'a ServerName<'a>,
    pub ocsp: &'a [u8],
    pub now: UnixTime,
}

/// Says whether a certificate is to be trusted.
pub(crate) trait Trust: std::fmt::Debug + Send + Sync + 'static {
    fn check(&self, proof: Proof) -> Result<(), Error>;
}

/// Checks the handshake's signatures itself, and leaves the certificate to a `Trust`.
#[derive(Debug)]
pub(super) struct Verifier<T>(pub T, pub WebPkiSupportedAlgorithms);

impl<T: Trust> ServerCertVerifier for Verifier<T> {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.0.check(Proof { certificate, intermediates, name, ocsp, now })?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.1)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.1)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.1.supported_schemes()
    }
}

#[derive(Debug)]
pub(super) struct SystemAndGiven {
    pub system: rustls_platform_verifier::Verifier,
    pub given: Vec<CertificateDer<'static>>,
}

/// A certificate that the user gave needs no chain, only its dates and its name. The system's
/// verifier refuses what `openssl req -x509` makes, since that is marked as an authority.
impl Trust for SystemAndGiven {
    fn check(&self, proof: Proof) -> Result<(), Error> {
        let Proof { certificate, intermediates, name, ocsp, now } = proof;
        let verdict = self.system.verify_server_cert(certificate, intermediates, name, ocsp, now);
        let Err(error) = verdict else { return Ok(()) };
        if !self.given.iter().any(|given| given[..] == certificate[..]) {
            return Err(error);
        }
        let fields = Certificate::from_der(certificate).or(Err(error))?.tbs_certificate;
        if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
            Err(CertificateError::NotValidYet.into())
        } else if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
            Err(CertificateError::Expired.into())
        } else if is_named_by_subject(&fields, name) {
            Ok(())
        } else {
            rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
        }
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
