//! What goes wrong only over HTTP/2.

use std::convert::Infallible;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;
use crate::tls::{certificate_for, is_http2, listen, tell_version};

#[tokio::test(flavor = "multi_thread")]
async fn pages_that_wait_for_memory_do_not_stall_the_others() {
    let service = hyper::service::service_fn(async |_| {
        let page = format!("<h1>large</h1><!--{}-->", "x".repeat(8 << 20));
        Ok::<_, Infallible>(hyper::Response::new(page))
    });
    let (url, file) = listen(certificate_for("127.0.0.1"), &["h2"], move |stream, _| {
        http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service)
    })
    .await;
    // robots.txt opens the one connection that they all share.
    let settings = from(&url).start_urls((1..16).map(|n| format!("{url}{n}")));
    let (titles, summary) = walk(settings.concurrency(16).ca_cert(file.path())).await;
    assert_eq!((titles.len(), summary.retries), (16, 0));
}

#[tokio::test]
async fn a_connection_that_goes_silent_is_not_used_again() {
    let (url, file) = listen(certificate_for("127.0.0.1"), &["h2"], async |stream, count| {
        if count == 0 {
            std::future::pending::<()>().await;
        }
        tell_version(stream).await;
    })
    .await;
    let settings = from(url).ca_cert(file.path()).obey_robots(false);
    let (titles, summary) = walk(settings.timeout(Duration::from_secs(5))).await;
    assert_eq!((titles.len(), summary.retries), (2, 1));
}

#[tokio::test]
async fn a_server_that_requires_http1_gets_it() {
    const HEADERS: u8 = 1;
    const SETTINGS: &[u8] = &[0, 0, 0, 4, 0, 0, 0, 0, 0];
    // Each has the code of HTTP_1_1_REQUIRED, which is 13.
    const RST_STREAM: &[u8] = &[0, 0, 4, 3, 0, 0, 0, 0, 1, 0, 0, 0, 13];
    const GOAWAY: &[u8] = &[0, 0, 8, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 13];
    for refusal in [RST_STREAM, GOAWAY] {
        let answer = move |mut stream, _| async move {
            if !is_http2(&stream) {
                return tell_version(stream).await;
            }
            stream.read_exact(&mut [0; 24]).await.unwrap();
            let mut head = [0; 9];
            while stream.read_exact(&mut head).await.is_ok() {
                let len = u16::from_be_bytes([head[1], head[2]]);
                stream.read_exact(&mut vec![0; len.into()]).await.unwrap();
                if head[3] == HEADERS {
                    stream.write_all(&[SETTINGS, refusal].concat()).await.unwrap();
                }
            }
        };
        let (url, file) = listen(certificate_for("127.0.0.1"), &["h2", "http/1.1"], answer).await;
        assert_eq!(walk(from(url).ca_cert(file.path()).retries(0)).await.0, ["HTTP/1.1"; 2]);
    }
}

#[tokio::test]
async fn a_pooled_connection_that_goes_silent_is_dropped() {
    let (url, file) = listen(certificate_for("127.0.0.1"), &["h2"], async |stream, count| {
        if count > 0 {
            return tell_version(stream).await;
        }
        // It answers for robots.txt, and is no longer served once it is asked for more.
        let silence = std::sync::Arc::new(tokio::sync::Notify::new());
        let begin = silence.clone();
        let service = hyper::service::service_fn(move |request: hyper::Request<_>| {
            let begin = begin.clone();
            async move {
                if request.uri().path() != "/robots.txt" {
                    begin.notify_one();
                    std::future::pending::<()>().await;
                }
                Ok::<_, Infallible>(hyper::Response::new(String::new()))
            }
        });
        let server = http2::Builder::new(TokioExecutor::new());
        let mut connection = server.serve_connection(TokioIo::new(stream), service);
        tokio::select! {
            _ = &mut connection => {}
            () = silence.notified() => std::future::pending().await,
        }
    })
    .await;
    let settings = from(url).ca_cert(file.path()).retries(1).timeout(Duration::from_secs(5));
    let (titles, summary) = walk(settings).await;
    assert_eq!((titles.len(), summary.retries), (2, 1));
}
