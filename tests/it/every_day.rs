//! The page on running every day: its commands, and its advice on the cache.

use std::fs;

use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

use crate::support::*;

#[test]
fn the_commands_for_cron_and_systemd_are_silent_and_list_the_changes() {
    let page = include_str!("../../docs/every-day.md");
    let lines = page.lines().filter_map(|line| line.split_once("/shop --"));
    let commands: Vec<_> = lines.map(|(_, flags)| flags.replace('\'', "")).collect();
    assert!(commands.len() == 3 && commands.iter().all(|flags| *flags == commands[0]));
    assert!(!commands[0].contains(['%', '$']));

    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/1", "/item/2"]),
        "/item/1" => titled(format!("day {}", asked.attempt)),
        _ => titled("same"),
    });
    let folder = tempfile::tempdir().unwrap();
    let words = format!("{} --delay 0 --{}", site.url("/"), commands[0]);
    for _ in 0..2 {
        let ran = run(&mut example("site", folder.path(), &words)).expect(0, "");
        assert_eq!(ran.out + &ran.err, "");
    }
    let latest = fs::read_to_string(folder.path().join("latest.csv")).unwrap();
    assert!(latest.contains("day 1") && latest.lines().count() == 3, "{latest}");
    let files = folder.path().read_dir().unwrap().flatten().map(|file| file.path());
    let files = files.filter(|file| file.extension().is_some_and(|name| name == "jsonl"));
    let changes: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    assert_eq!(column(&changes, "change"), ["gone", "new", "new", "new"]);
}

#[derive(Item, serde::Serialize)]
struct Tea {
    #[css("h1")]
    name: String,
    #[page(fetched_at)]
    seen: Timestamp,
}

struct Shop(Settings);

impl Spider for Shop {
    type Item = Tea;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! { for Shop; allow("/item/") => item(Tea) }

#[tokio::test]
async fn each_run_has_the_site_confirm_its_cached_pages() {
    let site = Site::new(|asked| {
        let conditions = ["if-none-match", "if-modified-since"].map(|name| asked.header(name));
        let title = format!("<h1>{} {}", asked.path, asked.attempt);
        match (&*asked.path, conditions) {
            ("/", _) => links(["/item/tagged", "/item/dated", "/item/changing"]),
            ("/item/tagged", [Some("\"0\""), _]) | ("/item/dated", [_, Some("then")]) => {
                status(304)
            }
            ("/item/dated", _) => reply(200, &["Last-Modified: then"], title),
            _ => reply(200, &[&format!("ETag: \"{}\"", asked.attempt)], title),
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path().join("job")).again(true);
    let settings = settings.cache(folder.path().join("pages"));
    for day in 0..3 {
        let start = Timestamp::now();
        let (teas, summary) = try_collect(Shop(settings.clone())).await;
        summary.unwrap();
        assert!(teas.iter().all(|tea| tea.seen.as_millisecond() >= start.as_millisecond()));
        assert_eq!(
            sorted(teas.into_iter().map(|tea| tea.name)),
            [&*format!("/item/changing {day}"), "/item/dated 0", "/item/tagged 0"]
        );
        assert_eq!(site.hits("/item/tagged"), day + 1);
    }
}
