//! Three accounts through three real proxies, on a shop that ties each login to its address.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use crate::support::*;

const USERS: [&str; 3] = ["ann", "bob", "cy"];
const PRODUCTS: usize = 60;
/// A login lapses, without a redirect, after this many products.
const GOOD_FOR: usize = 25;

#[derive(Default)]
struct Books {
    /// By cookie: its address, its user once it has one, and how many products it has seen.
    visitors: HashMap<String, (IpAddr, Option<usize>, usize)>,
    addresses: BTreeSet<(usize, IpAddr)>,
    served: usize,
    lapses: usize,
    /// Requests that brought a cookie from another address.
    strays: usize,
    /// The shop stalls once it has served this many products.
    stalls_at: Option<usize>,
}

struct Shop {
    site: Site,
    books: Arc<Mutex<Books>>,
    proxies: Vec<(Server, String)>,
    folder: tempfile::TempDir,
}

fn answer(books: &mut Books, asked: &Asked) -> Reply {
    let cookie = asked.header("cookie").unwrap_or_default();
    if asked.path == "/login" && asked.method == "GET" {
        let cookie = format!("id={}", books.visitors.len());
        books.visitors.insert(cookie.clone(), (asked.from, None, 0));
        let headers = [&*format!("Set-Cookie: {cookie}"), "Content-Type: text/html"];
        return reply(200, &headers, "<form method=post><input name=user></form>");
    }
    let visitor = books.visitors.get_mut(cookie);
    books.strays += usize::from(visitor.as_ref().is_some_and(|known| known.0 != asked.from));
    let visitor = visitor.filter(|known| known.0 == asked.from);
    let Some(number) = asked.path.strip_prefix("/item/") else {
        if let Some(visitor) = visitor.filter(|_| asked.method == "POST") {
            visitor.1 = USERS.iter().position(|user| asked.body.ends_with(user.as_bytes()));
            books.addresses.extend(visitor.1.map(|user| (user, asked.from)));
        }
        return links((1..=PRODUCTS).map(|number| format!("/item/{number}")));
    };
    books.served += 1;
    let user = visitor.and_then(|(_, user, seen)| {
        *seen += 1;
        books.lapses += usize::from(*seen == GOOD_FOR + 1);
        user.filter(|_| *seen <= GOOD_FOR)
    });
    match user {
        Some(user) => html(format!("<h1>{number}</h1><p class=price>{}{number}", user + 1)),
        None => html(format!("<h1>{number}</h1><p class=price>999<p class=guest>Log in")),
    }
}

/// One that reaches the shop from 127.0.0.`source`.
fn start_proxy(source: u8, folder: &Path) -> (Server, String) {
    let (port, source) = (free_port(), format!("127.0.0.{source}"));
    let (scheme, mut command) = if source.ends_with('2') {
        let config = folder.join("tinyproxy.conf");
        let text = format!("Port {port}\nListen 127.0.0.1\nBind {source}\nMaxClients 50\n");
        std::fs::write(&config, text).unwrap();
        let mut command = Command::new("tinyproxy");
        command.args(["-d", "-c"]).arg(config);
        ("http", command)
    } else {
        let mut command = Command::new("microsocks");
        command.args(["-i", "127.0.0.1", "-b", &source, "-p", &port.to_string()]);
        ("socks5", command)
    };
    (Server::start(&mut command, port), format!("{scheme}://127.0.0.1:{port}"))
}

impl Shop {
    fn open(stalls_at: usize) -> Self {
        let books = Arc::new(Mutex::new(Books { stalls_at: Some(stalls_at), ..Books::default() }));
        let shared = Arc::clone(&books);
        let site = Site::new(move |asked| {
            wait_until(|| !shared.lock().unwrap().is_stalled());
            answer(&mut shared.lock().unwrap(), asked)
        });
        let folder = tempfile::tempdir().unwrap();
        let proxies = (2..=4).map(|source| start_proxy(source, folder.path())).collect();
        Self { site, books, proxies, folder }
    }

    fn start(&self, words: &str) -> Child {
        let mut command = example("accounts", self.folder.path(), words);
        command.args(self.proxies.iter().flat_map(|(_, url)| ["--proxy", url]));
        start(command.env("SHOP", &self.site.origin))
    }

    fn at_the_stall(&self, step: impl FnOnce()) {
        wait_until(|| self.books.lock().unwrap().is_stalled());
        step();
        self.books.lock().unwrap().stalls_at = None;
    }

    fn kill_midway(&self, mut child: Child) {
        self.at_the_stall(|| {
            // A feed is written after a commit, so the job has begun.
            let feed = self.folder.path().join("a.jsonl");
            wait_until(|| feed.metadata().is_ok_and(|file| file.len() > 0));
            child.kill().and_then(|()| child.wait()).unwrap();
        });
    }

    /// Gives how many pairs of an account and an address the shop has seen.
    fn check(&self) -> usize {
        let feed = std::fs::read_to_string(self.folder.path().join("a.jsonl")).unwrap();
        let offers = USERS.iter().zip(1..).flat_map(|(user, digit)| {
            (1..=PRODUCTS)
                .map(move |n| format!(r#"{{"account":"{user}","name":"{n}","price":{digit}{n}}}"#))
        });
        assert_eq!(sorted(feed.lines()), sorted(offers));
        let books = self.books.lock().unwrap();
        assert!(books.lapses > 0);
        assert_eq!(books.strays, 0);
        assert_eq!(books.addresses.iter().map(|pair| pair.1).collect::<BTreeSet<_>>().len(), 3);
        books.addresses.len()
    }
}

impl Books {
    fn is_stalled(&self) -> bool {
        self.stalls_at.is_some_and(|count| self.served >= count)
    }
}

#[test]
#[ignore = "needs tinyproxy and microsocks"]
fn each_account_gets_its_own_prices_across_a_kill_and_lapsed_logins() {
    let mut shop = Shop::open(100);
    shop.kill_midway(shop.start("--job state -o a.jsonl"));
    // The job knows each session's proxy, wherever that is in the list.
    shop.proxies.rotate_left(1);
    finish(shop.start("--job state -o a.jsonl")).expect(0, "180 items");
    assert_eq!(shop.check(), 3);
}

#[test]
#[cfg(feature = "redis")]
#[ignore = "needs tinyproxy, microsocks and redis-server"]
fn each_account_gets_its_own_prices_from_two_workers_after_a_kill() {
    let (mut shop, redis) = (Shop::open(100), Redis::start(""));
    let words = |feed| format!("--job {} -o {feed}", redis.url());
    shop.kill_midway(shop.start(&words("a.jsonl")));
    redis.end_leases();
    shop.proxies.rotate_left(1);
    // A worker that came after the run's end would be refused, so the shop waits for both.
    shop.books.lock().unwrap().stalls_at = Some(0);
    let workers = ["a.jsonl", "b.jsonl"].map(|feed| shop.start(&words(feed)));
    shop.at_the_stall(|| wait_until(|| shop.folder.path().join("b.jsonl").exists()));
    workers.into_iter().for_each(|worker| _ = finish(worker).expect(0, "180 items"));
    assert_eq!(shop.check(), 3);
}

#[test]
#[ignore = "needs tinyproxy and microsocks"]
fn an_account_whose_proxy_dies_logs_in_again_through_another() {
    // By then, no account can have finished.
    let mut shop = Shop::open(30);
    let child = shop.start("-o a.jsonl");
    let doomed = shop.proxies.pop();
    shop.at_the_stall(|| drop(doomed));
    finish(child).expect(0, "180 items");
    assert_eq!(shop.check(), 4);
}
