//! The TLS set-up of the wire and of databases, and the check of a server's certificate.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::{ID_AD_CA_ISSUERS, ID_CE_SUBJECT_ALT_NAME};
use x509_cert::ext::pkix::AuthorityInfoAccessSyntax;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::{Certificate, TbsCertificate};

use super::failure::{CrawlError, CrawlResult};

pub(crate) const NO_INTERMEDIATE: &str = "the server sent no intermediate certificate";

type Der = CertificateDer<'static>;

/// Trusts the system's certificates and `extra_roots`, or with `None` nothing.
pub(crate) fn tls_config(extra_roots: Option<&[Der]>) -> Result<ClientConfig, String> {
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

/// All the certificates in these files. One in DER, as authorities publish theirs, holds one.
pub(crate) fn read_certificates(paths: &[PathBuf]) -> CrawlResult<Vec<Der>> {
    let read = |path: &PathBuf| {
        let found = Der::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let error = match found {
            Ok(none) if none.is_empty() => match std::fs::read(path) {
                Ok(der) if Certificate::from_der(&der).is_ok() => return Ok(vec![der.into()]),
                _ => "it holds none in PEM or DER form".into(),
            },
            Ok(certificates) => return Ok(certificates),
            Err(error) => error.to_string(),
        };
        Err(CrawlError::usage(format!("cannot read certificates from {}: {error}", path.display())))
    };
    Ok(paths.iter().map(read).collect::<CrawlResult<Vec<_>>>()?.concat())
}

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
struct Verifier<T>(pub T, pub WebPkiSupportedAlgorithms);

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
struct SystemAndGiven {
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
            let is_unknown = error == CertificateError::UnknownIssuer.into();
            let missing = is_unknown.then(|| missing_issuer(certificate, intermediates)).flatten();
            return Err(missing.map_or(error, Error::General));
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

/// What to do, if the certificate's issuer is not among those that came with it. Browsers fetch
/// the issuer by themselves, so such a server's owner never sees the fault.
fn missing_issuer(certificate: &[u8], intermediates: &[CertificateDer]) -> Option<String> {
    let fields_of = |der: &[u8]| Some(Certificate::from_der(der).ok()?.tbs_certificate);
    let own = fields_of(certificate)?;
    let mut others = intermediates.iter().filter_map(|other| fields_of(other));
    if own.subject == own.issuer || others.any(|other| other.subject == own.issuer) {
        return None;
    }
    let access = own.get::<AuthorityInfoAccessSyntax>().ok().flatten();
    let address =
        access.into_iter().flat_map(|(_, all)| all.0).find_map(|one| match one.access_location {
            GeneralName::UniformResourceIdentifier(url)
                if one.access_method == ID_AD_CA_ISSUERS =>
            {
                Some(format!(", which is at {:.200},", url.as_str()))
            }
            _ => None,
        });
    Some(format!(
        "{NO_INTERMEDIATE}, and its issuer {:.200} is not a known authority; \
         get the issuer's certificate{} and pass it with --ca-cert",
        own.issuer.to_string(),
        address.unwrap_or_default()
    ))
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
