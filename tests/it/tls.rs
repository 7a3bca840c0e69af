//! HTTPS and HTTP/2, with a certificate made for the test.

use std::convert::Infallible;
use std::sync::Arc;

use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::support::*;

/// A server whose pages have their HTTP version as their title. Gives a URL and the certificate.
pub async fn serve(name: &str, protocol: &'static str) -> (String, tempfile::NamedTempFile) {
    let made = rcgen::generate_simple_self_signed([name.into()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key.into())
        .unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let (acceptor, listener) = (
        TlsAcceptor::from(Arc::new(config)),
        tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let url = format!("https://{}/item/1", listener.local_addr().unwrap());
    let service = hyper::service::service_fn(async |request: hyper::Request<_>| {
        Ok::<_, Infallible>(hyper::Response::new(format!(
            "<h1>{:?}</h1><a href=2>next</a>",
            request.version()
        )))
    });
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(stream) = acceptor.accept(stream).await.map(TokioIo::new) else { continue };
            match protocol {
                "h2" => tokio::spawn(
                    hyper::server::conn::http2::Builder::new(TokioExecutor::new())
                        .serve_connection(stream, service),
                ),
                _ => tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(stream, service),
                ),
            };
        }
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, made.cert.pem()).unwrap();
    (url, file)
}

#[tokio::test]
async fn both_versions_of_http_work_over_tls() {
    for (protocol, version) in [("h2", "HTTP/2.0"), ("http/1.1", "HTTP/1.1")] {
        let (url, certificate) = serve("127.0.0.1", protocol).await;
        assert_eq!(walk(from(url).ca_cert(certificate.path())).await.0, [version; 2]);
    }
}

#[tokio::test]
async fn an_unknown_or_misnamed_certificate_is_refused() {
    let (unknown, _) = serve("127.0.0.1", "h2").await;
    let (misnamed, certificate) = serve("other.example", "h2").await;
    for settings in [from(unknown), from(misnamed).ca_cert(certificate.path())] {
        let error = walk_error(settings).await.to_string();
        assert!(error.contains("bad certificate") && error.contains("--ca-cert"), "{error}");
    }
}
