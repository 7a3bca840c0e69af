//! Runs programs and servers.

use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn run(command: &mut Command) -> Ran {
    finish(start(command))
}

pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

#[cfg(unix)]
pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        assert!(Instant::now() < deadline, "this never came to pass");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Ran {
    /// Asserts the exit status, and that standard error has `part`.
    #[track_caller]
    pub fn expect(self, status: i32, part: &str) -> Self {
        assert!(
            self.status == Some(status) && self.err.contains(part),
            "{:?}, wanted {status} and {part:?}:\n{}",
            self.status,
            self.err
        );
        self
    }
}

pub fn free_port() -> u16 {
    static GIVEN: AtomicU32 = AtomicU32::new(0);
    // The system gives higher ones to any socket, so another test could take one before its server.
    const PORTS: Range<u32> = 20_000..32_768;
    let first = std::process::id().wrapping_mul(997) % PORTS.len() as u32;
    let next = || PORTS.start + (first + GIVEN.fetch_add(1, Relaxed)) % PORTS.len() as u32;
    let is_free = |&port: &u16| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok();
    PORTS.map(|_| next() as u16).find(is_free).unwrap()
}

/// A real server that a test has started, and that ends with it.
pub struct Server(Child);

impl Server {
    pub fn start(command: &mut Command, port: u16) -> Self {
        let started = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let server =
            Self(started.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")));
        wait_until(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
