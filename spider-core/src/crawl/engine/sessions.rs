//! The crawl's sessions: which one fetches an entry, and what a job keeps of them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::login::Login;
use crate::crawl::base::{CrawlResult, lock};
use crate::crawl::net::{Network, NoPage, Renderer, Session, SessionId, Trail, Tries};
use crate::crawl::spider::Handler;
use crate::crawl::store::{Candidate, Entry, Note, Store};

pub(super) struct Sessions {
    network: Arc<Network>,
    spider: Arc<dyn Handler>,
    renderer: Arc<Renderer>,
    first: Arc<Login>,
    others: Mutex<Others>,
}

/// Each is made at first use.
#[derive(Default)]
struct Others {
    all: HashMap<SessionId, Arc<Login>>,
    /// Those that may have changes to save, so that saving does not look at all.
    used: BTreeMap<SessionId, Arc<Login>>,
    /// How many of them have a key. They are given the proxies in turn.
    keys: usize,
}

impl Sessions {
    pub fn new(network: Arc<Network>, spider: Arc<dyn Handler>, renderer: Arc<Renderer>) -> Self {
        let session = Session::new(Arc::clone(&network), Some(Arc::clone(&spider) as _));
        let session = session.drawing_with(Arc::clone(&renderer) as _);
        let first = Arc::new(Login::new(session, Arc::clone(&spider)));
        Self { network, spider, renderer, first, others: Mutex::default() }
    }

    fn count(&self) -> usize {
        self.network.settings.fetching.sessions
    }

    fn get(&self, id: SessionId) -> Arc<Login> {
        if id == SessionId::FIRST {
            return Arc::clone(&self.first);
        }
        let Others { all, used, keys } = &mut *lock(&self.others);
        let login = all.entry(id.clone()).or_insert_with(|| {
            let turn = id.index().unwrap_or(*keys);
            *keys += usize::from(id.key().is_some());
            let hook = Some(Arc::clone(&self.spider) as _);
            let session = Session::with_id(Arc::clone(&self.network), hook, id.clone(), turn);
            let session = session.drawing_with(Arc::clone(&self.renderer) as _);
            Arc::new(Login::new(session, Arc::clone(&self.spider)))
        });
        Arc::clone(used.entry(id).or_insert_with(|| Arc::clone(login)))
    }

    /// The session that is to fetch `entry`. If that is one of several `--sessions`, its route
    /// then says which.
    pub fn of(&self, entry: &mut Entry) -> Arc<Login> {
        if let Some(key) = entry.request.extras.as_ref().and_then(|extras| extras.session.clone()) {
            return self.get(SessionId::Key(key));
        } else if self.count() == 1 {
            return Arc::clone(&self.first);
        }
        // What a sitemap lists has no page whose session it could keep.
        let by_chance = || entry.request.fingerprint().0 as u16;
        let index = self.network.roster.pick(entry.route.session.unwrap_or_else(by_chance).into());
        entry.route.session = u16::try_from(index).ok();
        self.get(SessionId::Index(index))
    }

    /// Start requests take turns.
    pub fn deal(&self, seed: &mut Entry, place: usize) {
        seed.route.session = u16::try_from(place % self.count()).ok().filter(|_| self.count() > 1);
    }

    /// Hands an entry without a key to the next session, unless `tried` of them are all.
    pub fn pass_on(&self, entry: &mut Entry, tried: usize) -> bool {
        let index = entry.route.session.filter(|_| entry.request.session().is_none());
        let Some(index) = index.filter(|_| tried < self.count()) else { return false };
        self.deal(entry, usize::from(index) + 1);
        true
    }

    /// Gives each new key its proxy before a request with it is queued, so that all of a job's
    /// workers agree on that.
    pub fn introduce(&self, candidates: &[Candidate]) {
        if self.network.settings.fetching.proxies.len() > 1 {
            let keys =
                candidates.iter().filter_map(|one| one.entry.request.extras().session.clone());
            keys.for_each(|key| _ = self.get(SessionId::Key(key)));
        }
    }

    /// Logs in the session that takes the first start URL. A block is left to the pages to wait out.
    pub async fn log_in_first(&self) -> CrawlResult {
        let login = self.get(SessionId::Index(self.network.roster.pick(0)));
        let mut result = login.ready().await;
        if let Err(NoPage::Failed(block)) = result {
            let tries = Tries { may_leave: true, ..Tries::default() };
            result = Err(login.session.reject(block, Trail::default(), tries).await);
        }
        if let Err(NoPage::Fatal(error)) = result { Err(error) } else { Ok(()) }
    }

    /// Gives the store what has changed.
    pub fn save(&self, store: &mut dyn Store) -> CrawlResult {
        let mut used = Vec::new();
        // One that only the two maps hold is in no visit, and so will not change again.
        lock(&self.others).used.retain(|_, login| {
            let is_in_use = Arc::strong_count(login) > 2;
            used.push(Arc::clone(login));
            is_in_use
        });
        for Login { session, .. } in [&self.first].into_iter().chain(&used).map(|login| &**login) {
            let id = &session.identity.id;
            if let Some(note) = session.take_note() {
                store.put_note(Note::Session, &name_of(id), Some(&note))?;
            }
            for (key, cookie) in session.identity.jar.take_changes() {
                let (note, name) = match id {
                    SessionId::Index(0) => (Note::Cookie, key),
                    _ => (Note::SessionCookie, format!("{}\n{key}", name_of(id))),
                };
                store.put_note(note, &name, cookie.as_deref())?;
            }
        }
        Ok(())
    }

    /// Takes in what earlier processes, or other workers, have saved.
    pub fn restore(&self, store: &mut dyn Store) -> CrawlResult {
        for (name, note) in store.new_notes(Note::Session)? {
            if let Some((login, note)) = self.named(&name).zip(note) {
                login.session.restore_note(&note);
            }
        }
        for (key, cookie) in store.new_notes(Note::Cookie)? {
            self.first.session.identity.jar.restore(&key, cookie.as_deref());
        }
        for (name, cookie) in store.new_notes(Note::SessionCookie)? {
            if let Some((name, key)) = name.split_once('\n')
                && let Some(login) = self.named(name)
            {
                login.session.identity.jar.restore(key, cookie.as_deref());
            }
        }
        Ok(())
    }

    /// `None` for one of more `--sessions` than there are now.
    fn named(&self, name: &str) -> Option<Arc<Login>> {
        Some(self.get(match name.strip_prefix('=') {
            Some(key) => SessionId::Key(key.into()),
            None => SessionId::Index(name.parse().ok().filter(|&index| index < self.count())?),
        }))
    }
}

/// Jobs store these. A key has no line break.
fn name_of(id: &SessionId) -> String {
    match id {
        SessionId::Index(index) => index.to_string(),
        SessionId::Key(key) => format!("={key}"),
    }
}

/// Keeps a link in the session of the page that it is on.
pub(super) fn keep_in_session(link: &mut Candidate, page: &Entry) {
    link.entry.route.session = page.route.session;
    link.entry.request.inherit_session(page.request.extras().session.as_ref());
    if let Some(key) = &mut link.key {
        key.fingerprint = key.fingerprint.in_session(page.request.session());
    }
}
