//! One Chromium process, cut off from the network.

use std::time::Duration;

use chromiumoxide::BrowserConfig;
use chromiumoxide::handler::viewport::Viewport;
use futures_util::StreamExt;
use tokio::sync::watch;

use crate::Settings;

const FLAGS: [&str; 8] = [
    "disable-background-networking",
    "disable-component-update",
    "disable-domain-reliability",
    "disable-gpu",
    "disable-quic",
    "no-proxy-server",
    // These stop what cannot be intercepted: WebSockets, workers and WebRTC.
    "host-resolver-rules=MAP * ~NOTFOUND",
    "webrtc-ip-handling-policy=disable_non_proxied_udp",
];

pub(super) struct Browser {
    pub process: chromiumoxide::Browser,
    /// Its sender lives as long as the connection.
    connected: watch::Receiver<()>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub async fn launch(settings: &Settings) -> Result<Self, String> {
        let profile = tempfile::tempdir().map_err(|error| error.to_string())?;
        let mut config = BrowserConfig::builder()
            .new_headless_mode()
            .respect_https_errors()
            .disable_https_first()
            .enable_request_intercept()
            .user_data_dir(profile.path())
            .viewport(Viewport { width: 1366, height: 768, ..Viewport::default() })
            .args(FLAGS)
            .arg(("user-agent", &*settings.user_agent));
        if let Some(program) = &settings.browser {
            config = config.chrome_executable(program);
        }
        // Chromium refuses to run its sandbox as root.
        #[cfg(unix)]
        if rustix::process::geteuid().is_root() {
            config = config.no_sandbox();
        }
        let launched = chromiumoxide::Browser::launch(config.build()?).await;
        let (process, mut handler) = launched.map_err(|error| error.to_string())?;
        let (connection, connected) = watch::channel(());
        tokio::spawn(async move {
            while let Some(Ok(())) = handler.next().await {}
            drop(connection);
        });
        Ok(Self { process, connected, _profile: profile })
    }

    pub fn has_exited(&self) -> bool {
        self.connected.has_changed().is_err()
    }

    pub async fn exit(&self) {
        let _ = self.connected.clone().changed().await;
    }

    /// If it does not go when asked, dropping it kills it.
    pub async fn close(mut self) {
        let close = async {
            let _ = self.process.close().await;
            self.process.wait().await
        };
        let _ = tokio::time::timeout(Duration::from_secs(2), close).await;
    }
}
