//! Secrets stay with their site, and a site cannot send the crawler into its own network.

use typed_spider::prelude::*;

use crate::support::*;

/// `https://a.example`, its subdomain, its plain-http twin and a stranger, all on one server.
fn mirrored(settings: Settings, site: &Site) -> Settings {
    let origins = [
        "https://a.example",
        "https://sub.a.example",
        "http://a.example",
        "https://a.example:8443",
        "https://b.example",
    ];
    origins.iter().fold(settings, |settings, origin| settings.mirror(origin, &site.origin))
}

fn paths_with(site: &Site, header: &str) -> Vec<String> {
    sorted(
        site.log()
            .iter()
            .filter(|asked| asked.header(header).is_some() && asked.path != "/robots.txt")
            .map(|asked| &asked.path),
    )
}

#[tokio::test]
async fn basic_auth_goes_to_its_own_site_alone() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links([
            "https://sub.a.example/sub",
            "http://a.example/plain",
            "https://a.example:8443/port",
            "/hop",
        ]),
        "/hop" => redirect("https://b.example/stranger"),
        _ => html(""),
    });
    let settings = from("https://a.example/")
        .allowed_domains(["a.example", "b.example"])
        .basic_auth("a.example", "ann", "pw");
    walk(mirrored(settings, &site)).await;
    assert_eq!(
        (paths_with(&site, "authorization"), site.hits("/stranger")),
        (sorted(["/", "/hop", "/sub"]), 1)
    );
    assert_eq!(site.asked("/")[0].header("authorization"), Some("Basic YW5uOnB3"));
}

#[tokio::test]
async fn a_password_in_a_start_url_is_used_and_never_shown() {
    let site = Site::new(|asked| match (&*asked.path, asked.header("authorization")) {
        ("/", Some("Basic YW5uOnNAY3JldA==")) => links(["/item/1", "/gone"]),
        ("/item/1", Some(_)) => titled("in"),
        _ => status(401),
    });
    let (items, summary) =
        try_collect(Walker(from(site.url("/").replace("//", "//ann:s%40cret@")))).await;
    assert_eq!(items[0].url.as_str(), site.url("/item/1"));
    assert!(!format!("{:?}", summary.unwrap()).contains("cret"));
}

#[tokio::test]
async fn hand_set_headers_are_dropped_when_a_redirect_leaves_the_origin() {
    struct Keyed(Settings);
    impl Spider for Keyed {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        fn starts(&self) -> Starts<'_, Self> {
            Starts::new([Request::get("https://a.example/1")
                .header("x-key", "k")
                .header("cookie", "own=1")
                .offsite()])
        }
    }
    rules! { for Keyed; }
    let site = Site::new(|asked| match &*asked.path {
        "/1" => reply(302, &["Location: /2", "Set-Cookie: jar=1"], ""),
        "/2" => redirect("https://b.example/3"),
        "/3" => redirect("https://a.example/4"),
        _ => html(""),
    });
    let settings = Settings::new("keyed").delay(std::time::Duration::ZERO).header("x-site", "s");
    try_collect(Keyed(mirrored(settings, &site))).await.1.unwrap();
    assert_eq!(
        (paths_with(&site, "x-key"), paths_with(&site, "x-site")),
        (sorted(["/1", "/2"]), sorted(["/1", "/2", "/4"]))
    );
    let cookies =
        ["/2", "/3", "/4"].map(|path| site.asked(path)[0].header("cookie").map(String::from));
    assert_eq!(cookies, [Some("own=1; jar=1".into()), None, Some("jar=1".into())]);
}

#[tokio::test]
async fn no_cookie_is_kept_for_a_public_suffix_and_the_jar_is_bounded() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => {
            let head = b"HTTP/1.1 200 OK\r\nSet-Cookie: wide=1; Domain=co.uk\r\nSet-Cookie: own=\xe9; Domain=a.co.uk\r\n\
                Set-Cookie: gone=1\r\nSet-Cookie: gone=; Max-Age=0\r\n\r\n";
            raw([&head[..], b"<a href=//b.co.uk/b></a><a href=/a></a>"].concat()).then(Then::Close)
        }
        "/a" => {
            let cookies: Vec<_> = (0..300).map(|n| format!("Set-Cookie: c{n}=1")).collect();
            reply(200, &cookies.iter().map(|line| &**line).collect::<Vec<_>>(), "<a href=/full>")
        }
        _ => html(""),
    });
    let settings = from("https://a.co.uk/").allowed_domains(["a.co.uk", "b.co.uk"]);
    walk(settings.mirror("https://a.co.uk", &site.origin).mirror("https://b.co.uk", &site.origin))
        .await;
    assert_eq!(
        (site.asked("/b")[0].header("cookie"), &*site.asked("/a")[0].headers["cookie"]),
        (None, &b"own=\xe9"[..])
    );
    assert_eq!(site.asked("/full")[0].headers["cookie"].split(|&byte| byte == b';').count(), 180);
    let kept = String::from_utf8_lossy(&site.asked("/full")[0].headers["cookie"]).into_owned();
    assert!(kept.contains("c299=") && !kept.contains("c0="));
}

#[tokio::test]
async fn a_private_address_is_only_for_a_host_that_the_user_named() {
    struct Roamer(Settings);
    impl Spider for Roamer {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Roamer; allow("/item/") => item(Entry), start => home }
    impl Roamer {
        async fn home(&self, page: &Page) -> Vec<Request> {
            page.follow_all(css!("b::text")).into_iter().map(Request::offsite).collect()
        }
    }
    let (inner, local) =
        (Site::at("127.0.0.2", |_| titled("inner")), Site::new(|_| titled("local")));
    let (by_address, by_name) =
        (inner.url("/item/1"), local.url("/item/1").replace("127.0.0.1", "localhost"));
    let site = Site::new(move |asked| match &*asked.path {
        "/" => html(format!("<b>{by_address}</b><b>{by_name}</b><b>/hop</b>")),
        _ => redirect(&by_address),
    });
    let (items, summary) = try_collect(Roamer(from(site.url("/")))).await;
    assert_eq!((items.len(), inner.requests() + local.requests()), (0, 0));
    assert_eq!(causes(&summary.unwrap()), [("private address", 3)]);

    let (items, _) =
        try_collect(Roamer(from(site.url("/")).allowed_domains(["127.0.0.2", "localhost"]))).await;
    assert_eq!(sorted(items.iter().map(|item| &item.title)), ["inner", "local"]);
}

#[tokio::test]
async fn bad_settings_are_reported_together_before_any_request() {
    let site = Site::new(|_| html(""));
    let settings = from(site.url("/"))
        .allowed_domains(["https://a.example/x"])
        .concurrency(0)
        .proxies(["ann:secret@host"])
        .feed("out.txt");
    let error = walk_error(settings).await;
    assert!(error.is_usage() && site.requests() == 0);
    assert_eq!(
        error.to_string().lines().map(|line| line.split(':').next().unwrap()).collect::<Vec<_>>(),
        ["allowed_domains", "concurrency", "proxies", "feed"]
    );
    assert!(
        error.to_string().contains("write \"a.example\"") && !error.to_string().contains("secret")
    );
}

struct Started(Settings, &'static str);

impl Spider for Started {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new([Request::get(self.1)])
    }
}

rules! {
    for Started;
    allow("/item/") => item(Entry),
    allow() => follow,
}

#[tokio::test]
async fn no_link_draws_a_secret_to_plain_http_or_another_port() {
    let site = Site::new(|_| links(["http://a.example/plain", "https://a.example:8443/port"]));
    let settings = Settings::new("started").delay(std::time::Duration::ZERO).basic_auth(
        "a.example",
        "ann",
        "pw",
    );
    let settings = settings
        .start_urls(["http://blog.a.example/"])
        .header("x-key", "k")
        .header("accept-language", "de");
    try_collect(Started(mirrored(settings, &site), "https://a.example/")).await.1.unwrap();
    assert_eq!([paths_with(&site, "authorization"), paths_with(&site, "x-key")], [["/"], ["/"]]);
    assert_eq!(paths_with(&site, "accept-language"), ["/", "/plain", "/port"]);
}

#[tokio::test]
async fn a_password_in_a_request_stays_out_of_its_item() {
    struct Asker(Settings);
    impl Spider for Asker {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Asker; start => home, allow("/item/") => item(Entry) }
    impl Asker {
        async fn home(&self) -> Request {
            Request::get("https://ann:pw@a.example/item/1")
        }
    }
    let site = Site::new(|asked| titled(asked.header("authorization").unwrap_or("none")));
    let (items, _) = try_collect(Asker(mirrored(from("https://a.example/"), &site))).await;
    assert_eq!(
        (items[0].url.as_str(), &*items[0].title),
        ("https://a.example/item/1", "Basic YW5uOnB3")
    );

    let started = Started(mirrored(Settings::new("started"), &site), "https://ann:pw@a.example/");
    assert!(try_collect(started).await.1.unwrap_err().to_string().contains("basic_auth"));
}

#[tokio::test]
async fn each_start_url_keeps_its_own_password() {
    let sites = [(); 2].map(|()| Site::new(|asked| titled(asked.header("authorization").unwrap())));
    let url = |site: &Site, user| site.url("/item/1").replace("//", user);
    let settings = from(url(&sites[0], "//a:1@")).start_urls([url(&sites[1], "//b:2@")]);
    assert_eq!(walk(settings).await.0, ["Basic YTox", "Basic Yjoy"]);
}

#[tokio::test]
async fn links_that_resolve_to_gigabytes_fail_their_page() {
    let anchors: String = (0..100_000).map(|n| format!("<a href=?{n}></a>")).collect();
    let bomb = format!(
        "<base href=/{}><a href=//{}x></a>{anchors}",
        "b".repeat(16_000),
        "a.".repeat(200_000)
    );
    assert!(page(&bomb).links().len() < 5000);
    let site =
        Site::new(move |asked| if asked.path == "/" { links(["/bomb"]) } else { html(&bomb) });
    assert_eq!(causes(&walk(from(site.url("/"))).await.1), [("too many links", 1)]);
}
