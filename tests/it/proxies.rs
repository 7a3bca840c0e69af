//! Proxies. The ignored tests need tinyproxy and microsocks, which they start on loopback.

use std::process::Command;

use typed_spider::prelude::*;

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

/// Runs the `site` example with these proxy variables and no others.
fn run_with(variables: &[(&str, &str)], words: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let mut command = example("site", folder.path(), &format!("--delay 0 --retries 0 {words}"));
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    run(command.envs(variables.iter().copied()))
}

#[test]
fn a_password_is_taken_as_typed_in_the_flag_and_the_environment() {
    let proxy = Site::bare("127.0.0.1", |_| titled("ok"));
    let address = proxy.origin.replace("http://", "");
    for (start, header) in [
        ("http://ann:pa^ss", "Basic YW5uOnBhXnNz"),
        ("ann:p@/#?%:[s", "Basic YW5uOnBALyM/JTpbcw=="),
        ("HTTP://ann:s%40cret", "Basic YW5uOnNAY3JldA=="),
    ] {
        let url = format!("{start}@{address}");
        let before = proxy.requests();
        for name in ["HTTP_PROXY", "all_proxy"] {
            let variables = [(name, &*url), ("NO_PROXY", "b.example")];
            run_with(&variables, "http://a.example/item/1").expect(0, "1 item");
        }
        run_with(&[("HTTP_PROXY", "::")], &format!("http://a.example/item/1 --proxy {url}"))
            .expect(0, "1 item");
        assert_eq!(proxy.requests(), before + 6);
        for asked in &proxy.log()[before..] {
            // A proxy may pass a connection's second request on as it is, with the password.
            assert_eq!((asked.header("proxy-authorization"), asked.reuse), (Some(header), 0));
        }
    }
}

#[test]
fn a_proxy_variable_that_cannot_be_read_is_a_usage_error() {
    let site = Site::new(|_| titled("direct"));
    for value in ["http://ann:secret@", "ftp://ann:secret@127.0.0.1:1", "127.0.0.1:1:ann:secret"] {
        let ran = run_with(&[("https_proxy", value)], &site.url("/item/1"));
        assert!(!ran.expect(2, "https_proxy: write a proxy as").err.contains("secret"));
    }
    assert_eq!(site.requests(), 0);
}

#[test]
fn a_proxy_from_the_environment_is_rested_and_skipped_for_loopback() {
    let proxy = Site::bare("127.0.0.1", |_| status(407));
    let url = proxy.origin.replace("//127.0.0.1", "//secret:secret@localhost");
    let ran = run_with(&[("HTTP_PROXY", &url)], "http://a.example/item/1");
    assert!(!ran.expect(1, "resting the proxy").err.contains("secret"));
    let before = proxy.requests();
    let site = Site::new(|_| titled("direct"));
    run_with(&[("HTTP_PROXY", &url)], &site.url("/item/1")).expect(0, "1 item");
    assert!(before > 0 && proxy.requests() == before);
}

#[tokio::test]
async fn a_private_proxy_does_not_open_its_host_to_links() {
    struct Roamer(Settings);
    impl Spider for Roamer {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Roamer; start => home, allow("/item/") => item(Entry) }
    impl Roamer {
        async fn home(&self, page: &Page) -> Option<Request> {
            page.follow(css!("a")).map(Request::offsite)
        }
    }
    let inner = Site::new(|_| titled("inner"));
    let link = inner.url("/item/1");
    let proxy = Site::bare("127.0.0.1", move |_| links([&link]));
    let (_, summary) =
        try_collect(Roamer(from("http://a.example/").proxies([&proxy.origin]))).await;
    assert_eq!(causes(&summary.unwrap()), [("private address", 1)]);
}

#[tokio::test]
async fn a_proxy_password_set_as_a_header_does_not_reach_the_site() {
    let site = Site::new(|asked| titled(asked.header("proxy-authorization").unwrap_or("none")));
    let settings = from(site.url("/item/1")).header("proxy-authorization", "Basic YTox");
    assert_eq!(walk(settings).await.0, ["none"]);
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
