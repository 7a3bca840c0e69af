//! The tests that every store passes.

use url::Url;

use std::ffi::OsStr;

use super::*;
use crate::crawl::base::{Failure, Record};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Counts;
use crate::extract::{Fingerprint, Request};

type Reopen<'a> = &'a dyn Fn() -> Box<dyn Store>;

fn key(name: &str, tag: i64) -> Key {
    Key { fingerprint: Fingerprint::of_bytes(name.as_bytes()), tag: tag.into() }
}

fn entry(request: Request<impl Sized>) -> Entry {
    Entry {
        request: request.parts,
        route: Route::default(),
        depth: 0,
        emitted: Vec::new(),
        claimed: None,
    }
}

fn link(url: &str) -> Candidate {
    Candidate { entry: entry(Request::get(url)), key: Some(key(url, 0)), is_parked: false }
}

fn record(json: &str) -> Record {
    Record { kind: "Item".into(), json: json.into(), row: None }
}

fn take_all(store: &mut dyn Store, host: &str) -> Vec<String> {
    std::iter::from_fn(|| store.take(host).unwrap())
        .map(|(_, entry)| entry.request.url.path().into())
        .collect()
}

fn filters_duplicates(open: Reopen) {
    let store = &mut *open();
    let other_tag = Candidate { key: Some(key("http://a/1", 7)), ..link("http://a/1") };
    let unfiltered = Candidate { key: None, ..link("http://a/1") };
    let seen =
        store.offer(vec![link("http://a/1"), link("http://a/1"), other_tag, unfiltered]).unwrap();
    assert_eq!(seen, [Seen::New, Seen::Same, Seen::Differs, Seen::New]);
    assert_eq!(take_all(store, "a"), ["/1", "/1"]);
}

fn orders_each_host_by_priority_then_age(open: Reopen) {
    let store = &mut *open();
    let with = |url: &str, priority| Candidate {
        entry: entry(Request::get(url).priority(priority)),
        ..link(url)
    };
    let urls = [
        ("http://a/1", 0),
        ("http://b/2", 9),
        ("http://a/3", i32::MIN),
        ("http://a/4", i32::MAX),
        ("http://a/5", 0),
    ];
    store.offer(urls.map(|(url, priority)| with(url, priority)).into()).unwrap();
    let mut hosts = store.woken_hosts().unwrap();
    hosts.sort();
    assert_eq!(hosts, ["a", "b"]);
    assert_eq!(take_all(store, "a"), ["/4", "/1", "/5", "/3"]);
    store.offer(vec![link("http://a/6")]).unwrap();
    assert!(store.woken_hosts().unwrap().contains(&"a".into()));
}

fn keeps_every_part_of_a_request(open: Reopen) {
    let store = &mut *open();
    let request = Request::post("http://a/?q=%ff")
        .header("x-key", b"\xe9")
        .body("a/b", &b"\0\xff"[..])
        .offsite()
        .carry([1]);
    let matched = Some(Box::new(Url::parse("http://a/old").unwrap()));
    let route = Route {
        role: Role::Start,
        is_seed: true,
        rule: Some(u64::MAX),
        matched,
        ..Route::default()
    };
    let original = Entry {
        route,
        depth: 3,
        emitted: vec![u64::MAX],
        claimed: Some(u128::MAX),
        ..entry(request)
    };
    store.offer(vec![Candidate { entry: original.clone(), key: None, is_parked: false }]).unwrap();
    let (_, taken) = store.take("a").unwrap().unwrap();
    assert!(
        taken.request.url == original.request.url
            && taken.request.extras() == original.request.extras()
    );
    assert!(taken.route == original.route && (taken.depth, taken.emitted) == (3, original.emitted));
    assert_eq!(taken.claimed, original.claimed);
}

fn finishes_a_page_with_its_items_and_links(open: Reopen) {
    let store = &mut *open();
    store.offer(vec![link("http://a/")]).unwrap();
    let (lease, _) = store.take("a").unwrap().unwrap();
    let sku = Some(key("sku", 0).fingerprint);
    let variant = Record { row: Some("{}".into()), ..record("3") };
    let items = vec![(sku, record("1")), (sku, record("2")), (None, variant.clone())];
    let finished = Finished {
        requests: vec![link("http://a/"), link("http://a/next")],
        items,
        ..Finished::default()
    };
    assert!(!store.has_seen(key("sku", 0).fingerprint).unwrap());
    let accepted = store.finish(lease, finished).unwrap().unwrap();
    assert!(store.has_seen(key("sku", 0).fingerprint).unwrap());
    assert_eq!(accepted.requests, [Seen::Same, Seen::New]);
    assert_eq!(accepted.items, [Seen::New, Seen::Same, Seen::New]);
    store.commit().unwrap();
    assert_eq!(
        store.counts().unwrap(),
        Counts { waiting: 1, done: 1, items: 2, ..Counts::default() }
    );
    assert_eq!(store.items(0, 1).unwrap(), [record("1")]);
    store.release_items(1);
    assert_eq!(store.items(1, 9).unwrap(), [variant]);
}

fn resumes_where_a_redirect_led(open: Reopen) {
    let mut store = open();
    store.offer(vec![link("http://a/old"), link("http://a/alias")]).unwrap();
    for expected in [Seen::New, Seen::Same] {
        let (lease, _) = store.take("a").unwrap().unwrap();
        assert_eq!(
            store.claim(lease, key("http://b/new", 0), link("http://b/new").entry).unwrap(),
            expected
        );
    }
    store.commit().unwrap();
    drop(store);

    let store = &mut *open();
    assert_eq!(store.woken_hosts().unwrap().len(), 2);
    assert_eq!([take_all(store, "a"), take_all(store, "b")], [["/alias"], ["/new"]]);
}

fn keeps_failures_and_parked_links_until_asked(open: Reopen) {
    let mut store = open();
    store.offer(vec![link("http://a/broken")]).unwrap();
    let (lease, taken) = store.take("a").unwrap().unwrap();
    let deep = |url, depth| Candidate {
        entry: Entry { depth, ..link(url).entry },
        is_parked: true,
        ..link(url)
    };
    let failure = Some((Failure::of_status(&taken.request.url, 500), taken));
    let requests = vec![deep("http://a/2", 2), deep("http://a/2", 2), deep("http://a/3", 3)];
    store.finish(lease, Finished { requests, failure, ..Finished::default() }).unwrap();
    store.commit().unwrap();
    drop(store);

    let store = &mut *open();
    assert_eq!(store.counts().unwrap(), Counts { failed: 1, parked: 2, ..Counts::default() });
    store.requeue(false, Some(2)).unwrap();
    assert_eq!(take_all(store, "a"), ["/2"]);
    store.requeue(true, Some(2)).unwrap();
    assert_eq!(take_all(store, "a"), ["/broken"]);
    assert_eq!(store.counts().unwrap(), Counts { active: 2, parked: 1, ..Counts::default() });
}

fn keeps_notes_and_its_identity(open: Reopen) {
    let mut store = open();
    let id = store.job_id().unwrap().to_owned();
    for (name, value) in [("a", Some("1")), ("b", Some("2")), ("a", None), ("b", Some("3"))] {
        store.put_note(Note::Cookie, name, value).unwrap();
    }
    store.commit().unwrap();
    drop(store);

    let store = &mut *open();
    let mut notes = store.new_notes(Note::Cookie).unwrap();
    notes.retain(|(_, value)| value.is_some());
    assert_eq!(notes, [("b".into(), Some("3".into()))]);
    assert!(
        store.new_notes(Note::Cookie).unwrap().is_empty()
            && store.new_notes(Note::Origin).unwrap().is_empty()
    );
    assert_eq!(store.job_id(), Some(&*id));
}

macro_rules! run {
    ($with_store:ident, $test:ident $($rest:ident)* $(, #[$mark:meta])?) => {
        #[test]
        $(#[$mark])?
        fn $test() {
            $with_store(super::$test);
        }
        run!($with_store, $($rest)* $(, #[$mark])?);
    };
    ($with_store:ident, $(, #[$mark:meta])?) => {};
}

macro_rules! suite {
    ($with_store:ident $(, #[$mark:meta])?) => {
        run!($with_store, filters_duplicates orders_each_host_by_priority_then_age
            keeps_every_part_of_a_request finishes_a_page_with_its_items_and_links $(, #[$mark])?);
    };
    ($with_store:ident, lasting $(, #[$mark:meta])?) => {
        suite!($with_store $(, #[$mark])?);
        run!($with_store, resumes_where_a_redirect_led keeps_failures_and_parked_links_until_asked
            keeps_notes_and_its_identity $(, #[$mark])?);
    };
}

fn open_job(job: impl AsRef<OsStr>) -> Box<dyn Store> {
    open_store(&Settings::new("test").job(job)).unwrap()
}

mod memory {
    fn with_store(test: fn(super::Reopen)) {
        test(&|| super::open_store(&crate::Settings::new("test")).unwrap());
    }

    suite!(with_store);
}

mod sqlite {
    fn with_store(test: fn(super::Reopen)) {
        let folder = tempfile::tempdir().unwrap();
        test(&|| super::open_job(folder.path()));
    }

    suite!(with_store, lasting);
}

#[cfg(feature = "redis")]
mod redis {
    use std::net::{TcpListener, TcpStream};
    use std::process::{Child, Command, Stdio};

    struct Server(Child);

    impl Drop for Server {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    fn with_store(test: fn(super::Reopen)) {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let flags = ["--bind", "127.0.0.1", "--save", "", "--port", &address.port().to_string()];
        let mut server =
            Server(Command::new("redis-server").args(flags).stdout(Stdio::null()).spawn().unwrap());
        while TcpStream::connect(address).is_err() {
            assert!(server.0.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        test(&|| super::open_job(format!("redis://{address}")));
    }

    suite!(with_store, lasting, #[ignore = "needs redis-server"]);
}
