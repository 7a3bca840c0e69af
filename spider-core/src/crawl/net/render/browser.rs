//! One Chromium, cut off from the network.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::detection::default_executable;
use tokio::process::Command;
use tokio::time::timeout;

use super::error::RenderError;
use super::process::Process;
use super::protocol::Connection;
use super::tab::Tab;
use crate::crawl::base::lock;
use crate::crawl::net::identity::SessionId;
use crate::crawl::settings::Settings;

const LAUNCH_TIMEOUT: Duration = Duration::from_secs(60);
/// A tab that takes longer to empty is closed, as when its page is in an endless loop.
const EMPTYING_TIMEOUT: Duration = Duration::from_secs(2);
/// A tab's process grows with its pages.
const PAGES_A_TAB: usize = 100;

/// Chromium reads only one such list.
const DISABLED_FEATURES: &[&str] = &[
    // Every tab goes where it is sent.
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades",
    // A page is gone before the next one begins, in the same process and frame.
    "BackForwardCache,PaintHolding,ProactivelySwapBrowsingInstance,RenderDocument",
    // Each window would start processes for what nobody sees.
    "SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    "MediaRouter,OptimizationHints,Translate,TranslateUI",
];

const FLAGS: &[&str] = &[
    "--headless=new",
    "--remote-debugging-port=0",
    "--enable-automation",
    "--hide-scrollbars",
    "--lang=en_US",
    "--mute-audio",
    // Every tab runs at full speed.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    // It needs nothing of the machine, and does nothing of its own accord.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-dev-shm-usage",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    // These stop what cannot be intercepted: WebSockets, workers and WebRTC.
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub(super) struct Browser {
    connection: Arc<Connection>,
    /// The one that has waited longest is first.
    idle: Mutex<Vec<Lent>>,
    process: Process,
}

/// A tab serves one session, since it may keep that session's scripts in memory.
pub(super) struct Lent {
    pub tab: Tab,
    session: SessionId,
    origins: Vec<String>,
    pages: usize,
}

impl Browser {
    pub async fn launch(settings: &Settings) -> Result<Self, String> {
        let named = settings.fetching.browser.clone();
        let program = named.map_or_else(|| default_executable(Default::default()), Ok)?;
        let mut command = Command::new(program);
        command.args(FLAGS).arg(format!("--user-agent={}", settings.fetching.user_agent));
        command.arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")));
        // Chromium refuses to run its sandbox as root.
        #[cfg(unix)]
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        let mut process = Process::spawn(command).map_err(|error| error.to_string())?;
        let connect = async {
            let address = process.address().await?;
            Connection::open(&address).await.map_err(|error| error.to_string())
        };
        let connection = timeout(LAUNCH_TIMEOUT, connect)
            .await
            .map_err(|_| "it was not ready within a minute")??;
        Ok(Self { connection, idle: Mutex::default(), process })
    }

    /// An empty tab. One that has shown the same origin has a process ready for it.
    pub async fn lend(&self, session: &SessionId, origin: &String) -> Result<Lent, RenderError> {
        {
            let mut idle = lock(&self.idle);
            let is_own = |lent: &Lent| lent.session == *session;
            let best = idle.iter().position(|lent| is_own(lent) && lent.origins.contains(origin));
            if let Some(at) = best.or_else(|| idle.iter().position(is_own)) {
                return Ok(idle.remove(at));
            }
        }
        let late = |_| RenderError::Crash("no tab was ready within a minute".into());
        let tab = timeout(LAUNCH_TIMEOUT, Tab::open(&self.connection)).await.map_err(late)??;
        Ok(Lent { tab, session: session.clone(), origins: Vec::new(), pages: 0 })
    }

    /// Keeps a tab that has shown these origins, if it can be emptied. At most `most` are kept.
    pub async fn take_back(&self, lent: Lent, origins: Vec<String>, most: usize) {
        let lent = Lent { origins, pages: lent.pages + 1, ..lent };
        let empty = timeout(EMPTYING_TIMEOUT, lent.tab.empty(lent.origins.clone()));
        if lent.pages < PAGES_A_TAB && empty.await == Ok(Some(())) {
            let mut idle = lock(&self.idle);
            idle.push(lent);
            let surplus = idle.len().saturating_sub(most);
            idle.drain(..surplus);
        }
    }

    pub fn has_exited(&self) -> bool {
        self.connection.is_closed()
    }

    pub async fn exit(&self) {
        self.connection.closed().await;
    }

    pub async fn close(self) {
        self.process.end().await;
    }
}
