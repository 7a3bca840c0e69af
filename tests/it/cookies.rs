//! Cookies are kept and sent as a browser would, and outlast a run.

use std::time::Duration;

use proptest::prelude::*;
use typed_spider::prelude::*;

use crate::support::*;

const HOME: &str = "https://a.example/item/1";

/// Goes by redirects through `steps`, each a URL and the lines that it sets. Gives the last Cookie header.
async fn after(settings: impl FnOnce(Settings) -> Settings, steps: &[(&str, &[&str])]) -> String {
    let urls: Vec<_> = steps.iter().enumerate().map(|(n, (url, _))| format!("{url}?{n}")).collect();
    let heads: Vec<Vec<_>> = (steps.iter().zip(&urls[1..]))
        .map(|((_, lines), next)| {
            let cookies = lines.iter().map(|line| format!("Set-Cookie: {line}"));
            cookies.chain([format!("Location: {next}")]).collect()
        })
        .collect();
    let site = Site::new(move |asked| {
        let step: usize = asked.path.rsplit('?').next().unwrap().parse().unwrap();
        heads.get(step).map_or(titled("end"), |head| reply(302, &[&head.join("\r\n")], ""))
    });
    let origins = ["https://a.example", "http://a.example", "https://sub.a.example"];
    let start = origins.iter().fold(from(&urls[0]), |all, one| all.mirror(one, &site.origin));
    walk(settings(start.allowed_domains(["a.example"]))).await;
    let last = site.log().pop().unwrap();
    assert!(last.path.ends_with(&format!("?{}", steps.len() - 1)), "{last:?}");
    String::from_utf8_lossy(last.headers.get("cookie").map_or(&[], |bytes| &**bytes)).into()
}

async fn sent_back(lines: &[&str]) -> String {
    after(|settings| settings, &[(HOME, lines), (HOME, &[])]).await
}

#[tokio::test]
async fn a_deletion_counts_however_its_date_is_written() {
    for attributes in [
        "Expires=Thu, 01 Jan 1970 00:00:00 UTC",
        "expires=Thu, 01 Jan 1970 00:00:00 -0000",
        "Expires=Thursday, 01-Jan-70 00:00:01 GMT",
        "Expires=Mon, 1 January 2001 0:0:0 +0100",
        "Expires=Thu Jan  1 00:00:00 1970",
        "Expires=\"Sat, 01-Jan-00 00:00:00 GMT\"",
        "Expires=Mon, 01 Jan 0001 00:00:00 GMT",
        "Max-Age=-99999999999999999999999",
        "Max-Age=0; Expires=Fri, 31 Dec 9999 23:59:59 GMT",
        "Max-Age=soon; Expires=01 Jan 1970 00:00:00",
    ] {
        assert_eq!(sent_back(&["a=1", &format!("a=2; {attributes}")]).await, "", "{attributes}");
    }
    for attributes in [
        "Expires=Fri, 31 Dec 9999 23:59:59 GMT",
        "Expires=31 Feb 1970 00:00:00",
        "Expires=0",
        "Max-Age=99999999999999999999999; Expires=01 Jan 1970 00:00:00",
        "Expires=01 Jan 2001 01:00:00\r\nDate: Mon, 01 Jan 2001 00:00:00 GMT",
    ] {
        assert_eq!(sent_back(&[&format!("a=2; {attributes}")]).await, "a=2", "{attributes}");
    }
}

#[tokio::test]
async fn cookies_come_back_as_they_were_set_and_in_a_browsers_order() {
    let cases: [(&[&str], &str); 9] = [
        (&["z=1; Path=/", "a=2; Path=/", "m=3", "z=4; Path=/"], "m=3; z=4; a=2"),
        (&["z=1", "a=2", "z=; Max-Age=0", "z=3"], "a=2; z=3"),
        (&["first", "a=", "=second", "="], "second; a="),
        (&["a=voilà", "b= \"x y\"=%41 ; Path=/item", "à=Å"], "a=voilà; b=\"x y\"=%41; à=Å"),
        (&["a=host", "a=wide; Domain=.A.example"], "a=host; a=wide"),
        (&["a=host", "a=; Domain=a.example; Max-Age=0"], "a=host"),
        (
            &["a=1; Path=/it", "b=2; Path=/item/", "c=3; Path=item", "d=4; Domain=example"],
            "b=2; c=3",
        ),
        (&["__Host-a=1; Secure", "__secure-b=2", "__Host-c=3; Secure; Path=/"], "__Host-c=3"),
        (&["a=1; SameSite=None", "b=2; SameSite=None; Secure", "__Host-c"], "b=2"),
    ];
    for (lines, expected) in cases {
        assert_eq!(sent_back(lines).await, expected, "{lines:?}");
    }
    let long = format!("a={}", "x".repeat(4095));
    assert_eq!(sent_back(&[&format!("{long}; Path=/"), &format!("b{long}")]).await, long);
}

#[tokio::test]
async fn a_cookie_keeps_to_its_host_and_scheme() {
    let both: &[&str] = &["a=host", "a=wide; Domain=a.example"];
    let to_subdomain = [(HOME, both), ("https://sub.a.example/item/1", &[])];
    assert_eq!(after(|settings| settings, &to_subdomain).await, "a=wide");
    let over_http: [(_, &[_]); 3] = [
        (HOME, &["a=safe; Secure"]),
        ("http://a.example/item/1", &["a=forged", "b=1; Secure", "c=1"]),
        (HOME, &[]),
    ];
    assert_eq!(after(|settings| settings, &over_http).await, "a=safe; c=1");
}

#[tokio::test]
async fn a_site_may_renew_or_delete_a_cookie_of_the_settings() {
    let given = |settings: Settings| settings.header("Cookie", "sid=old; gone=1; kept=2");
    let steps: [(_, &[_]); 3] =
        [(HOME, &["own=3", "sid=new", "gone=; Max-Age=0"]), (HOME, &["sid=newer"]), (HOME, &[])];
    assert_eq!(after(given, &steps).await, "sid=newer; kept=2; own=3");
}

#[tokio::test]
async fn a_requests_own_cookie_stands_until_the_site_answers_it() {
    struct Shopper(Settings, String);
    impl Spider for Shopper {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        fn starts(&self) -> Starts<'_, Self> {
            Starts::new(["eur", "usd", "eur"].into_iter().enumerate().map(|(n, money)| {
                let request = Request::get(format!("{}/pick?{n}", self.1));
                request.header("cookie", format!("money={money}")).priority(-(n as i32))
            }))
        }
    }
    rules! { for Shopper; }
    let site = Site::new(|asked| match asked.path.strip_prefix("/pick") {
        Some(query) => {
            let money = asked.header("cookie").unwrap()["money=".len()..].to_uppercase();
            reply(302, &[&format!("Location: /{query}\r\nSet-Cookie: money={money}")], "")
        }
        None => html(""),
    });
    let settings = Settings::new("shopper").delay(Duration::ZERO).concurrency(1);
    try_collect(Shopper(settings, site.origin.clone())).await.1.unwrap();
    let sent = |path: String| site.asked(&path)[0].header("cookie").unwrap().to_owned();
    assert_eq!(sent("/pick?0".into()), "money=eur");
    assert_eq!(sent("/pick?1".into()), "money=usd");
    // Another request may come between two hops, but none gets another's money, or two kinds.
    for (n, money) in ["money=eur", "money=usd", "money=eur"].into_iter().enumerate() {
        assert_eq!(sent(format!("/?{n}")).to_lowercase(), money);
    }
    assert!((0..3).any(|n| sent(format!("/?{n}")).ends_with(char::is_uppercase)));
}

/// A chain of pages, each with its Cookie header as its title. Page n sets `lines[n - 1]`.
fn chain(lines: &'static [&'static str]) -> Site {
    Site::new(|asked| {
        let number: usize = asked.path["/item/".len()..].parse().unwrap();
        let cookies = asked.header("cookie").unwrap_or_default();
        let body = format!("<h1>[{cookies}]</h1><a href={}>next</a>", number + 1);
        reply(200, lines.get(number - 1..number).unwrap_or_default(), body)
    })
}

fn one_page(site: &Site, job: &str) -> Settings {
    from("https://a.example/item/1").mirror("https://a.example", &site.origin).job(job).max_pages(1)
}

#[tokio::test]
async fn order_and_renewals_outlast_a_run_but_not_a_fresh_header() {
    let site = chain(&[
        "Set-Cookie: z=à\r\nSet-Cookie: sid=new\r\nSet-Cookie: bare\r\nSet-Cookie: gone=; Max-Age=0",
        "Set-Cookie: a=2\r\nSet-Cookie: z=3; Domain=a.example",
    ]);
    let folder = tempfile::tempdir().unwrap();
    let run = async |cookie| {
        walk(one_page(&site, folder.path().to_str().unwrap()).header("cookie", cookie)).await.0
    };
    assert_eq!(run("sid=old; gone=1").await, ["[sid=old; gone=1]"]);
    assert_eq!(run("sid=old; gone=1").await, ["[sid=new; z=à; bare]"]);
    assert_eq!(run("sid=old; gone=1").await, ["[sid=new; z=à; bare; a=2; z=3]"]);
    assert_eq!(run("sid=fresh; gone=2").await, ["[sid=fresh; gone=2; z=à; bare; a=2; z=3]"]);
}

/// Adds notes as version 0.1 wrote them, with the library that it used, and resumes the job twice.
async fn resume_with_old_notes(job: &str, put_note: impl Fn(&str, &str)) {
    let site = chain(&["X-None: 1", "Set-Cookie: wide=; Domain=a.example; Path=/; Max-Age=0"]);
    walk(one_page(&site, job)).await;
    for line in [
        "wide=1; Domain=.a.example; Path=/; Max-Age=9999",
        "host=Ã©=; Path=/; HttpOnly; Secure; SameSite=Strict",
        "ever=3; Expires=Fri, 31 Dec 9999 23:59:59 GMT",
        "past=4; Expires=Mon, 01 Jan 2001 00:00:00 GMT",
        "other=5; Path=/other",
    ] {
        let cookie = cookie_store::Cookie::parse(line, &HOME.parse().unwrap()).unwrap();
        let key = [&String::from(&cookie.domain), &*cookie.path, cookie.name()].join("\n");
        put_note(&key, &serde_json::to_string(&cookie).unwrap());
    }
    assert_eq!(walk(one_page(&site, job)).await.0, ["[ever=3; host=é=; wide=1]"]);
    assert_eq!(walk(one_page(&site, job)).await.0, ["[ever=3; host=é=]"]);
}

#[tokio::test]
async fn the_cookies_of_a_released_job_are_restored() {
    let folder = tempfile::tempdir().unwrap();
    let put_note = |key: &str, note: &str| {
        let job = rusqlite::Connection::open(folder.path().join("job.db")).unwrap();
        job.execute("INSERT INTO notes VALUES ('cookie', ?, ?)", [key, note]).unwrap();
    };
    resume_with_old_notes(folder.path().to_str().unwrap(), put_note).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
#[cfg(all(unix, feature = "redis"))]
async fn the_cookies_of_a_released_redis_job_are_restored() {
    let redis = Redis::start("");
    let url = redis.url();
    let script = "redis.call('HSET', 'typed-spider:notes', ARGV[1], cmsgpack.pack({ 'old', '=' .. ARGV[2] }))
        redis.call('ZADD', 'typed-spider:changes', redis.call('HINCRBY', 'typed-spider:job', 'clock', 1), ARGV[1])";
    let put_note = |key: &str, note: &str| {
        let mut client = std::process::Command::new("redis-cli");
        client.args(["-e", "-u", &url.replace("//:", "//default:"), "EVAL", script, "0"]);
        run(client.args([&format!("cookie:{key}"), note])).expect(0, "");
    };
    resume_with_old_notes(&url, put_note).await;
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_jar_is_a_list_by_age(changes in prop::collection::vec(("[a-d]", "[x-zàÅ]{0,2}", any::<bool>(), 0..4), 1..24)) {
        let mut model: Vec<(_, String)> = Vec::new();
        let mut lines = Vec::new();
        for (name, value, is_wide, age) in changes {
            let pair = format!("{name}={value}");
            let domain = if is_wide { "; Domain=a.example" } else { "" };
            lines.push(format!("{pair}{domain}; Max-Age={}", age * 1000));
            let key = (name, is_wide);
            match model.iter_mut().find(|(own, _)| *own == key) {
                _ if age == 0 => model.retain(|(own, _)| *own != key),
                Some((_, old)) => *old = pair,
                None => model.push((key, pair)),
            }
        }
        let lines: Vec<_> = lines.iter().map(String::as_str).collect();
        let sent = tokio::runtime::Runtime::new().unwrap().block_on(sent_back(&lines));
        prop_assert_eq!(sent, model.into_iter().map(|(_, pair)| pair).collect::<Vec<_>>().join("; "));
    }
}
