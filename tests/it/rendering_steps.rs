//! Scrolling, clicking and scripts, in a real Chromium.

use std::time::Duration;

use serde::Serialize;
use typed_spider::Summary;
use typed_spider::prelude::*;

use crate::support::*;

#[derive(Item, Serialize)]
#[item(each = css(".tea"))]
struct Tea {
    #[xpath(".")]
    name: String,
}

struct Shop(Settings);

impl Spider for Shop {
    type Item = Tea;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Shop;
    allow("/scroll/").render(css(".tea")).scroll() => item(Tea),
    allow("/more/").render().click_all(xpath("//button[contains(., 'oad')]")) => item(Tea),
    allow("/replies/").render(css(".tea")).click_all(css("button")) => replies,
    allow("/missing/").render().script("0").click(css("#nowhere")) => item(Tea),
    allow("/throws/").render().script("await null; nothing.here") => item(Tea),
    allow("/by-hand/") => by_hand,
    named => teas,
}

impl Shop {
    async fn replies(&self, page: &Page) -> Result<Vec<Tea>> {
        let lists: Result<Vec<Vec<String>>> = page.replies()?.iter().map(Page::json).collect();
        Ok(lists?.concat().into_iter().map(|name| Tea { name }).collect())
    }

    async fn by_hand(&self, page: &Page) -> Option<Request> {
        let request = page.follow(css!("a"))?.to(callback!(Self::teas));
        Some(request.script("order = ['script']").click(css!("button")).script("show(order)"))
    }

    async fn teas(&self, teas: Vec<Tea>) -> Vec<Tea> {
        teas
    }
}

/// Its list is drawn twelve teas at a time, by `more()`.
fn listing(body: &str, code: &str) -> Reply {
    html(format!(
        "<!DOCTYPE html><link rel=stylesheet href=/shop.css>{body}<script>
        let page = 0, isBusy = false;
        const row = name => `<div class=tea>${{name}}</div>`;
        let show = names => list.insertAdjacentHTML('beforeend', names.map(row).join(''));
        async function more() {{
            if (isBusy) return;
            isBusy = true;
            const names = await (await fetch('api?' + page++)).json();
            isBusy = false;
            show(names);
            return page < 5;
        }}
        const watch = root => new IntersectionObserver(([end]) => end.isIntersecting && more(), {{root}}).observe(end);
        {code}</script>"
    ))
}

fn shop() -> Site {
    const LIST: &str = "<div id=list></div><div id=end></div>";
    const BUTTON: &str = "<div id=list></div><button id=b>Load more</button>";
    Site::new(|asked| {
        let (path, query) = asked.path.split_once('?').unwrap_or((&asked.path, ""));
        let (kind, name) = path.rsplit_once('/').unwrap();
        if name == "api" {
            let page: usize = query.parse().unwrap();
            let last = if kind.ends_with("endless") { usize::MAX } else { 60 };
            let names: Vec<_> = (page * 12..last).take(12).map(|n| format!("Tea {n}")).collect();
            return match (kind, page) {
                ("/scroll/refused", 2) => status(403),
                ("/more/slow" | "/scroll/slow", 2) => html(format!("{names:?}")).after(2500),
                _ => html(format!("{names:?}")),
            };
        }
        match kind {
            "" => reply(
                200,
                &["Content-Type: text/css"],
                ".tea {height: 100px} .short .tea {height: 20px} #box {height: 400px; overflow: auto} .gone {display: none}",
            ),
            "/scroll/slow" | "/scroll/endless" | "/scroll/refused" => listing(
                LIST,
                "more(); onscroll = () => innerHeight + scrollY >= document.body.offsetHeight - 50 && more()",
            ),
            "/scroll/footer" => listing(&format!("{LIST}<footer style='height: 3000px'></footer>"), "watch()"),
            "/scroll/short" => listing(&format!("<div class=short>{LIST}</div>"), "watch()"),
            "/scroll/box" => listing(&format!("<div id=box>{LIST}<br></div>"), "watch(box)"),
            "/scroll/redrawn" | "/scroll/recycled" => listing(
                "<div id=box><div id=list style='position: relative'></div></div>",
                "const all = [], isRecycled = location.href.includes('recycled');
                const draw = () => {
                    list.style.height = all.length * 100 + 'px';
                    const first = Math.floor(box.scrollTop / 100), names = all.slice(first, first + 5);
                    if (!isRecycled || !list.firstChild) list.innerHTML = names.map(row).join('');
                    names.forEach((name, at) => Object.assign(list.children[isRecycled ? (first + at) % 5 : at],
                        {textContent: name, style: `position: absolute; top: ${(first + at) * 100}px`}));
                    if (first + 6 > all.length && page < 5) more();
                };
                show = names => (all.push(...names), draw());
                box.onscroll = draw; more()",
            ),
            "/more/slow" | "/more/endless" | "/replies" => listing(
                BUTTON,
                "more(); b.onclick = async () => { b.disabled = true; const goesOn = await more();
                b.disabled = false; b.className = goesOn || location.href.includes('endless') ? '' : 'gone' }",
            ),
            "/more/timer" => listing(
                BUTTON,
                "more(); b.onclick = ({target}) => { b.remove(); setTimeout(async () => await more() && list.after(target), 700) }",
            ),
            "/more/stays" => listing(BUTTON, "more(); b.onclick = more; setInterval(() => fetch('/shop.css'), 300)"),
            "/more/pages" => listing(
                BUTTON,
                "show = names => list.innerHTML = names.map(row).join(''); more(); b.onclick = async () => await more() || b.remove()",
            ),
            "/more/toggles" => listing(
                &"<p><button onclick='this.nextSibling.innerHTML = this.nextSibling.innerHTML ? `` : `<b class=tea>Tea</b>`'>Load</button><span></span>".repeat(3),
                "",
            ),
            "/by-hand" => links(["/tab/"]),
            "/tab" => listing(
                "<div id=list></div><button class=gone></button><button onclick=\"order.push('click')\">Tab</button>",
                "",
            ),
            _ => html("<p class=tea>Tea"),
        }
    })
}

async fn crawl(settings: Settings) -> (Vec<String>, Summary) {
    let (teas, summary) = try_collect(Shop(settings)).await;
    (teas.into_iter().map(|tea| tea.name).collect(), summary.unwrap())
}

fn first(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("Tea {number}")).collect()
}

/// Each page gives all sixty in their order, and no warning that it is cut short.
async fn give_all_sixty(paths: &[&str]) {
    let site = shop();
    let (teas, summary) =
        crawl(from(site.url(paths[0])).start_urls(paths.iter().map(|path| site.url(path)))).await;
    assert_eq!(teas, vec![first(60); paths.len()].concat(), "{summary}");
    assert!(!summary.to_string().contains("cut short"), "{summary}");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn infinite_scroll_gives_sixty_of_sixty() {
    give_all_sixty(&["/scroll/slow/", "/scroll/footer/", "/scroll/short/", "/scroll/box/"]).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_virtual_list_gives_the_rows_that_it_has_dropped() {
    give_all_sixty(&["/scroll/redrawn/", "/scroll/recycled/"]).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn load_more_gives_sixty_of_sixty() {
    give_all_sixty(&["/more/slow/", "/more/timer/", "/more/stays/", "/replies/"]).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn each_of_several_buttons_is_left_open() {
    assert_eq!(crawl(from(shop().url("/more/toggles/"))).await.0, ["Tea"; 3]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_list_that_is_not_whole_says_so() {
    let site = shop();
    let cases = [
        ("/scroll/endless/", 3, "`scroll()`, stopped after 3 screens; raise --max-repeats"),
        ("/more/endless/", 3, "stopped after 3 clicks"),
        ("/scroll/refused/", 200, "HTTP 403"),
        ("/more/pages/", 200, "replaced the list's rows"),
    ];
    for (path, limit, warning) in cases {
        let (teas, summary) = crawl(from(site.url(path)).max_repeats(limit)).await;
        let summary = summary.to_string();
        assert!(teas.len() >= 12 && summary.contains("the page is cut short"), "{summary}");
        assert!(summary.contains(warning), "{summary}");
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_that_is_cut_short_makes_no_item_gone() {
    let (site, folder) = (shop(), tempfile::tempdir().unwrap());
    let settings = from(site.url("/more/endless/")).job(folder.path().join("job")).again(true);
    assert_eq!(crawl(settings.clone().max_repeats(4)).await.0, first(60));
    let changes = folder.path().join("changes.jsonl");
    assert_eq!(crawl(settings.max_repeats(3).changes(&changes)).await.0, first(48));
    assert_eq!(std::fs::read_to_string(changes).unwrap(), "");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_step_that_fails_is_named() {
    let site = shop();
    let settings =
        from(site.url("/missing/")).start_urls([site.url("/throws/"), site.url("/tab/")]);
    let (teas, summary) = crawl(settings.timeout(Duration::from_secs(10))).await;
    let failures = summary.failures.values().flat_map(|group| &group.examples);
    let expected = [
        r#"step 1, `script("await null; nothing.here")`, threw ReferenceError: nothing is not defined"#,
        r##"step 2, `click(css("#nowhere"))`: nothing that is shown and enabled matched within --timeout"##,
    ];
    assert_eq!(sorted(failures.map(|failure| failure.detail())), expected, "{summary}");
    assert!(teas.is_empty());
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_job_keeps_a_requests_steps_in_their_order() {
    let (site, folder) = (shop(), tempfile::tempdir().unwrap());
    let settings = from(site.url("/by-hand/")).job(folder.path().join("job"));
    assert!(crawl(settings.clone().max_pages(1)).await.0.is_empty());
    assert_eq!(site.hits("/tab/"), 0);
    assert_eq!(crawl(settings).await.0, ["script", "click"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn replies_that_were_too_large_to_keep_are_an_error() {
    let site = shop();
    let settings = from(site.url("/replies/")).start_urls([site.url("/scroll/one/")]);
    let (teas, summary) = crawl(settings.max_body_size(5000)).await;
    assert!(teas == ["Tea"] && summary.to_string().contains("replies are too large"), "{summary}");
}
