//! HTTPS and HTTP/2, with a certificate made for the test.

use std::convert::Infallible;
use std::sync::Arc;

use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedKey, DnType, IsCa, KeyPair};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::server::TlsStream;

use crate::support::*;

pub type Made = CertifiedKey<KeyPair>;

/// Serves each connection with `answer`, which is also told how many came before it. Gives a URL
/// and the certificate.
pub async fn listen<Answer: Future<Output: Send> + Send + 'static>(
    made: Made,
    protocols: &[&str],
    answer: impl Fn(TlsStream<TcpStream>, usize) -> Answer + Send + 'static,
) -> (String, NamedTempFile) {
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key.into())
        .unwrap();
    config.alpn_protocols = protocols.iter().map(|&protocol| protocol.into()).collect();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/item/1", listener.local_addr().unwrap());
    tokio::spawn(async move {
        for count in 0.. {
            let (stream, _) = listener.accept().await.unwrap();
            if let Ok(stream) = acceptor.accept(stream).await {
                tokio::spawn(answer(stream, count));
            }
        }
    });
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, made.cert.pem()).unwrap();
    (url, file)
}

pub fn certificate_for(name: &str) -> Made {
    rcgen::generate_simple_self_signed([name.into()]).unwrap()
}

pub async fn serve(name: &str, protocol: &'static str) -> (String, NamedTempFile) {
    listen(certificate_for(name), &[protocol], |stream, _| tell_version(stream)).await
}

pub fn is_http2(stream: &TlsStream<TcpStream>) -> bool {
    stream.get_ref().1.alpn_protocol() == Some(b"h2")
}

/// Answers with pages that have their HTTP version as their title.
pub async fn tell_version(stream: TlsStream<TcpStream>) {
    let service = hyper::service::service_fn(|request: hyper::Request<_>| async move {
        Ok::<_, Infallible>(hyper::Response::new(format!(
            "<h1>{:?}</h1><a href=2>next</a>",
            request.version()
        )))
    });
    let _ = if is_http2(&stream) {
        let server = http2::Builder::new(TokioExecutor::new());
        server.serve_connection(TokioIo::new(stream), service).await
    } else {
        http1::Builder::new().serve_connection(TokioIo::new(stream), service).await
    };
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

/// A server whose certificate is marked as an authority, as those of `openssl req -x509` are.
async fn authority(common_name: &str, names: &[&str], years: [i32; 2]) -> (String, NamedTempFile) {
    let mut params = CertificateParams::new(sorted(names)).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, common_name);
    [params.not_before, params.not_after] = years.map(|year| rcgen::date_time_ymd(year, 1, 1));
    let signing_key = KeyPair::generate().unwrap();
    let made = Made { cert: params.self_signed(&signing_key).unwrap(), signing_key };
    listen(made, &["h2"], |stream, _| tell_version(stream)).await
}

#[tokio::test]
async fn a_given_self_signed_authority_may_serve_under_its_own_name_and_dates() {
    let (here, now) = ("127.0.0.1", [2020, 2999]);
    for (url, file) in [authority("tea", &[here], now).await, authority(here, &[], now).await] {
        assert_eq!(walk(from(url).ca_cert(file.path())).await.0.len(), 2);
    }
    let stranger = (authority(here, &[here], now).await.0, authority(here, &[here], now).await.1);
    for (url, file) in [
        stranger,
        authority("other.example", &[], now).await,
        authority(here, &["other.example"], now).await,
        authority(here, &[here], [2020, 2021]).await,
        authority(here, &[here], [2998, 2999]).await,
    ] {
        let error = walk_error(from(url).ca_cert(file.path())).await.to_string();
        assert!(error.contains("bad certificate"), "{error}");
    }
}

#[tokio::test]
async fn a_close_without_notify_ends_only_a_body_that_has_no_length() {
    let closing = async |framing: &'static str| {
        let answer = move |mut stream: TlsStream<TcpStream>, _| async move {
            assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
            let padding = " ".repeat(200_000);
            let bytes = format!("HTTP/1.1 200 OK\r\n{framing}{padding}<h1>whole</h1>");
            stream.write_all(bytes.as_bytes()).await.unwrap();
            stream.flush().await.unwrap();
        };
        let (url, file) = listen(certificate_for("127.0.0.1"), &[], answer).await;
        try_collect(Walker(from(url).ca_cert(file.path()).obey_robots(false).retries(0))).await
    };
    assert_eq!(closing("\r\n").await.0[0].title, "whole");
    for framing in ["Content-Length: 999999\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\nfffff\r\n"]
    {
        let error = closing(framing).await.1.unwrap_err().to_string();
        assert!(error.contains("incomplete body"), "{error}");
    }
}
