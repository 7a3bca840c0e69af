//! Ties a session to one proxy, since a site may tie its cookies to the address that got them.

use std::sync::Mutex;

use url::Url;

use crate::crawl::base::lock;

pub(crate) struct Tether(Mutex<State>);

#[derive(Default)]
struct State {
    /// Its place among the crawl's proxies.
    index: usize,
    /// A proxy that the spider has chosen, which it never leaves.
    own: Option<Url>,
    is_tied: bool,
    has_login: bool,
    /// Whether a site has seen it at this proxy.
    is_used: bool,
    /// How often it has left a proxy that was used, so far and before its latest login.
    moves: u32,
    moves_at_login: u32,
}

/// Which proxy a request is to take.
pub(super) enum Way {
    InTurn,
    At(usize),
    Own(Url),
}

impl Tether {
    /// Unless it `is_tied` from the start, it is once its session logs in.
    pub(super) fn new(index: usize, is_tied: bool) -> Self {
        Self(Mutex::new(State { index, is_tied, ..State::default() }))
    }

    pub(super) fn way(&self) -> Way {
        let state = lock(&self.0);
        match &state.own {
            Some(url) => Way::Own(url.clone()),
            None if state.is_tied || state.has_login => Way::At(state.index),
            None => Way::InTurn,
        }
    }

    /// The proxy that it keeps to, among those of the crawl.
    pub(super) fn index(&self) -> usize {
        lock(&self.0).index
    }

    pub(super) fn set_own(&self, proxy: Url) {
        lock(&self.0).own = Some(proxy);
    }

    pub(super) fn note_use(&self) {
        lock(&self.0).is_used = true;
    }

    /// Of the requests that find a proxy dead together, only the first moves the session.
    pub(super) fn move_on(&self, from: usize, to: usize) {
        let state = &mut *lock(&self.0);
        if state.index == from && from != to {
            state.index = to;
            state.moves += u32::from(std::mem::take(&mut state.is_used));
        }
    }

    pub(super) fn note_login_request(&self) {
        lock(&self.0).has_login = true;
    }

    /// Whether its session's login sends any request.
    pub fn has_login(&self) -> bool {
        lock(&self.0).has_login
    }

    pub fn moves(&self) -> u32 {
        lock(&self.0).moves
    }

    /// A login has succeeded that began after this many `moves`.
    pub fn note_login(&self, moves: u32) {
        lock(&self.0).moves_at_login = moves;
    }

    /// Whether it has moved since its login, so that a site may take it for a guest.
    pub fn is_adrift(&self) -> bool {
        let state = lock(&self.0);
        state.has_login && state.moves != state.moves_at_login
    }
}
