//! A spider as a program: its flags, config file, list of URLs, signals and exit statuses.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::ExitCode;

use crate::support::*;

#[test]
fn bad_usage_exits_2_before_any_request() {
    let (site, folder) = (Site::tree(1, 0), tempfile::tempdir().unwrap());
    for (words, message) in [
        ("--dealy 1", "--delay"),
        ("--delay soon", "250ms"),
        ("--delay -1", "250ms"),
        ("--timeout 0", "more than zero"),
        ("--concurrency 0", "from 1 to"),
        ("example.com", "start it with https://"),
        ("http://ann:secret@[", "is not a URL"),
        ("--mirror http://a.example", "two origins"),
        ("--mirror http://a.example/x=http://b.example", "write http://a.example"),
        ("--proxy ftp://ann:secret@host", "socks5"),
        ("--header secret", "Name: value"),
        ("-o items.txt", ".jsonl"),
        ("-o a.jsonl -o a.jsonl", "twice"),
        ("--retry-failed", "--job"),
        ("--urls missing.txt", "cannot read"),
        ("--ca-cert missing.pem", "cannot read"),
    ] {
        let ran = run(&mut example("site", folder.path(), &format!("{} {words}", site.url("/"))))
            .expect(2, message);
        assert!(!ran.err.contains("secret"), "{}", ran.err);
    }
    run(&mut example("site", folder.path(), "")).expect(2, "nowhere to start");
    assert_eq!((site.requests(), folder.path().read_dir().unwrap().count()), (0, 0));
}

#[test]
fn the_status_says_whether_the_job_was_done() {
    let site = Site::new(|asked| match &*asked.path {
        "/partly" => links(["/item/1", "/gone"]),
        "/wrong" => links(["/item/2"]),
        "/item/1" => titled("ok"),
        "/item/2" => html("<h2>renamed</h2>"),
        _ => status(404),
    });
    let crawl = |path, more| {
        run(&mut example(
            "site",
            &std::env::temp_dir(),
            &format!("{} --delay 0 {more}", site.url(path)),
        ))
    };
    crawl("/partly", "").expect(0, "1 item, 1 failed");
    crawl("/partly", "--strict").expect(1, "--strict");
    crawl("/gone", "").expect(1, "no start page could be fetched");
    crawl("/wrong", "").expect(3, "title: nothing matches");
}

#[test]
fn only_capital_o_replaces_a_feed() {
    let (site, folder) = (Site::tree(1, 0), tempfile::tempdir().unwrap());
    let (url, feed) = (site.url("/item/1"), folder.path().join("a.jsonl"));
    for words in [
        format!("{url} -O a.jsonl"),
        format!("{url} -o a.jsonl -O"),
        format!("-o a.jsonl -O {url}"),
    ] {
        fs::write(&feed, "a much longer line than the one that replaces it ".repeat(9)).unwrap();
        run(&mut example("site", folder.path(), &format!("--delay 0 {words}"))).expect(0, "");
        assert_eq!(column(&fs::read_to_string(&feed).unwrap(), "title"), ["1"]);
    }
}

#[test]
fn flags_override_the_config_file_which_overrides_the_spider() {
    let (site, folder) = (Site::tree(9, 0), tempfile::tempdir().unwrap());
    let config = format!(
        "\u{feff}# as saved on Windows\r\nstart_urls = ['{}']\r\ndelay = 0\r\nmax-items = 5\r\noutput = 'a.jsonl'\r\n\
         headers = ['X-From: file']\r\nobey_robots = false\r\nappend = true\r\n",
        site.url("/item/1")
    );
    fs::write(folder.path().join("c.toml"), config).unwrap();
    run(&mut example("site", folder.path(), "--config c.toml")).expect(0, "5 items");
    run(&mut example("site", folder.path(), "--config c.toml --max-items 2")).expect(0, "2 items");
    assert_eq!(fs::read_to_string(folder.path().join("a.jsonl")).unwrap().lines().count(), 7);
    assert_eq!((site.hits("/robots.txt"), site.log()[0].header("x-from")), (0, Some("file")));
}

#[test]
fn a_mistake_in_the_config_file_has_its_key_and_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("c.toml"), "\nconcurency = 2\ndelay = 'soon'\nproxy = 'ann:secret@host'\nstrict = 'yes'\nDOWNLOAD_TIMEOUT = 1").unwrap();
    let ran = run(&mut example("site", folder.path(), "--config c.toml"));
    let ran = ran.expect(
        2,
        "c.toml, line 2: `concurency`: there is no such setting; did you mean `concurrency`?",
    );
    let ran = ran
        .expect(2, "line 3: `delay`: write seconds")
        .expect(2, "line 4: `proxy`")
        .expect(2, "line 5: `strict`: write true or false");
    assert!(!ran.expect(2, "did you mean `timeout`?").err.contains("secret"));
    fs::write(folder.path().join("c.toml"), "delay = 0\nproxy = ann:secret").unwrap();
    assert!(
        !run(&mut example("site", folder.path(), "--config c.toml"))
            .expect(2, "line 2")
            .err
            .contains("secret")
    );
}

#[test]
fn a_day_in_another_form_and_an_unseen_space_are_named() {
    let folder = tempfile::tempdir().unwrap();
    for (config, reason) in [
        ("modified_since = '4.3.2026'", "write a day as YYYY-MM-DD"),
        ("delay =\u{a0}1", "the line has a no-break space"),
        ("delay\u{a0}= 1", "the line has a no-break space"),
    ] {
        fs::write(folder.path().join("c.toml"), config).unwrap();
        run(&mut example("site", folder.path(), "--config c.toml")).expect(2, reason);
    }
}

#[test]
fn a_list_of_urls_is_read_as_people_save_it() {
    let (site, folder) = (Site::new(|asked| titled(&asked.path)), tempfile::tempdir().unwrap());
    let text = format!(
        "\u{feff}# films\r\n\r\n  {0}/item/1 \r\n\"{0}/item/2#top\"  # second\r{0}/item/3\u{a0}",
        site.origin
    );
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        fs::write(folder.path().join("urls.txt"), bytes).unwrap();
        let items =
            run(&mut example("site", folder.path(), "--urls urls.txt --delay 0")).expect(0, "").out;
        assert_eq!(column(&items, "title"), ["/item/1", "/item/2", "/item/3"]);
    }
    let requests = site.requests();
    fs::write(
        folder.path().join("urls.txt"),
        format!("a.example\n\n{0}/item/1\n{0}/a {0}/b", site.origin),
    )
    .unwrap();
    run(&mut example("site", folder.path(), "--urls urls.txt"))
        .expect(2, "line 1: \"a.example\" is not")
        .expect(2, "line 4");
    assert_eq!(site.requests(), requests);
}

#[test]
fn a_closed_pipe_ends_the_crawl_quietly() {
    let site = Site::tree(100_000, 1);
    let mut child = start(&mut example(
        "site",
        &std::env::temp_dir(),
        &format!("{} --delay 0", site.url("/item/1")),
    ));
    assert!(
        BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .contains("/item/1")
    );
    assert_eq!(finish(child).expect(0, "").err, "");
}

#[test]
#[cfg(unix)]
fn a_second_signal_stops_at_once() {
    let site =
        Site::new(
            |asked| if asked.path == "/item/1" { html("<h1>kept</h1><a href=2>") } else { raw("") },
        );
    let folder = tempfile::tempdir().unwrap();
    let mut child = start(&mut example(
        "site",
        folder.path(),
        &format!("{} --delay 0 --timeout 1h -o a.json", site.url("/item/1")),
    ));
    wait_until(|| site.hits("/item/2") == 1);
    signal(&child, "INT");
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(
        log.next().unwrap().unwrap().contains("interrupt again")
            && child.try_wait().unwrap().is_none()
    );
    signal(&child, "INT");
    finish(child).expect(130, "");
    let items: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    assert_eq!(items[0]["title"], "kept");
}

#[test]
#[cfg(unix)]
fn two_thousand_hosts_need_under_1024_open_files() {
    let (site, folder) = (Site::new(|_| titled("ok")), tempfile::tempdir().unwrap());
    let list = |entry: &dyn Fn(u32) -> String| (0..2000).map(entry).collect::<Vec<_>>();
    let (urls, mirrors) = (
        list(&|n| format!("http://h{n}.example/item/1")),
        list(&|n| format!("http://h{n}.example={}", site.origin)),
    );
    fs::write(
        folder.path().join("c.toml"),
        format!("start_urls = {urls:?}\nmirrors = {mirrors:?}\ndelay = 0"),
    )
    .unwrap();
    let mut command = std::process::Command::new("sh");
    command
        .args(["-c", "ulimit -n 1024; exec \"$0\" --config c.toml"])
        .arg(example("site", folder.path(), "").get_program());
    run(command.current_dir(&folder)).expect(0, "2000 items, 0 failed").expect(0, " 0 retried");
}

/// Runs this test again in a process of its own, since `run_with` takes over signals and logging.
/// Says whether this is that process.
fn is_alone() -> bool {
    const ALONE: &str = "TYPED_SPIDER_TEST_ALONE";
    let is_alone = std::env::var_os(ALONE).is_some();
    if !is_alone {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let ran =
            run(test.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1"));
        assert!(ran.out.contains(" 1 passed"), "{}{}", ran.out, ran.err);
    }
    is_alone
}

/// Runs a spider of these settings as a program, with a config file and flags.
async fn configured(settings: typed_spider::Settings, config: &str, flags: &[&str]) -> ExitCode {
    #[derive(clap::Parser)]
    struct Cli {
        #[command(flatten)]
        args: typed_spider::Args,
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, config).unwrap();
    let words = [&["spider", "--config", file.path().to_str().unwrap()], flags].concat();
    typed_spider::run_with(Walker(settings), <Cli as clap::Parser>::parse_from(words).args).await
}

#[tokio::test]
async fn false_and_an_empty_list_override_the_spider() {
    if !is_alone() {
        return;
    }
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/1", "/gone"]),
        "/item/1" => titled("ok"),
        _ => status(404),
    });
    let folder = tempfile::tempdir().unwrap();
    let feed = folder.path().join("a.csv");
    let settings = from(site.url("/")).feed(&feed).strict(true).plain_csv(true).append(true);
    let elsewhere = settings.clone().proxies([format!("http://127.0.0.1:{}", free_port())]);
    let config =
        "strict = false\nplain_csv = false\nappend = false\noverwrite = true\nproxies = []";
    assert_eq!(configured(elsewhere, config, &[]).await, ExitCode::SUCCESS);
    assert!(fs::read_to_string(&feed).unwrap().starts_with('\u{feff}'));
    for (config, flag, status) in [
        ("append = false", "--strict=false", 2),
        ("strict = false", "--strict", 1),
        ("strict = true\nretry_failed = true", "--retry-failed=false", 1),
        ("offline = false\nrefresh = false", "--strict=false", 0),
        ("cache = false", "--strict=false", 2),
    ] {
        let ended = configured(settings.clone().plain_csv(false), config, &[flag]).await;
        assert_eq!(ended, ExitCode::from(status), "{config} {flag}");
    }
}

#[tokio::test]
async fn a_header_or_user_agent_overrides_what_the_spider_would_send() {
    if !is_alone() {
        return;
    }
    let site = Site::tree(1, 0);
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/item/1"))
        .feed(folder.path().join("a.jsonl"))
        .header("user-agent", "spider")
        .site_header("127.0.0.1", "x-key", "spider")
        .basic_auth("127.0.0.1", "ann", "pw");
    let config = "user_agent = 'filé'\nheaders = ['X-Key: filé', 'Authorization: filé']";
    assert_eq!(configured(settings, config, &[]).await, ExitCode::SUCCESS);
    let asked = &site.asked("/item/1")[0];
    assert_eq!(
        ["user-agent", "x-key", "authorization"].map(|name| asked.header(name)),
        [Some("filé"); 3]
    );
}

#[tokio::test]
async fn an_embedded_crawl_can_do_what_the_flags_can() {
    let (site, folder) = (Site::new(|asked| titled(asked.attempt)), tempfile::tempdir().unwrap());
    let path = |name| folder.path().join(name);
    fs::write(path("urls.txt"), site.url("/item/1")).unwrap();
    let settings = typed_spider::Settings::new("walker")
        .delay(std::time::Duration::ZERO)
        .urls(path("urls.txt"))
        .feed(path("a.jsonl"))
        .cache(path("cache"))
        .stats(path("stats.json"))
        .report(path("report.html"));
    walk(settings.clone()).await;
    assert!(walk_error(settings.clone()).await.is_usage());
    let settings = settings.overwrite(true);
    assert_eq!(walk(settings.clone().offline(true)).await.0, ["0"]);
    assert_eq!(walk(settings.refresh(true)).await.0, ["1"]);
    assert_eq!(column(&fs::read_to_string(path("a.jsonl")).unwrap(), "title"), ["1"]);
    let stats: typed_spider::Summary =
        serde_json::from_slice(&fs::read(path("stats.json")).unwrap()).unwrap();
    assert_eq!((stats.items, stats.ending), (1, typed_spider::Ending::Finished));
    assert!(path("report.html").exists());
}

#[tokio::test]
async fn a_mock_crawl_saves_its_downloads_in_a_folder_that_goes_with_it() {
    use typed_spider::prelude::*;
    #[derive(Item, serde::Serialize)]
    struct Photo {
        #[css("img::attr(src)")]
        file: Download,
    }
    struct Album;
    impl Spider for Album {
        type Item = Photo;

        fn settings(&self) -> Settings {
            Settings::new("album").start_urls(["https://a.example/"])
        }
    }
    rules! { for Album; start => item(Photo) }

    let site = typed_spider::MockSite::new().page("https://a.example/", "<img src=a.gif>");
    let run = site.page("https://a.example/a.gif", "GIF89a").crawl(Album).await.unwrap();
    let path = run.items[0].file.path().unwrap().to_owned();
    assert!(path.exists() && !path.starts_with("files"));
    drop(run);
    assert!(!path.exists());
}
