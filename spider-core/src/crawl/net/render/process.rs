//! The browser's process and its profile, neither of which outlasts the spider.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

const PROFILE_PREFIX: &str = "typed-spider-profile-";
/// The file in a profile that its spider keeps locked.
const LOCK: &str = "spider.lock";
/// A younger profile may be about to be locked.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Waits for the end of its input, which comes however the spider ends. Then it kills the process
/// group `$1`, and removes the profile `$2` and the folder of the socket that the profile links to.
const WATCHDOG: &str = r#"
trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$1"
socket=$(readlink "$2/SingletonSocket") &&
    rm -f -- "$socket" "${socket%/*}/SingletonCookie" && rmdir -- "${socket%/*}"
rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }
"#;

/// Dropping it kills the browser too, but does not wait.
pub(super) struct Process {
    watchdog: Option<Child>,
    browser: Child,
    profile: PathBuf,
    _lock: File,
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        remove_abandoned_profiles();
        let profile = tempfile::Builder::new().prefix(PROFILE_PREFIX).tempdir()?;
        let lock = File::create(profile.path().join(LOCK))?;
        // Where files cannot be locked, no profile is taken for abandoned either.
        let _ = lock.try_lock();
        let mut flag = std::ffi::OsString::from("--user-data-dir=");
        flag.push(profile.path());
        // A group of its own takes in any wrapper script and helpers, and is spared Ctrl-C.
        #[cfg(unix)]
        command.process_group(0);
        command.arg(flag).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let browser = command.kill_on_drop(true).spawn()?;
        let profile = profile.keep();
        let watchdog = browser.id().filter(|_| cfg!(unix)).and_then(|id| watch(id, &profile));
        Ok(Self { watchdog, browser, profile, _lock: lock })
    }

    /// The URL at which the browser takes commands, or else its last words.
    pub async fn address(&mut self) -> Result<String, String> {
        let output = self.browser.stderr.take().ok_or("it has no output")?;
        let mut lines = BufReader::new(output).split(b'\n');
        let mut last = String::new();
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = String::from_utf8_lossy(line.trim_ascii());
            if let Some((_, address)) = line.split_once("DevTools listening on ") {
                return Ok(address.into());
            } else if !line.is_empty() {
                last = format!(", saying: {line}");
            }
        }
        Err(format!("it has exited{last}"))
    }

    pub async fn end(mut self) {
        if let Some(watchdog) = &mut self.watchdog {
            // This closes its input first.
            let _ = watchdog.wait().await;
        }
        let _ = self.browser.kill().await;
        let _ = tokio::fs::remove_dir_all(&self.profile).await;
    }
}

/// Starts the watchdog, since only another process can act once this one is killed. It is in a
/// group of its own, so that it outlives a signal to the spider's.
fn watch(group: u32, profile: &Path) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCHDOG, "watchdog", &group.to_string()]).arg(profile);
    #[cfg(unix)]
    shell.process_group(0);
    let watchdog = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let warn = |error: &io::Error| {
        tracing::warn!(
            "cannot run /bin/sh ({error}), so the browser would outlive a killed spider"
        );
    };
    watchdog.inspect_err(warn).ok()
}

/// A profile is left behind if its watchdog dies with the spider, as in a container that is killed.
fn remove_abandoned_profiles() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        let is_old = || {
            let age = entry.metadata().ok().and_then(|data| data.modified().ok()?.elapsed().ok());
            age.is_some_and(|age| age > ABANDONED_AFTER)
        };
        let is_unlocked =
            || match File::options().write(true).read(true).open(entry.path().join(LOCK)) {
                Ok(lock) => lock.try_lock().is_ok(),
                Err(error) => error.kind() == io::ErrorKind::NotFound,
            };
        let is_profile = entry.file_name().to_string_lossy().starts_with(PROFILE_PREFIX);
        if is_profile && is_old() && is_unlocked() {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
