//! Pages drawn by a real Chromium.

use std::time::Duration;

use typed_spider::prelude::*;

use crate::support::*;

struct Drawn(Settings);

impl Spider for Drawn {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Drawn;
    start => by_hand,
    allow("/until/").render(css("h1")) => item(Entry),
    allow("/settled/").render() => item(Entry),
    allow("/plain/") => item(Entry),
}

impl Drawn {
    async fn by_hand(&self, page: &Page) -> Option<Request> {
        Some(page.follow(css!("link[rel=drawn]"))?.render_until(xpath!("//h1")))
    }
}

fn script(code: &str) -> Reply {
    html(format!(
        "<body><script>const show = text => document.body.innerHTML = `<h1>${{text}}</h1>`; {code}</script>"
    ))
}

async fn draw(settings: Settings) -> (Vec<String>, typed_spider::Summary) {
    let (items, summary) = try_collect(Drawn(settings)).await;
    (sorted(items.into_iter().map(|item| item.title)), summary.unwrap())
}

#[test]
#[ignore = "needs Chromium"]
fn the_example_reads_a_drawn_listing() {
    let teas = run(&mut example("render", &std::env::temp_dir(), "")).expect(0, "0 failed").out;
    assert_eq!(column(&teas, "name"), ["Blend 1", "Blend 2", "Blend 3"]);
}

#[test]
fn a_missing_browser_is_found_before_any_request() {
    run(&mut example("render", &std::env::temp_dir(), "--browser nowhere"))
        .expect(1, "cannot start a browser");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn scripts_share_the_crawls_cookies_mirror_and_pace() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => reply(
            200,
            &["Set-Cookie: seen=1", "Set-Cookie: hidden=2; HttpOnly"],
            "<link rel=drawn href=/plain/1><a href=/settled/1></a><a href=/until/1></a><a href=/until/2></a>",
        ),
        "/plain/1" => script("alert('hi'); setTimeout(() => show('by hand 茶'), 700)"),
        "/settled/1" => script(
            "const saw = document.cookie; document.cookie = 'own=3'; fetch('/settled/old', {method: 'POST', body: 'q'}).then(r => r.text()).then(text => show(saw + '|' + text))",
        ),
        "/settled/old" => reply(307, &["Location: /settled/data"], ""),
        "/settled/data" => html(format!(
            "{}|{}",
            asked.header("cookie").unwrap(),
            String::from_utf8_lossy(&asked.body)
        )),
        "/until/1" => script("location = '/moved'"),
        "/moved" => html("<body><img src=/a.png><script src=/app.js></script>"),
        "/app.js" => reply(
            200,
            &["Content-Type: text/javascript"],
            "document.body.innerHTML = `<h1>${location}</h1>`",
        ),
        _ => html("<p>never</p>"),
    });
    let delay = Duration::from_millis(100);
    let settings = from("https://a.example/").mirror("https://a.example", &site.origin);
    let (titles, summary) = draw(settings.delay(delay).timeout(Duration::from_secs(10))).await;
    assert_eq!(
        titles,
        ["by hand 茶", "https://a.example/moved", "seen=1|own=3; seen=1; hidden=2|q"],
        "{summary}"
    );
    assert!(summary.to_string().contains("`h1` had no match within --timeout"), "{summary}");
    let log = site.log();
    assert!(log[log.len() - 1].at - log[0].at >= delay * (log.len() as u32 - 2));
    assert_eq!((site.hits("/a.png"), site.hits("/settled/1")), (0, 1));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_reaches_no_private_address_and_no_bad_certificate() {
    let private = Site::at("127.0.0.2", |_| reply(200, &["Access-Control-Allow-Origin: *"], ""));
    let (untrusted, _certificate) = crate::tls::serve("127.0.0.1", "h2").await;
    let target = private.origin.clone();
    let site = Site::new(move |asked| {
        match &*asked.path {
        "/" => links(["/settled/1", "/settled/2"]),
        "/settled/1" => script(&format!(
            "show('guarded'); const url = '{target}/'; fetch(url); new Image().src = url; navigator.sendBeacon(url);
             new WebSocket(url.replace('http', 'ws')); new Worker(URL.createObjectURL(new Blob([`fetch('${{url}}')`])));
             document.body.append(Object.assign(document.createElement('iframe'), {{src: url}}))"
        )),
        _ => script(&format!("show('partly'); fetch('{untrusted}')")),
    }
    });
    let (titles, summary) = draw(from(site.url("/"))).await;
    assert_eq!((titles, private.requests()), (vec!["guarded".into()], 0), "{summary}");
    assert!(summary.to_string().contains("certificate"), "{summary}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
#[cfg(unix)]
async fn a_browser_that_crashes_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (program, pid) = (folder.path().join("browser"), folder.path().join("pid"));
    std::fs::write(
        &program,
        format!("#!/bin/sh\necho $$ > {}\nexec chromium \"$@\"", pid.display()),
    )
    .unwrap();
    std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .unwrap();
    let site = Site::new(move |asked| match (&*asked.path, asked.attempt) {
        ("/", _) => links(["/until/1"]),
        ("/until/1", _) => script("fetch('/data').then(r => r.text()).then(show)"),
        (_, 0) => {
            let kill = format!("kill -KILL {}", std::fs::read_to_string(&pid).unwrap());
            run(std::process::Command::new("sh").args(["-c", &kill])).expect(0, "");
            html("first")
        }
        _ => html("second"),
    });
    assert_eq!(draw(from(site.url("/")).browser(program)).await.0, ["second"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_script_that_moves_is_a_redirect_and_a_page_that_lacks_its_data_fails() {
    let site = Site::bare("127.0.0.1", |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: *\nDisallow: /api"),
        "/" => {
            links(["/until/1", "/until/2", "/settled/shell", "/settled/stays", "/settled/polls"])
        }
        "/until/1" | "/until/2" => script("location = '/login'"),
        "/login" => titled("login"),
        "/settled/shell" => script("show('empty'); fetch('/api').then(show)"),
        "/settled/stays" => script("onload = () => { show('stayed'); location = '/go' }"),
        "/go" => redirect("/api"),
        "/settled/polls" => {
            script("show('polls'); (async () => { for (;;) await fetch('/poll') })()")
        }
        _ => html("").after(1000),
    });
    let (titles, summary) = draw(from(site.url("/")).timeout(Duration::from_secs(15))).await;
    assert_eq!(
        (titles, causes(&summary)),
        (sorted(["login", "polls", "stayed"]), vec![("rendering", 1)]),
        "{summary}"
    );
}

#[test]
#[ignore = "needs Chromium"]
#[cfg(target_os = "linux")]
fn a_killed_spider_leaves_no_browser_and_no_profile() {
    let site = Site::new(|_| script("fetch('/busy'); setTimeout(() => { for (;;); }, 100)"));
    let folder = tempfile::tempdir().unwrap();
    let abandoned = folder.path().join("typed-spider-profile-old");
    std::fs::create_dir(&abandoned).unwrap();
    std::fs::File::open(&abandoned).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    // Each of the browser's processes has its profile among its arguments.
    let processes = || {
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        let lines =
            all.filter_map(|entry| std::fs::read_to_string(entry.path().join("cmdline")).ok());
        lines.filter(|line| line.contains(folder.path().to_str().unwrap())).count()
    };
    let words = format!("--mirror https://tea.example={}", site.origin);
    let mut spider = start(example("render", folder.path(), &words).env("TMPDIR", folder.path()));
    wait_until(|| site.hits("/busy") > 0);
    assert!(processes() > 1 && !abandoned.exists());
    spider.kill().unwrap();
    spider.wait().unwrap();
    wait_until(|| processes() == 0 && folder.path().read_dir().unwrap().count() == 0);
}
