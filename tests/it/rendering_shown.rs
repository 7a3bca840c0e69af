//! The drawn page is what the browser shows, and owes nothing to the page before it.

use std::time::Duration;

use serde::Serialize;
use typed_spider::Summary;
use typed_spider::prelude::*;

use crate::support::*;

#[derive(Item, Serialize)]
struct Shown {
    #[page(url)]
    url: Url,
    #[css("h1, textarea, option[selected], input[checked]::attr(name), input.q::attr(value)")]
    texts: Vec<String>,
}

struct App(Settings);

impl Spider for App {
    type Item = Shown;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for App;
    allow(r"#/tea/(?<id>\d+)$").example("https://a.example/#/tea/7").render(css("h1")) => tea,
    allow("/app/").deny("#/out").render().follow() => item(Shown),
    allow("/until/").render(css("h1")).follow() => item(Shown),
    allow("/plain/") => item(Shown),
}

impl App {
    async fn tea(&self, id: u32, mut shown: Shown) -> Shown {
        shown.texts.push(format!("id {id}"));
        shown
    }
}

/// Each page's URL without its origin, and its texts.
async fn shown(site: &Site, settings: Settings) -> (Vec<String>, Summary) {
    let (items, summary) = try_collect(App(settings)).await;
    let line = |item: Shown| {
        format!("{} {}", item.url.as_str().replace(&site.origin, ""), item.texts.join("|"))
    };
    (sorted(items.into_iter().map(line)), summary.unwrap())
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn shadow_roots_and_fields_are_read_as_they_are_shown() {
    let site = Site::new(|_| {
        html(
            "<body><noscript><h1>Turn on scripts</h1></noscript>
            <tea-card><b slot=name>Sencha</b><h1 slot=none>unslotted</h1></tea-card>
            <form><input name=attributes><input name=childNodes><input id=q class=q value=0>
            <input type=checkbox name=off checked><input type=checkbox name=on><textarea>old</textarea>
            <select><option selected>1<option>2</select></form><script>
            const root = document.querySelector('tea-card').attachShadow({mode: 'open'});
            root.innerHTML = '<style>b {}</style><h1><slot name=name>none</slot>, <slot name=price>4 €</slot></h1><p></p>';
            root.lastChild.attachShadow({mode: 'open'}).innerHTML = '<h1>&lt;inner&gt; &amp;amp;</h1>';
            const form = document.forms[0];
            q.value = '\"7\"'; form.off.checked = false; form.on.checked = true;
            form.querySelector('textarea').value = '</textarea>new'; form.querySelector('select').value = 2;
            const forged = '<h1>forged</h1>', data = document.createElement('script');
            Object.assign(data, {type: 'text/plain', text: '</' + 'script>' + forged});
            document.body.append(data, new Comment('-->' + forged));
            </script>",
        )
    });
    let (pages, summary) = shown(&site, from(site.url("/app/"))).await;
    assert_eq!(pages, [r#"/app/ Sencha, 4 €|<inner> &amp;|"7"|on|</textarea>new|2"#], "{summary}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_hash_route_is_a_page_only_where_it_is_rendered() {
    let site = Site::new(|asked| {
        match &*asked.path {
        "/app/old" => redirect("/app/"),
        "/app/" => html(
            "<a href=#/tea/1></a><a href=#/tea/2></a><a href=#/tea/1></a><a href=#/out></a><a href=#top></a>
            <a href=#!></a><a href=#/></a><a href=old#/tea/3></a><a href=/plain/#/a></a><a href=/plain/#!b></a>
            <script>document.write(`<h1>view ${location.hash}</h1>`)</script>",
        ),
        _ => titled("plain"),
    }
    });
    let (pages, summary) = shown(&site, from(site.url("/app/#!/start"))).await;
    let expected = [
        "/app/ view",
        "/app/#!/start view #!/start",
        "/app/#/tea/1 view #/tea/1|id 1",
        "/app/#/tea/2 view #/tea/2|id 2",
        "/app/#/tea/3 view #/tea/3|id 3",
        "/plain/ plain",
    ];
    assert_eq!(pages, expected, "{summary}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn links_are_resolved_from_where_a_script_has_put_the_page() {
    let site = Site::new(|asked| match &*asked.path {
        "/app/" => {
            html("<a href=tea></a><script>history.replaceState(0, '', '/plain/new/')</script>")
        }
        _ => titled("tea"),
    });
    assert_eq!(shown(&site, from(site.url("/app/"))).await.0, ["/app/ ", "/plain/new/tea tea"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn preloaded_data_and_checked_styles_are_fetched() {
    const SHEET: &str = "sha256-7yqHVAesot11p6HczDsgKRipvI5UPgs97z80zNXlans=";
    let site = Site::new(|asked| {
        match &*asked.path {
        "/until/preload" => html(
            "<link rel=preload as=fetch crossorigin href=/data><link rel=stylesheet href=/unchecked.css>
            <a href=written></a><a href=added></a>
            <script>new EventSource('/events'); fetch('/data').then(r => r.json()).then(name => document.body.innerHTML += `<h1>${name}</h1>`)</script>",
        ),
        "/until/written" => html(format!(
            "<body><link rel=stylesheet href=/1.css integrity='{SHEET}' onload=\"document.body.innerHTML = '<h1>styled</h1>'\">"
        )),
        "/until/added" => html(format!(
            "<body><script>document.head.append(Object.assign(document.createElement('link'), {{rel: 'stylesheet',
            href: '/2.css', integrity: '{SHEET}', onload: () => document.body.innerHTML = '<h1>styled</h1>'}}))</script>"
        )),
        "/data" => html("[\"Kettle\"]"),
        _ => reply(200, &["Content-Type: text/css"], "b{}"),
    }
    });
    let (pages, summary) = shown(&site, from(site.url("/until/preload"))).await;
    let expected = ["/until/added styled", "/until/preload Kettle", "/until/written styled"];
    assert_eq!(pages, expected, "{summary}");
    assert_eq!(["/unchecked.css", "/favicon.ico", "/events"].map(|path| site.hits(path)), [0; 3]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_that_polls_faster_than_the_delay_ends() {
    let site = Site::new(|asked| {
        let polls = |url| {
            html(format!("<h1>a</h1><script>n = 0; setInterval(() => fetch({url}), 100)</script>"))
        };
        match &*asked.path {
            "/app/same" => polls("'/ping'"),
            "/app/clock" => polls("`/ping?t=${Date.now()}&r=${Math.random()}`"),
            "/app/counter" => polls("'/ping/' + n++"),
            _ => html("{}"),
        }
    });
    let crawl = async |path, timeout| {
        let settings = from(site.url(path)).delay(Duration::from_millis(300));
        try_collect(App(settings.timeout(Duration::from_secs(timeout)))).await
    };
    for path in ["/app/same", "/app/clock"] {
        let (items, summary) = crawl(path, 60).await;
        let summary = summary.unwrap().to_string();
        assert!(items.len() == 1 && summary.contains("it still polled"), "{summary}");
    }
    let before = site.requests();
    let (items, summary) = crawl("/app/counter", 3).await;
    let said = summary.map_or_else(|error| error.to_string(), |summary| summary.to_string());
    assert!(items.is_empty() && site.requests() - before < 200, "{said}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_finds_nothing_that_the_one_before_it_has_stored() {
    let site = Site::new(|asked| {
        match asked.path.strip_prefix("/until/") {
        Some(number) => html(format!(
            "<body><a href={}></a><script>(async () => {{
            const found = [localStorage.length, sessionStorage.length, name.length, history.length - 2, document.referrer.length,
                (await indexedDB.databases()).length, (await caches.keys()).length, +('left' in window)];
            const store = () => name = window.left = localStorage.a = sessionStorage.a = 'a';
            store(); onpagehide = store; setInterval(store); history.pushState(0, '');
            await caches.open('a');
            await new Promise(done => indexedDB.open('a').onsuccess = done);
            const count = await (await fetch('/count')).text();
            document.body.innerHTML += `<h1>${{found.join('')}} ${{count}}</h1>`
            }})()</script>",
            (number.parse::<u32>().unwrap() + 1) % 3
        )),
        None => reply(200, &["Cache-Control: max-age=600"], asked.attempt.to_string()),
    }
    });
    let (pages, summary) = shown(&site, from(site.url("/until/0"))).await;
    assert_eq!(pages, [0, 1, 2].map(|n| format!("/until/{n} 00000000 {n}")), "{summary}");
}
