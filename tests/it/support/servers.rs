//! Redis and Postgres, each started for one test on a free port of loopback.

#![allow(dead_code, reason = "each feature uses a part")]

use std::io::{Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::{Server, free_port, run, wait_until};

pub const PASSWORD: &str = "hunter2";
const NOBODY: u32 = 65534;

pub fn is_root() -> bool {
    tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0
}

/// A folder with `cert.pem` and `key.pem` for 127.0.0.1.
fn folder_with_certificate() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    for (name, pem) in
        [("cert.pem", made.cert.pem()), ("key.pem", made.signing_key.serialize_pem())]
    {
        std::fs::write(folder.path().join(name), pem).unwrap();
        std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o600))
            .unwrap();
    }
    folder
}

pub struct Redis {
    server: Option<Server>,
    pub folder: TempDir,
    port: u16,
    pub tls_port: u16,
    flags: &'static str,
}

impl Redis {
    pub fn start(flags: &'static str) -> Self {
        let (folder, port, tls_port) = (folder_with_certificate(), free_port(), free_port());
        let mut redis = Self { server: None, folder, port, tls_port, flags };
        redis.restart();
        redis
    }

    /// By `kill -9`.
    pub fn restart(&mut self) {
        let Self { port, tls_port, flags, .. } = *self;
        let words = format!(
            "--bind 127.0.0.1 --port {port} --requirepass {PASSWORD} --tls-port {tls_port} \
             --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no {flags}"
        );
        self.server = None;
        let mut command = Command::new("redis-server");
        command.current_dir(&self.folder).args(words.split_whitespace()).args(["--save", ""]);
        self.server = Some(Server::start(&mut command, port));
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    /// `commands` are as redis-cli reads them, one a line.
    pub fn call(&self, commands: &str) -> String {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(commands.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut client = Command::new("redis-cli");
        client.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]).stdin(input);
        run(client.env("REDISCLI_AUTH", PASSWORD)).expect(0, "").out.trim_end().into()
    }

    /// Spares a test the 15 s until the leases of dead workers run out.
    pub fn end_leases(&self) {
        for worker in self.call("ZRANGE typed-spider:workers 0 -1").lines() {
            self.call(&format!("ZADD typed-spider:workers XX 0 {worker}"));
        }
    }
}

pub struct Postgres {
    pub folder: TempDir,
    pub port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let postgres = Self { folder: folder_with_certificate(), port: free_port() };
        std::fs::write(postgres.folder.path().join("password"), PASSWORD).unwrap();
        for name in ["", "cert.pem", "key.pem"].into_iter().filter(|_| is_root()) {
            std::os::unix::fs::chown(postgres.folder.path().join(name), Some(NOBODY), None)
                .unwrap();
        }
        postgres.tool(
            "initdb",
            "-D data -U ann -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync",
        );
        let settings = format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\n\
             ssl = on\nssl_cert_file = '../cert.pem'\nssl_key_file = '../key.pem'\ntimezone = UTC\n",
            postgres.port,
            postgres.folder.path().display()
        );
        std::fs::write(postgres.folder.path().join("data/postgresql.conf"), settings).unwrap();
        postgres.tool("pg_ctl", "-D data -l log start");
        postgres
    }

    /// As after a crash.
    pub fn restart(&self) {
        self.tool("pg_ctl", "-D data -l log -m immediate restart");
    }

    pub fn url(&self, sslmode: &str) -> String {
        format!("postgres://ann:{PASSWORD}@127.0.0.1:{}/postgres?sslmode={sslmode}", self.port)
    }

    pub fn query(&self, sql: &str) -> String {
        psql(&self.url("disable"), sql)
    }

    /// pgbouncer with one connection, which it hands on after each transaction, and its URL.
    pub fn pooler(&self) -> (Server, String) {
        let port = free_port();
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=ann password={PASSWORD}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n",
            self.port
        );
        std::fs::write(self.folder.path().join("pgbouncer.ini"), settings).unwrap();
        let server = Server::start(&mut self.command("pgbouncer", "pgbouncer.ini"), port);
        (server, format!("postgres://ann@127.0.0.1:{port}/postgres"))
    }

    pub fn wait_for_rows(&self, table: &str, count: usize) {
        wait_until(|| !self.query(&format!("SELECT to_regclass('{table}')")).trim().is_empty());
        wait_until(|| self.query(&format!("SELECT count(*) >= {count} FROM {table}")) == "t\n");
    }

    fn tool(&self, name: &str, words: &str) {
        let mut ran = run(&mut self.command(name, words));
        ran.err += &std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        ran.expect(0, "");
    }

    /// Debian keeps the server's programs off PATH, and they refuse to run as root.
    fn command(&self, name: &str, words: &str) -> Command {
        let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let installed = versions
            .map(|version| version.path().join("bin").join(name))
            .chain([PathBuf::from("/usr/sbin").join(name)])
            .find(|path| path.exists());
        let mut command = Command::new(installed.unwrap_or(PathBuf::from(name)));
        command.current_dir(&self.folder).args(words.split_whitespace());
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

/// One line for each row.
pub fn psql(url: &str, sql: &str) -> String {
    let mut psql = Command::new("psql");
    run(psql.args([url, "-XAtqc", sql]).env("PGCLIENTENCODING", "UTF8")).expect(0, "").out
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", "-D data -m immediate stop").output();
    }
}
