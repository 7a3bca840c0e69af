//! One Chromium, cut off from the network.

use std::time::Duration;

use chromiumoxide::Page as Tab;
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use chromiumoxide::cdp::browser_protocol::network::Cookie;
use chromiumoxide::cdp::browser_protocol::storage::GetCookiesParams;
use chromiumoxide::cdp::browser_protocol::target::CreateTargetParams;
use chromiumoxide::detection::default_executable;
use chromiumoxide::error::CdpError;
use chromiumoxide::handler::HandlerConfig;
use chromiumoxide::handler::viewport::Viewport;
use futures_util::StreamExt;
use tokio::process::Command;
use tokio::sync::watch;

use super::process::Process;
use crate::crawl::settings::Settings;

const LAUNCH_TIMEOUT: Duration = Duration::from_secs(60);

const FLAGS: &[&str] = &[
    "--headless=new",
    "--remote-debugging-port=0",
    "--enable-automation",
    "--hide-scrollbars",
    "--lang=en_US",
    "--mute-audio",
    // Every tab runs at full speed, and goes where it is sent.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-features=HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,TranslateUI",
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
    "--password-store=basic",
    "--use-mock-keychain",
    // These stop what cannot be intercepted: WebSockets, workers and WebRTC.
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub(super) struct Browser {
    connection: chromiumoxide::Browser,
    /// Its sender lives as long as the connection.
    connected: watch::Receiver<()>,
    process: Process,
}

impl Browser {
    pub async fn launch(settings: &Settings) -> Result<Self, String> {
        let named = settings.fetching.browser.clone();
        let program = named.map_or_else(|| default_executable(Default::default()), Ok)?;
        let mut command = Command::new(program);
        command.args(FLAGS).arg(format!("--user-agent={}", settings.fetching.user_agent));
        // Chromium refuses to run its sandbox as root.
        #[cfg(unix)]
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        let mut process = Process::spawn(command).map_err(|error| error.to_string())?;
        let config = HandlerConfig {
            ignore_https_errors: false,
            request_intercept: true,
            viewport: Some(Viewport { width: 1366, height: 768, ..Viewport::default() }),
            ..HandlerConfig::default()
        };
        let connect = async {
            let address = process.address().await?;
            let connected = chromiumoxide::Browser::connect_with_config(address, config).await;
            connected.map_err(|error| error.to_string())
        };
        let (connection, mut handler) = tokio::time::timeout(LAUNCH_TIMEOUT, connect)
            .await
            .map_err(|_| "it was not ready within a minute")??;
        let (alive, connected) = watch::channel(());
        tokio::spawn(async move {
            while let Some(Ok(())) = handler.next().await {}
            drop(alive);
        });
        Ok(Self { connection, connected, process })
    }

    pub async fn new_context(&self) -> Result<Context<'_>, CdpError> {
        let id = self.connection.create_browser_context(Default::default()).await?;
        Ok(Context { connection: &self.connection, id })
    }

    pub fn has_exited(&self) -> bool {
        self.connected.has_changed().is_err()
    }

    pub async fn exit(&self) {
        let _ = self.connected.clone().changed().await;
    }

    pub async fn close(self) {
        self.process.end().await;
    }
}

/// Cookies and storage of their own, as a private window has.
pub(super) struct Context<'a> {
    connection: &'a chromiumoxide::Browser,
    id: BrowserContextId,
}

impl Context<'_> {
    pub async fn new_tab(&self) -> Result<Tab, CdpError> {
        let mut blank = CreateTargetParams::new("about:blank");
        blank.browser_context_id = Some(self.id.clone());
        self.connection.new_page(blank).await
    }

    /// All of them. A tab can tell only those that go to its own URL.
    pub async fn cookies(&self) -> Result<Vec<Cookie>, CdpError> {
        let all = GetCookiesParams { browser_context_id: Some(self.id.clone()) };
        Ok(self.connection.execute(all).await?.result.cookies)
    }

    pub async fn dispose(self) -> Result<(), CdpError> {
        self.connection.dispose_browser_context(self.id).await
    }
}
