//! The DevTools protocol: commands, their replies and each tab's events, on one connection.
//!
//! No domain is enabled unless it is asked for, since each one's events cost the browser time.

use std::sync::{Arc, Mutex};

use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use foldhash::HashMap;
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};

use super::error::RenderError;
use crate::crawl::base::lock;

/// A tab's requests. They end when the tab closes or crashes.
pub(super) type Requests = mpsc::UnboundedReceiver<EventRequestPaused>;
type Reply = Result<Box<RawValue>, String>;

pub(super) struct Connection {
    outbox: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    /// Each command that awaits its reply, with its tab.
    commands: HashMap<u64, (Option<String>, oneshot::Sender<Reply>)>,
    tabs: HashMap<String, mpsc::UnboundedSender<EventRequestPaused>>,
    is_closed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
    method: Option<&'a str>,
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Connection {
    pub async fn open(address: &str) -> Result<Arc<Self>, Box<dyn std::error::Error>> {
        let authority = address.trim_start_matches("ws://").split('/').next().unwrap_or_default();
        let stream = TcpStream::connect(authority).await?;
        stream.set_nodelay(true)?;
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let connecting =
            async_tungstenite::tokio::client_async_with_config(address, stream, Some(config));
        let (mut sender, mut receiver) = connecting.await?.0.split();
        let (outbox, mut unsent) = mpsc::unbounded_channel::<String>();
        let connection = Arc::new(Self { outbox, routes: Mutex::default() });
        let weak = Arc::downgrade(&connection);
        tokio::spawn(async move {
            let write = async {
                while let Some(text) = unsent.recv().await
                    && sender.send(Message::text(text)).await.is_ok()
                {}
            };
            let read = async {
                while let Some(Ok(message)) = receiver.next().await {
                    if let (Message::Text(text), Some(connection)) = (message, weak.upgrade()) {
                        connection.receive(&text);
                    }
                }
            };
            tokio::select! { () = write => {}, () = read => {} }
            if let Some(connection) = weak.upgrade() {
                *lock(&connection.routes) = Routes { is_closed: true, ..Routes::default() };
            }
        });
        Ok(connection)
    }

    /// Sends a command to a tab, or else to the browser, whether or not its reply is awaited.
    pub fn send<C: Command>(
        &self,
        tab: Option<&str>,
        command: C,
    ) -> impl Future<Output = Result<C::Response, RenderError>> + use<C> {
        let (sender, reply) = oneshot::channel();
        let method = command.identifier();
        let mut routes = lock(&self.routes);
        routes.last_id += 1;
        let id = routes.last_id;
        let is_open = !routes.is_closed && tab.is_none_or(|tab| routes.tabs.contains_key(tab));
        routes.commands.extend(is_open.then(|| (id, (tab.map(String::from), sender))));
        drop(routes);
        let mut message = json!({ "id": id, "method": method, "params": command });
        if let Some(tab) = tab {
            message["sessionId"] = tab.into();
        }
        let _ = self.outbox.send(message.to_string());
        async move {
            let reply = reply.await.unwrap_or_else(|_| Err("the tab has closed".into()));
            reply
                .and_then(|reply| serde_json::from_str(reply.get()).map_err(|it| it.to_string()))
                .map_err(|reason| RenderError::Crash(format!("{method}: {reason}")))
        }
    }

    pub fn attach(&self, tab: &str) -> Requests {
        let (sender, requests) = mpsc::unbounded_channel();
        lock(&self.routes).tabs.insert(tab.into(), sender);
        requests
    }

    /// Ends the tab's requests, and the wait of each of its commands.
    pub fn detach(&self, tab: &str) {
        let mut routes = lock(&self.routes);
        routes.tabs.remove(tab);
        routes.commands.retain(|_, (owner, _)| owner.as_deref() != Some(tab));
    }

    pub fn is_closed(&self) -> bool {
        self.outbox.is_closed()
    }

    pub async fn closed(&self) {
        self.outbox.closed().await;
    }

    fn receive(&self, text: &str) {
        let Ok(incoming) = serde_json::from_str::<Incoming>(text) else { return };
        if let Some((_, sender)) =
            incoming.id.and_then(|id| lock(&self.routes).commands.remove(&id))
        {
            let refusal = || incoming.error.map(|error| error.message).unwrap_or_default();
            let _ = sender.send(incoming.result.ok_or_else(refusal));
            return;
        }
        let params = incoming.params.map_or("", RawValue::get);
        match (incoming.method.unwrap_or_default(), incoming.session_id) {
            ("Fetch.requestPaused", Some(tab)) => match serde_json::from_str(params) {
                Ok(paused) => {
                    if let Some(requests) = lock(&self.routes).tabs.get(tab) {
                        let _ = requests.send(paused);
                    }
                }
                Err(error) => tracing::warn!("cannot read a request of the browser's: {error}"),
            },
            // A dialog stops its page. These are of frames, and ask before leaving.
            ("Page.javascriptDialogOpening", tab) => {
                drop(self.send(tab, HandleJavaScriptDialogParams::new(true)));
            }
            ("Inspector.targetCrashed" | "Inspector.detached", Some(tab)) => self.detach(tab),
            _ => {}
        }
    }
}
