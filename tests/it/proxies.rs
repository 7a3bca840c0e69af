//! Proxies. The ignored tests need tinyproxy and microsocks, which they start on loopback.

use std::process::Command;

use crate::support::*;

#[tokio::test]
async fn a_dead_proxy_is_rested_and_costs_no_page() {
    let proxy =
        Site::bare("127.0.0.1", |asked| match asked.path.strip_prefix("http://a.example") {
            Some("/") => links((0..20).map(|n| format!("/item/{n}"))),
            _ => titled("ok"),
        });
    let (refusing, closing) = (
        Site::bare("127.0.0.1", |_| status(407)),
        Site::bare("127.0.0.1", |_| raw("").then(Then::Close)),
    );
    let settings = from("http://a.example/").concurrency(1).proxies([
        &refusing.origin,
        &closing.origin,
        &proxy.origin,
    ]);
    assert_eq!(walk(settings).await.0, ["ok"; 20]);
    assert_eq!((refusing.requests(), closing.requests()), (1, 3));
}

fn start_proxy(command: impl FnOnce(u16) -> Command) -> (Server, String) {
    let port = free_port();
    let server = Server::start(&mut command(port), port);
    (server, format!("127.0.0.1:{port}"))
}

async fn check_proxy(scheme: &str, address: &str) {
    let site = Site::tree(10, 0);
    let (secure, certificate) = crate::tls::serve("127.0.0.1", "h2").await;
    let settings = |password| {
        let settings = from(site.url("/item/1")).start_urls([&secure]).ca_cert(certificate.path());
        settings.proxies([format!("{scheme}://ann:{password}@{address}")])
    };
    let error = walk_error(settings("wrong")).await.to_string();
    assert!(site.requests() == 0 && !error.contains("wrong"), "{error}");
    let (titles, summary) = walk(settings("secret")).await;
    assert_eq!(titles.len(), 12, "{summary}");
    assert!(site.log().iter().all(|asked| asked.header("proxy-authorization").is_none()));
}

#[tokio::test]
#[ignore = "needs tinyproxy"]
async fn an_http_proxy_with_credentials() {
    let config = tempfile::NamedTempFile::new().unwrap();
    let (_server, address) = start_proxy(|port| {
        std::fs::write(
            &config,
            format!("Port {port}\nListen 127.0.0.1\nMaxClients 50\nBasicAuth ann secret\n"),
        )
        .unwrap();
        let mut command = Command::new("tinyproxy");
        command.args(["-d", "-c"]).arg(config.path());
        command
    });
    check_proxy("http", &address).await;
}

#[tokio::test]
#[ignore = "needs microsocks"]
async fn a_socks_proxy_with_credentials() {
    let (_server, address) = start_proxy(|port| {
        let mut command = Command::new("microsocks");
        command.args(["-i", "127.0.0.1", "-u", "ann", "-P", "secret", "-p", &port.to_string()]);
        command
    });
    check_proxy("socks5", &address).await;
    check_proxy("socks5h", &address).await;
}
