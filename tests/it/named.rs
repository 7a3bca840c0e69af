//! Requests that name their callback, `start.nofollow()`, and asking for JSON.

use typed_spider::prelude::*;

use crate::rules::{Note, note};
use crate::support::*;

/// Starts from its settings' URLs, and from these requests.
struct Namer<const IS_REBUILT: bool>(Settings, Vec<Request>);

impl<const IS_REBUILT: bool> Spider for Namer<IS_REBUILT> {
    type Item = Note;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(self.1.clone())
    }
}

rules! {
    for Namer<false>;
    start.nofollow() => home,
    allow() => linked,
    named => tea,
    named.accept_status(404) => pot,
}

rules! {
    for Namer<true>;
    named.follow() => pot,
    allow("/other") => follow,
    named => tea,
}

impl Namer<false> {
    async fn home(&self, page: &Page) -> Vec<Request> {
        let get = |path| Request::from(page.url().join(path).unwrap());
        let tea = callback!(tea);
        vec![
            get("/a").to(tea),
            get("/a").to(tea),
            get("/a").to(callback!(Self::pot)),
            get("/old").to(tea),
        ]
    }

    async fn linked(&self, page: &Page) -> Note {
        note(format!("linked {}", page.url().path()))
    }
}

impl<const IS_REBUILT: bool> Namer<IS_REBUILT> {
    async fn tea(&self, page: &Page) -> Note {
        note(format!("tea {}", page.url().path()))
    }

    async fn pot(&self, page: &Page) -> Note {
        note(format!("pot {}", page.url().path()))
    }
}

fn site() -> Site {
    Site::new(|asked| match &*asked.path {
        "/" => links(["/link"]),
        "/old" => redirect("/new"),
        "/gone" => status(404),
        _ => html(""),
    })
}

fn texts(notes: Vec<Note>) -> Vec<String> {
    sorted(notes.into_iter().map(|note| note.text))
}

#[tokio::test]
async fn a_request_goes_to_the_callback_that_it_names_and_start_follows_no_link() {
    let site = site();
    let gone = Request::get(site.url("/gone")).to(callback!(Namer::<false>::pot));
    let (notes, summary) = try_collect(Namer::<false>(from(site.url("/")), vec![gone])).await;
    assert_eq!(texts(notes), ["linked /", "pot /a", "pot /gone", "tea /a", "tea /new"]);
    assert_eq!((summary.unwrap().failed(), site.hits("/link")), (0, 0));
}

#[tokio::test]
async fn the_name_survives_a_resume_with_other_rules() {
    let site = site();
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path());
    let first = try_collect(Namer::<false>(settings.clone().max_pages(1), Vec::new())).await;
    assert_eq!(texts(first.0), ["linked /"]);
    let resumed = try_collect(Namer::<true>(settings, Vec::new())).await;
    assert_eq!(texts(resumed.0), ["pot /a", "tea /a", "tea /new"]);
}

#[tokio::test]
async fn a_name_beside_a_value_or_of_another_spider_is_a_bad_request() {
    struct Muddler(Settings);
    impl Spider for Muddler {
        type Item = Note;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Muddler; start => home, named => other, carrying(u8) => other }
    impl Muddler {
        async fn home(&self, page: &Page) -> (Note, Request, Request<u8>) {
            let get = || Request::get(page.url());
            (
                note("home"),
                get().to(callback!(Namer<true>::tea)),
                get().to(callback!(other)).carry(1),
            )
        }

        async fn other(&self) {}
    }

    let site = site();
    let summary = try_collect(Muddler(from(site.url("/")))).await.1.unwrap();
    assert_eq!((causes(&summary), site.hits("/")), (vec![("bad request", 2)], 1));
}

#[tokio::test]
async fn json_is_asked_for_through_redirects_and_changes_no_fingerprint() {
    let far = Site::new(|_| html(""));
    let target = far.url("/far");
    let site = Site::new(move |asked| match &*asked.path {
        "/moved" => redirect(&target),
        "/posted" => reply(303, &["Location: /result"], ""),
        _ => html(""),
    });
    let get = |path| Request::get(site.url(path));
    let post = |path| Request::post(site.url(path));
    assert_eq!(get("/a").accept_json().fingerprint(), get("/a").fingerprint());
    assert_eq!(post("/a").json(1).fingerprint(), post("/a").body("text/plain", "1").fingerprint());
    let requests = vec![
        get("/moved").accept_json(),
        post("/posted").json(1),
        post("/own").header("accept", "text/csv").json(1),
    ];
    try_collect(Namer::<false>(from(site.url("/")), requests)).await.1.unwrap();
    let wants = |site: &Site, path| {
        site.asked(path)[0].header("accept").unwrap().split(',').next().unwrap().to_owned()
    };
    let json = [
        wants(&site, "/moved"),
        wants(&far, "/far"),
        wants(&site, "/posted"),
        wants(&site, "/result"),
    ];
    assert_eq!(json, ["application/json"; 4]);
    assert_eq!([wants(&site, "/own"), wants(&site, "/")], ["text/csv", "text/html"]);
}
