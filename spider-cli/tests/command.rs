//! The `typed-spider` command.

#[allow(dead_code, unexpected_cfgs, unused_imports, reason = "these tests use a part of it")]
#[path = "../../tests/it/support/mod.rs"]
mod support;

#[path = "command/compile.rs"]
mod compile;
// It needs `--repair`, which only a build with every feature has.
#[cfg(all(feature = "browser", feature = "redis"))]
#[path = "command/story.rs"]
mod story;
#[path = "command/suggest.rs"]
mod suggest;

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

fn typed_spider(words: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut child =
        start(Command::new(env!("CARGO_BIN_EXE_typed-spider")).args(words).stdin(Stdio::piped()));
    // The command may exit before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    finish(child)
}

#[test]
fn select_prints_lines_or_json() {
    let page = "<p> a </p><p></p><p>b<b>c</b>";
    assert_eq!(typed_spider(&["select", "--css", "p"], page).expect(0, "").out, "a\n\nbc\n");
    assert_eq!(
        typed_spider(&["select", "-", "--xpath", "//p/text()", "--raw", "--json"], page).out,
        "[\" a \",\"b\"]\n"
    );
    assert_eq!(typed_spider(&["select", "--css", "b", "--html"], page).out, "<b>c</b>\n");
    typed_spider(&["select", "--xpath", "//@href/a"], page).expect(0, "Nothing found");
    typed_spider(&["select", "--xpath", "//p["], page).expect(2, "at character 5");
    typed_spider(&["select", "missing.html", "--css", "p"], "")
        .expect(2, "cannot read missing.html");
}

const SHOP: &str = r#"<html lang=de><h1>Sencha <a class=share>Teilen</a></h1>
    <script type="application/ld+json">{"@type": "Product", "name": "Sencha &amp; Co",
        "offers": [{"price": "4.50", "priceCurrency": "EUR"}, {"price": 8}]}</script>
    <script>window.state = {stock: 12, "a/b": {sizes: [[50, 100]]}, note: "\u001b[2J", go: f()}</script>
    <p class=price>1.290,50 €</p><time>03.04.2020</time><ul><li>50 g, 100 g<li><b>250</b> g</ul>
    <table><tr><th>Origin:<td>Japan<tr><th>Weight<td>50 g</table>"#;

#[test]
fn select_takes_every_source_and_option() {
    for (flags, expected) in [
        ("--schema Product /name", "Sencha & Co"),
        (
            "--json-ld Product /offers/0/price --as price --json",
            r#"[{"amount":"4.50","currency":"EUR"}]"#,
        ),
        ("--schema Product /offers/1", r#"{"price":8}"#),
        ("--js state /stock --as integer --json", "[12]"),
        ("--css .price --as price", "1290.50 EUR"),
        ("--css time --as date --format %d.%m.%Y", "2020-04-03"),
        ("--css time --as date --order mdy", "2020-03-04"),
        ("--xpath 'PT90M' --as duration", "PT1H30M"),
        ("--css h1 --without .share", "Sencha"),
        ("--css h1 --without ./a", "Sencha"),
        (r"--css li --re \d+ --all --as int --json", "[50,100,250]"),
        (r"--css li --re \d+ --join /", "50/250"),
        ("--css ul --markdown", "- 50 g, 100 g\n- **250** g"),
        ("--css table --pairs", "Origin: Japan\nWeight: 50 g"),
        (r"--css table --pairs --re \d+ --as int --json", r#"{"Weight":50}"#),
        ("--css video --exists", "false"),
        (r"--page url --url https://a.example/7 --re \d+", "7"),
        ("--json - --css b", r#"["250"]"#),
    ] {
        let words: Vec<_> = ["select"].into_iter().chain(flags.split(' ')).collect();
        assert_eq!(typed_spider(&words, SHOP).expect(0, "").out.trim_end(), expected, "{flags}");
    }
    let body = r#"{"teas": [{"id": 1}, {"id": 2}]}"#;
    assert_eq!(typed_spider(&["select", "--json", "/teas/id"], body).out, "1\n2\n");
    let words = ["select", "--json", "/teas/0", "--json"];
    assert_eq!(typed_spider(&words, body).out, "[{\"id\":1}]\n");
    let text = "Pour the water over the leaves, and wait for two minutes. ".repeat(6);
    let story = format!("<nav>Home</nav><div><p>{text}</div>");
    assert_eq!(typed_spider(&["select", "--article"], story).out.trim(), text.trim());
}

#[test]
fn select_says_what_a_field_would_say() {
    for (flags, status, message) in [
        ("--css h1 --as float", 1, "\"Sencha Teilen\""),
        ("--js state /go", 1, "is code"),
        ("--js state /stok", 0, "Nothing found"),
        (r"--css h1 --re \d", 0, "has nothing for `re"),
        ("--css ul --pairs", 0, "no label with a value"),
        ("--schema Prodcut", 2, "Product"),
        ("--css h1 --js state", 2, "give one source"),
        ("--json", 2, "give one source"),
        ("--css h1 --re (", 2, "unclosed group"),
        ("--css h1 --decimal ,", 2, "--as"),
        ("--css h1 --as string --decimal ,", 2, "--decimal does not fit a field of type `String`"),
        ("--css .price --as float --lang de", 2, "--lang does not fit"),
        ("--css .price --as price --format %Y", 2, "--format does not fit"),
        ("--css time --as time --zone UTC", 2, "--zone does not fit"),
        ("--css time --as duration --order dmy", 2, "--order does not fit"),
        ("--css b --as int --html", 2, "--html does not fit"),
        ("--js state /stock --as json --decimal ,", 2, "--decimal does not fit"),
        ("--css h1 --raw --markdown", 2, "cannot be used with"),
    ] {
        let words: Vec<_> = ["select"].into_iter().chain(flags.split(' ')).collect();
        assert_eq!(typed_spider(&words, SHOP).expect(status, message).out, "", "{flags}");
    }
}

#[test]
fn data_shows_each_value_with_its_attribute() {
    let lines = |words: &[&str], page: &str| {
        let shown = typed_spider(words, page).expect(0, "").out;
        let squashed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        shown.lines().map(squashed).collect::<Vec<_>>()
    };
    let shown = lines(&["data"], SHOP);
    for line in [
        r#"#[schema("Product", "/name")] "Sencha & Co""#,
        r#"#[schema("Product", "/offers/price")] "4.50" (one of 2)"#,
        r#"#[js("state", "/stock")] "12""#,
        r#"#[js("state", "/a~1b/sizes/*")] "50" (one of 2)"#,
        r#"#[js("state", "/note")] "\u{1b}[2J""#,
    ] {
        assert!(shown.iter().any(|own| own == line), "no {line} in {shown:#?}");
    }
    assert_eq!(
        lines(&["data", "--find", "eur"], SHOP),
        ["schema.org Product", r#"#[schema("Product", "/offers/priceCurrency")] "EUR""#]
    );
    assert_eq!(lines(&["data"], r#"[{"id": 1}]"#), ["JSON body", r#"#[json("/id")] "1""#]);
    assert!(lines(&["data"], "<p>Tea")[0].starts_with("The page has no"));
    let wide = (0..100).map(|n| format!("k{n}: 1,")).collect::<String>();
    let wide = format!("<script>var a = {{{wide}}}</script>");
    assert!(lines(&["data"], &wide).last().unwrap().starts_with("and 60 more"));
    assert_eq!(lines(&["data", "--all"], &wide).len(), 101);

    let all = typed_spider(&["data", "--json"], SHOP).out;
    let all: serde_json::Value = serde_json::from_str(&all).unwrap();
    assert_eq!(all["schema"][0]["offers"][1]["price"], 8);
    assert_eq!(all["js"]["state"]["stock"], 12);
}

#[test]
fn the_shell_takes_flags_and_prints_them_as_options() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.html"), SHOP).unwrap();
    let exchanges = [
        (".price --as price --decimal ,", "#[css(\".price\", decimal = ',')]\nfield: Price,"),
        (
            r"ul li --re '(\d+) g' --all --as int",
            "#[css(\"ul li\", re = r\"(\\d+) g\", all)]\nfield: Vec<i64>,",
        ),
        ("h1:not([title=' --a']) --without ./a", "without = xpath(\"./a\"))]"),
        ("table --pairs", "#[css(\"table\", pairs)]\nfield: BTreeMap<String, String>,"),
        ("--schema Product /name", "#[schema(\"Product\", \"/name\")]\nfield: String,"),
        ("h1 --as", "error: a value is required"),
        ("h1 --re 'a", "error: a ' is not closed"),
        ("data", "#[js(\"state\", \"/stock\")]"),
    ];
    let typed = folder.path().join("typed");
    std::fs::write(&typed, exchanges.map(|(line, _)| line).join("\n") + "\n").unwrap();
    let mut shell = Command::new(env!("CARGO_BIN_EXE_typed-spider"));
    shell.args(["shell", "a.html"]).current_dir(&folder).env("HOME", folder.path());
    let shown = run(shell.stdin(std::fs::File::open(typed).unwrap())).expect(0, "").out;
    for (_, part) in exchanges {
        assert!(shown.contains(part), "no {part:?} in:\n{shown}");
    }
}

#[test]
fn every_verb_takes_a_url() {
    let site = Site::bare("127.0.0.1", |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: shelfbot\nDisallow: /new"),
        "/old" => redirect("/new/"),
        "/map" => {
            html(gzip("<urlset><url><loc>https://a.example/1</loc></url><url><loc>https://a.exa"))
        }
        "/new/" => reply(200, &["Content-Type: text/html; charset=gbk"], b"<a href=x>\xb2\xe8</a>"),
        _ => status(404),
    });
    assert_eq!(typed_spider(&["select", &site.url("/old"), "--css", "a"], "").out, "茶\n");
    assert_eq!(typed_spider(&["links", &site.url("/old")], "").out, site.url("/new/x\n"));
    assert_eq!(
        typed_spider(&["sitemap", &site.url("/map")], "").expect(0, "damaged").out,
        "https://a.example/1\n"
    );
    assert_eq!(typed_spider(&["robots", &site.url("/new/")], "").out, "allowed\n");
    assert_eq!(
        typed_spider(&["robots", &site.url("/new/"), "--agent", "ShelfBot/2", "--json"], "").out,
        "false\n"
    );
    typed_spider(&["links", &site.url("/gone")], "").expect(1, "HTTP 404");
}

#[test]
fn a_page_is_fetched_with_a_spiders_flags() {
    let site = Site::bare("127.0.0.1", |asked| {
        let header = |name| asked.header(name).unwrap_or_default();
        html(format!("<p>{}<p>{}", header("x-key"), header("user-agent")))
    });
    let cache = tempfile::tempdir().unwrap();
    let select = |url: &str, more: &[&str]| {
        let words = ["select", url, "--css", "p", "--header", "X-Key: 7", "--user-agent", "tea/1"];
        typed_spider(&[&words[..], &["--cache", cache.path().to_str().unwrap()], more].concat(), "")
    };
    select(&site.url("/"), &["--offline"]).expect(1, "cache");
    assert_eq!(select(&site.url("/"), &[]).out, "7\ntea/1\n");
    assert_eq!(select(&site.url("/"), &["--offline"]).out, "7\ntea/1\n");
    select(&site.url("/b"), &["--max-body-size", "4"]).expect(1, "large");
    select(&site.url("/"), &["--timeout", "soon"]).expect(2, "--timeout");
    select("-", &[]).expect(2, "--header does nothing for a saved page");
}

#[test]
#[cfg(feature = "browser")]
#[ignore = "needs Chromium"]
fn render_reads_what_scripts_draw() {
    let site = Site::bare("127.0.0.1", |_| html("<p id=a></p><script>a.append(6 * 7)</script>"));
    assert_eq!(typed_spider(&["select", &site.url("/"), "--css", "p", "--render"], "").out, "42\n");
}

#[test]
fn saved_links_need_their_page() {
    typed_spider(&["links"], "<a href=x>").expect(2, "add --url");
    assert_eq!(
        typed_spider(&["links", "--url", "https://a.example/", "--json"], "<a href=x>").out,
        "[\"https://a.example/x\"]\n"
    );
}

#[test]
fn the_shell_tries_selectors_and_prints_the_attribute() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.html"), "<ul><li class=a>Tea<li>Coffee</ul>").unwrap();
    std::fs::write(
        folder.path().join("typed"),
        "li\n//li[@class=\"a\"]\nul > li.b a\n//li[\nhtml css li.a\nfind 'Tea'\nfind Cofee\n",
    )
    .unwrap();
    let mut shell = Command::new(env!("CARGO_BIN_EXE_typed-spider"));
    shell.args(["shell", "a.html"]).current_dir(&folder).env("HOME", folder.path());
    let shown = run(shell.stdin(std::fs::File::open(folder.path().join("typed")).unwrap()))
        .expect(0, "")
        .out;
    for part in [
        "  2  Coffee\n2 matches. To paste:\n#[css(\"li\")]\nfield: Vec<String>,",
        r##"#[xpath(r#"//li[@class="a"]"#)]"##,
        "`ul > li` has 2, and then `.b` has none",
        "error: ",
        "<li class=\"a\">Tea</li>",
        "#[css(\"li\")]  // the first of 2",
        "\"Coffee\"",
    ] {
        assert!(shown.contains(part), "no {part:?} in:\n{shown}");
    }
}

#[test]
fn new_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("teas");
    let new = |name: &std::path::Path| {
        typed_spider(&["new", name.to_str().unwrap(), "https://a.example/?q=\\"], "")
    };
    new(&project).expect(0, "Created");
    assert!(
        std::fs::read_to_string(project.join("src/main.rs"))
            .unwrap()
            .contains(r#""https://a.example/?q=\\""#)
    );
    new(&project).expect(2, "already exists");
    new(&folder.path().join("9 lives")).expect(2, "start with a letter");
}

#[test]
fn new_names_the_key_apart_from_the_fields() {
    let site = Site::new(|_| html("<h1>Sencha</h1><b class=farm>Uji</b>"));
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("teas");
    let words = ["new", project.to_str().unwrap(), &site.url("/"), "url!=Sencha", "page_url=Uji"];
    typed_spider(&words, "").expect(0, "Created");
    let main = project.join("src/main.rs");
    let program = std::fs::read_to_string(&main).unwrap();
    let start =
        "#[item(sample = \"sample.html\")]\nstruct Teas {\n    #[item(key)]\n    #[page(url)]";
    assert!(program.contains(&format!("{start}\n    page_page_url: Url,")), "{program}");
    assert!(program.contains("\n    url: String,"), "{program}");
    compile::compile(&project, &main);
}

#[test]
#[cfg(feature = "browser")]
#[ignore = "needs Chromium"]
fn new_learns_from_pages_as_they_are_drawn() {
    let drawn = |markup: &str| html(format!("<body><script>document.write('{markup}')</script>"));
    let site = Site::new(move |asked| match &*asked.path {
        "/" => drawn("<a href=/tea/1>1</a><a href=/tea/2>2</a><a href=/tea/3>3</a>"),
        _ => drawn("<h1>Sen' + 'cha</h1>"),
    });
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("teas");
    let words = ["new", project.to_str().unwrap(), &site.url("/tea/1"), "name=Sencha", "--render"];
    typed_spider(&words, "").expect(0, "Created");
    let read = |file| std::fs::read_to_string(project.join(file)).unwrap();
    assert!(read("Cargo.toml").contains(r#"features = ["browser"]"#));
    assert!(read("sample.html").contains("<h1>Sencha</h1>"));
    let program = read("src/main.rs");
    assert!(program.contains(".render()") && program.contains(r"/tea/\d+"), "{program}");
    compile::compile(&project, &project.join("src/main.rs"));
}

/// Runs `new` on `/tea/1`, which sets a cookie, and gives the site that it has asked.
fn new_with_robots(robots: fn() -> Reply) -> (Site, Ran) {
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        "/robots.txt" => robots(),
        "/tea/1" => reply(
            200,
            &["Content-Type: text/html", "Set-Cookie: shop=7; Path=/"],
            "<h1>Sencha</h1>",
        ),
        "/" => links(["/private", "/moved", "/about"]),
        "/moved" => redirect("/private/list"),
        _ => status(404),
    });
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("teas");
    let words = ["new", project.to_str().unwrap(), &site.url("/tea/1"), "name=Sencha"];
    let ran = typed_spider(&words, "");
    (site, ran)
}

#[test]
fn new_explores_in_one_session_and_as_robots_txt_allows() {
    let robots = || reply(200, &[], "User-agent: teas\nDisallow: /private\nDisallow: /tea");
    let (site, ran) = new_with_robots(robots);
    ran.expect(0, "robots.txt forbids this page");
    let log = site.log();
    let paths: Vec<_> = log.iter().map(|asked| &*asked.path).collect();
    assert_eq!(paths, ["/tea/1", "/robots.txt", "/", "/moved", "/about"]);
    for asked in &log[2..] {
        assert_eq!(asked.header("cookie"), Some("shop=7"), "{}", asked.path);
    }
}

#[test]
fn new_asks_once_for_the_page_that_it_was_given() {
    let (site, ran) =
        new_with_robots(|| reply(200, &[], "User-agent: *\nAllow: /tea\nDisallow: /"));
    ran.expect(0, "Created");
    assert_eq!(site.hits("/tea/1"), 1);
}

#[test]
fn new_explores_nothing_if_robots_txt_is_unreachable() {
    let (site, ran) = new_with_robots(|| status(501));
    ran.expect(1, "a crawl would fetch nothing");
    assert_eq!((site.hits("/tea/1"), site.hits("/")), (1, 0));
}

#[test]
fn a_long_sitemap_is_whole_wherever_a_read_ends() {
    let entry =
        |n| format!("<url><!-- é --><loc>https://a.example/茶?a&amp;<![CDATA[b={n}]]></loc></url>");
    let body = format!("<urlset>{}</urlset>", (0..60_000).map(entry).collect::<String>());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, body).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_typed-spider"));
    let ran = run(command.arg("sitemap").arg(file.path()));
    assert!(ran.out.lines().eq((0..60_000).map(|n| format!("https://a.example/茶?a&b={n}"))));
    assert_eq!(ran.err, "");
}

#[tokio::test]
async fn job_shows_progress_and_failures() {
    let site = Site::new(|asked| if asked.path == "/" { links(["/gone"]) } else { status(404) });
    let folder = tempfile::tempdir().unwrap();
    let job = folder.path().join("job");
    typed_spider(&["job", job.to_str().unwrap()], "").expect(2, "there is no job");
    walk(from(site.url("/")).job(&job)).await;
    let shown = typed_spider(&["job", job.to_str().unwrap()], "").expect(0, "").out;
    assert!(shown.contains("is finished") && shown.contains("/gone: HTTP 404"), "{shown}");
}

#[tokio::test]
async fn job_lists_the_runs() {
    let job = tempfile::tempdir().unwrap();
    for (pages, most) in [(5, 9), (6, 9), (6, 2)] {
        let site = Site::tree(pages, 0);
        let settings = from("https://a.example/item/1").mirror("https://a.example", &site.origin);
        walk(settings.job(job.path()).again(true).max_pages(most)).await;
    }
    let shown = typed_spider(&["job", job.path().to_str().unwrap()], "").expect(0, "").out;
    let runs: Vec<_> = shown.lines().filter(|line| line.starts_with("Run ")).collect();
    let ends = [
        "sound       5 pages, 5 items, 0 failed; 5 new, 0 changed, 0 gone",
        "sound       6 pages, 6 items, 0 failed; 1 new, 0 changed, 0 gone",
        "incomplete  2 pages, 2 items, 0 failed",
    ];
    assert!(
        runs.len() == 3 && runs.iter().zip(ends).all(|(run, end)| run.ends_with(end)),
        "{shown}"
    );
}

#[tokio::test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
async fn job_reads_redis() {
    let redis = Redis::start("");
    let site = Site::tree(30, 0);
    walk(from(site.url("/item/1")).job(redis.url())).await;
    let status = typed_spider(&["job", &redis.url(), "--json"], "").expect(0, "").out;
    assert!(status.contains(r#""done":30,"#), "{status}");
}

#[test]
fn completions_name_the_verbs() {
    assert!(typed_spider(&["completions", "bash"], "").expect(0, "").out.contains("sitemap"));
}

#[test]
fn repair_finds_fields_on_other_pages_and_says_what_it_cannot() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let repair = |fields: &str, new: &str| {
        let line = format!(r#"{{"page": "old.html", "url": "https://", "fields": {fields}}}"#);
        let (old, new) = (write("old.jsonl", &line), write("new.html", new));
        typed_spider(&["repair", "--examples", &old, &new, "--json"], "")
    };
    let first_attribute = |ran: &Ran, name: &str| {
        let json: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        json[name][0]["attribute"].as_str().map(String::from)
    };

    write("old.html", "<h1>Sencha</h1><p class=byline>Ann Lee</p><i class=leaf>Steamed</i>");
    let new = "<aside><b class=author>Ed Ray</b></aside><h1>Assam</h1><b class=writer>Bo Chan</b>";
    let ran = repair(r#"{"name": "Sencha", "author": "Ann Lee", "leaf": "Steamed"}"#, new);
    let ran = ran.expect(1, "leaf: no proposal");
    assert_eq!(first_attribute(&ran, "name").unwrap(), r#"#[css("h1")]"#);
    assert_eq!(first_attribute(&ran, "author").unwrap(), r#"#[css(".writer")]"#);
    assert_eq!(first_attribute(&ran, "leaf"), None);

    let teas = [("Sencha", "$4"), ("Assam", "$5"), ("Oolong", "$6")];
    let listing =
        |class| teas.map(|(tea, price)| format!("<li><b>{tea}</b> <i class={class}>{price}</i>"));
    write("old.html", &listing("price").concat());
    let ran =
        repair(r#"{"name": "Assam", "price": "$5"}"#, &listing("cost").concat()).expect(0, "");
    assert_eq!(first_attribute(&ran, "price").unwrap(), r#"#[css(".cost")]"#);
    assert!(ran.out.contains("each"), "{}", ran.out);

    repair("{}", new).expect(2, "no old page has labels");
}

#[test]
fn a_page_can_come_from_an_archive() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc");
    let record = "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://shop.example/\r\n\
        WARC-Date: 2026-03-01T08:00:00Z\r\nContent-Length: 29\r\n\r\n\
        HTTP/1.1 200 OK\r\n\r\n<h1>Sencha\r\n\r\n";
    std::fs::write(&path, format!("{record}WARC/1.1\r\n")).unwrap();
    let path = path.to_str().unwrap();
    let select = |url| typed_spider(&["select", "--replay", path, url, "--css", "h1"], "");
    assert_eq!(select("https://shop.example/").expect(0, "it is cut short").out, "Sencha\n");
    select("https://shop.example/tea").expect(1, "not in the archive");
    let shell = typed_spider(&["shell", "https://shop.example/", "--replay", path], "h1\n");
    assert!(shell.out.contains("Sencha"), "{}", shell.err);
}
