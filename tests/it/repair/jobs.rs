//! `--repair` as a program, on a shop that changes after a sound day.

use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::support::*;

const TEAS: [&str; 4] = ["Sencha", "Assam", "Oolong", "Rooibos"];

type Changes = &'static [(&'static str, &'static str)];

/// `/` links to a list, and that to twenty products, whose path starts as the list's links say.
struct Store {
    site: Site,
    folder: TempDir,
    job: String,
    changes: Arc<Mutex<Changes>>,
}

impl Store {
    fn after_a_sound_day(job: &str) -> Self {
        let changes = Arc::new(Mutex::<Changes>::new(&[]));
        let shared = Arc::clone(&changes);
        let site = Site::new(move |asked| {
            let changes = *shared.lock().unwrap();
            let changed =
                |text: String| changes.iter().fold(text, |text, (a, b)| text.replace(a, b));
            let name = |number: usize| format!("{} No. {number}", TEAS[number % 4]);
            let number = asked.path.strip_prefix(&changed("/p/".into())).map(str::parse::<usize>);
            match (&*asked.path, number) {
                ("/", _) => links(["/list?page=1"]),
                ("/list?page=1", _) => {
                    let link = |number| format!("<a href=/p/{number}>{}</a>", name(number));
                    html(changed((10..30).map(link).collect()))
                }
                (_, Some(Ok(number))) => html(changed(format!(
                    "<h1>{}</h1><b class=sku>T-{number}</b> <b class=price>{number}.50</b> \
                     <b class=stock>{}</b><table><tr><th>Maker<td>Farm {}</table>",
                    name(number),
                    number * 7,
                    number + 500
                ))),
                _ => status(404),
            }
        });
        let store = Self { site, folder: tempfile::tempdir().unwrap(), job: job.into(), changes };
        store.run("--again -O a.jsonl").expect(0, "");
        store
    }

    fn change(&self, changes: Changes) {
        *self.changes.lock().unwrap() = changes;
    }

    fn run(&self, words: &str) -> Ran {
        let words =
            format!("{} --delay 0 --retries 0 --job {} {words}", self.site.url("/"), self.job);
        run(&mut example("shop", self.folder.path(), &words))
    }
}

fn edits(ran: &Ran) -> Vec<&str> {
    ran.out.lines().filter(|line| line.starts_with("- ") || line.starts_with("+ ")).collect()
}

/// `stored` gives all that the job holds.
fn repairs_a_redesign(store: &Store, stored: &dyn Fn() -> String) {
    assert!(store.run("--repair").expect(0, "").out.starts_with("Nothing to change"));
    store.change(&[("class=price", "class=cost"), ("class=stock>", "class=left>Only ")]);
    store.run("--again -O a.jsonl").expect(3, "--repair proposes what to edit");

    let (before, requests) = (stored(), store.site.requests());
    let ran = store.run("--again -O a.jsonl --repair").expect(0, "");
    let [old_price, price, old_stock, stock] = edits(&ran)[..] else { panic!("{}", ran.out) };
    assert_eq!([old_price, price], [r#"- #[css(".price")]"#, r#"+ #[css(".cost")]"#]);
    assert_eq!(old_stock, r#"- #[css(".stock")]"#);
    assert!(stock.starts_with(r#"+ #[css(".left", re = "#), "{stock}");
    assert!(ran.out.starts_with("Product.price\n"), "{}", ran.out);
    assert!(ran.out.contains(".50\"\n    after:  \""), "{}", ran.out);
    // robots.txt, the start page, the list and three products.
    assert_eq!(store.site.requests() - requests, 6);
    assert!(stored() == before, "the job has changed");
}

#[test]
fn a_redesign_is_repaired_from_a_folder() {
    let store = Store::after_a_sound_day("state");
    repairs_a_redesign(&store, &|| {
        let files = std::fs::read_dir(store.folder.path().join("state")).unwrap();
        let files = files.map(|file| file.unwrap().path());
        // A reader leaves SQLite's index of the log, and may leave an empty log.
        let files = files.filter(|file| !file.to_string_lossy().ends_with("-shm"));
        let bytes =
            files.map(|file| std::fs::read(file).unwrap()).filter(|bytes| !bytes.is_empty());
        sorted(bytes.map(|bytes| format!("{bytes:?}"))).concat()
    });
}

#[test]
#[cfg(feature = "redis")]
#[ignore = "needs redis-server"]
fn a_redesign_is_repaired_from_redis() {
    let redis = Redis::start("--enable-debug-command yes");
    let store = Store::after_a_sound_day(&redis.url());
    repairs_a_redesign(&store, &|| {
        let digest = redis.call("DEBUG DIGEST");
        assert!(!digest.contains("ERR"), "{digest}");
        digest
    });
}

#[test]
fn pages_that_have_moved_get_a_pattern_and_are_still_repaired() {
    let store = Store::after_a_sound_day("state");
    store.change(&[("/p/", "/tea/no-"), ("class=sku", "class=code")]);
    let ran = store.run("--repair").expect(0, "404");
    assert_eq!(
        edits(&ran),
        [
            r#"- allow(r"/p/\d+$")"#,
            r#"+ allow(r"/tea/no-\d+$")"#,
            r#"- #[css(".sku")]"#,
            r#"+ #[css(".code")]"#
        ],
        "{}",
        ran.out
    );
}

#[test]
fn what_is_gone_gets_no_proposal() {
    let store = Store::after_a_sound_day("state");
    store.change(&[("<b class=stock>", "<!--"), ("</b><table>", "--><table>")]);
    let ran = store.run("--repair").expect(1, "");
    assert!(ran.out.starts_with("Product.stock\n  no proposal: it no longer finds"), "{}", ran.out);
    assert!(edits(&ran).is_empty(), "{}", ran.out);

    store.change(&[("<a href=", "<a data-to=")]);
    let ran = store.run("--repair").expect(1, "");
    assert!(ran.out.contains("its pattern no longer takes the site's links"), "{}", ran.out);
}

#[test]
fn it_needs_a_job_with_a_sound_run() {
    let shop = Shop::new(20);
    shop.run("--repair").expect(2, "--repair needs the --job");
    shop.run("--repair --job state").expect(2, "state");
    assert!(!shop.has("state"));
    shop.run("--job state --max-pages 2");
    shop.run("--repair --job state").expect(1, "no page of a sound run");
}
