//! What a visit asks of the coordinator before it ends, since only that may touch the store.

use tokio::sync::{mpsc, oneshot};

use crate::crawl::net::NoPage;
use crate::crawl::store::{Candidate, Entry, Key, Lease, Seen};
use crate::extract::Fingerprint;

pub(super) enum Message {
    Claim { lease: Lease, key: Key, moved: Box<Entry>, reply: oneshot::Sender<Seen> },
    Offer { candidates: Vec<Candidate>, reply: oneshot::Sender<()> },
    Deaths { request: Fingerprint, deaths: Option<u32>, reply: oneshot::Sender<()> },
}

#[derive(Clone)]
pub(super) struct Inbox(pub mpsc::Sender<Message>);

impl Inbox {
    pub async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>) -> Message,
    ) -> Result<T, NoPage> {
        let (reply, answer) = oneshot::channel();
        self.0.send(message(reply)).await.or(Err(NoPage::Stopping))?;
        answer.await.or(Err(NoPage::Stopping))
    }

    pub fn offer_blocking(&self, candidates: Vec<Candidate>) -> Result<(), NoPage> {
        let (reply, done) = oneshot::channel();
        self.0.blocking_send(Message::Offer { candidates, reply }).or(Err(NoPage::Stopping))?;
        done.blocking_recv().or(Err(NoPage::Stopping))
    }
}
