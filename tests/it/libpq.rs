//! The Postgres feed connects as libpq does.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::feed_safety::crawl;
use crate::support::*;

/// A server whose table `entry` notes how each row's connection was made.
struct Witness {
    postgres: Postgres,
    site: Site,
    home: tempfile::TempDir,
}

impl Witness {
    fn new() -> Self {
        let postgres = Postgres::start();
        postgres.query(
            "CREATE FUNCTION how() RETURNS text LANGUAGE sql AS $$ \
               SELECT concat(CASE WHEN ssl THEN 'tls' ELSE 'plain' END, client_dn) \
               FROM pg_stat_ssl WHERE pid = pg_backend_pid() $$; \
             CREATE TABLE entry (url text, title text, how text DEFAULT how())",
        );
        Self { postgres, site: Site::tree(1, 0), home: tempfile::tempdir().unwrap() }
    }

    /// `variables` are `NAME=VALUE`, parted by spaces. They override a login to this server.
    fn crawl(&self, url: &str, variables: &str) -> Ran {
        let mut command = crawl(&self.site, self.home.path(), &format!("-O {url}"));
        let all = format!(
            "PGHOST=127.0.0.1 PGPORT={} PGUSER=ann PGPASSWORD={PASSWORD} PGDATABASE=postgres {variables}",
            self.postgres.port
        );
        command.env("HOME", self.home.path());
        let ran = run(command.envs(all.split_whitespace().flat_map(|pair| pair.split_once('='))));
        assert!(!ran.err.contains(PASSWORD), "{}", ran.err);
        ran
    }

    #[track_caller]
    fn connects(&self, url: &str, variables: &str, how: &str) {
        self.postgres.query("DELETE FROM entry");
        self.crawl(url, variables).expect(0, "");
        assert_eq!(self.postgres.query("SELECT how FROM entry").trim(), how, "{url} {variables}");
    }

    fn file(&self, name: &str) -> String {
        self.postgres.folder.path().join(name).display().to_string()
    }
}

#[test]
#[ignore = "needs Postgres"]
fn the_url_overrides_the_variables_and_what_cannot_be_honoured_is_named() {
    let witness = Witness::new();
    let port = witness.postgres.port;
    witness.postgres.query("CREATE DATABASE shop");
    witness.crawl("postgres://", "PGSSLMODE=disable PGDATABASE=shop").expect(0, "");
    assert_eq!(witness.postgres.query("SELECT count(*) FROM entry"), "0\n");
    witness.crawl("postgres:///shop?sslmode=disable -o a.jsonl", "").expect(0, "");

    let closed = free_port();
    let listed = format!("postgres://127.0.0.1:{closed},127.0.0.1:{port}/postgres?sslmode=disable");
    witness.connects(&listed, "PGDATABASE=none PGSSLMODE=require PGPORT=1", "plain");
    witness.connects("postgres://?sslmode=disable&keepalives_count=0", "", "plain");
    witness.connects("postgres://ann@/postgres", &format!("PGHOST={}", witness.file("")), "plain");
    witness.connects("postgres://db.invalid", "PGHOSTADDR=127.0.0.1 PGSSLMODE=disable", "plain");

    let requests = witness.site.requests();
    for (url, variables, name) in [
        ("postgres://", "PGSERVICE=shop", "PGSERVICE"),
        ("postgres://", "PGSSLMODE=required", "PGSSLMODE"),
        ("postgres://", "PGGSSENCMODE=require", "PGGSSENCMODE"),
        ("postgres://", "PGSSLMINPROTOCOLVERSION=TLSv1.3", "PGSSLMINPROTOCOLVERSION"),
        ("postgres://", "PGSSLROOTCERT=missing.pem", "missing.pem"),
        ("postgres://?sslcrl=a.crl", "", "sslcrl"),
        ("postgres://?ssl_mode=require", "", "ssl_mode"),
    ] {
        witness.crawl(url, variables).expect(2, name);
    }
    assert_eq!(witness.site.requests(), requests);
}

#[test]
#[ignore = "needs Postgres"]
fn a_refused_login_is_not_tried_on_the_next_server() {
    let (first, second) = (Witness::new(), Witness::new());
    first.postgres.query("CREATE ROLE bob LOGIN SUPERUSER PASSWORD 'other'");
    second.postgres.query(&format!("CREATE ROLE bob LOGIN SUPERUSER PASSWORD '{PASSWORD}'"));
    let ports = [&first, &second].map(|witness| witness.postgres.port);
    let url = format!("postgres://bob@127.0.0.1:{},127.0.0.1:{}", ports[0], ports[1]);
    first.crawl(&url, "PGSSLMODE=disable").expect(1, "password authentication failed");
    assert_eq!(second.postgres.query("SELECT count(*) FROM entry"), "0\n");
}

#[test]
#[ignore = "needs Postgres"]
fn the_password_file_is_read_unless_others_can() {
    let witness = Witness::new();
    let file = witness.home.path().join(".pgpass");
    witness.postgres.query(r"CREATE ROLE bob LOGIN SUPERUSER PASSWORD 'a:b\c'");
    let port = witness.postgres.port;
    let lines =
        format!("# bob\n*:1:*:*:no\n*:*:*:ann:no\n127.0.0.1:{port}:*:bob:a\\:b\\\\c\r\n*:*:*:*:no");
    fs::write(&file, lines).unwrap();
    let variables = "PGUSER=bob PGPASSWORD= PGSSLMODE=disable";
    fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
    witness.crawl("postgres://", variables).expect(1, "chmod 600");
    fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    witness.connects("postgres://", variables, "plain");
    fs::rename(&file, witness.home.path().join("other")).unwrap();
    witness.connects("postgres://", &format!("{variables} PGPASSFILE=other"), "plain");
}

#[test]
#[ignore = "needs Postgres"]
fn each_sslmode_is_kept_to() {
    let witness = Witness::new();
    // Marked as an authority's, as `openssl req -x509` makes them.
    let certify = |name: &str| {
        let mut params = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(
            witness.file(&format!("{name}cert.pem")),
            params.self_signed(&key).unwrap().pem(),
        )
        .unwrap();
        fs::write(witness.file(&format!("{name}key.pem")), key.serialize_pem()).unwrap();
    };
    certify("");
    certify("other-");
    witness.postgres.restart();
    let root = format!("PGSSLROOTCERT={}", witness.file("cert.pem"));
    let other_root = format!("PGSSLROOTCERT={}", witness.file("other-cert.pem"));
    let misnamed = "PGHOST=db.invalid PGHOSTADDR=127.0.0.1";
    for mode in ["", "prefer", "require", "verify-ca", "verify-full"] {
        witness.connects("postgres://", &format!("PGSSLMODE={mode} {root}"), "tls");
        for root in ["", &other_root] {
            witness
                .crawl("postgres://", &format!("PGSSLMODE={mode} {root}"))
                .expect(1, "certificate");
        }
    }
    witness.connects("postgres://?sslmode=verify-ca", &format!("{misnamed} {root}"), "tls");
    witness
        .crawl("postgres://?sslmode=verify-full", &format!("{misnamed} {root}"))
        .expect(1, "not valid for name");

    witness.connects("postgres://", "PGSSLMODE=allow", "plain");
    fs::write(
        witness.file("data/pg_hba.conf"),
        "hostssl all bob 127.0.0.1/32 scram-sha-256\nhost all ann 127.0.0.1/32 scram-sha-256",
    )
    .unwrap();
    witness.postgres.query(&format!("CREATE ROLE bob LOGIN SUPERUSER PASSWORD '{PASSWORD}'"));
    witness.postgres.restart();
    witness.connects("postgres://bob@", "PGSSLMODE=allow", "tls");

    witness.postgres.query("ALTER SYSTEM SET ssl = off");
    witness.postgres.restart();
    witness.connects("postgres://", "", "plain");
    for mode in ["require", "verify-ca", "verify-full"] {
        witness
            .crawl("postgres://", &format!("PGSSLMODE={mode} {root}"))
            .expect(1, "does not support TLS");
    }
}

#[test]
#[ignore = "needs Postgres"]
fn a_client_certificate_is_sent() {
    let witness = Witness::new();
    let certificate = witness.file("cert.pem");
    witness.postgres.query(&format!("ALTER SYSTEM SET ssl_ca_file = '{certificate}'"));
    witness.postgres.restart();
    let key = witness.file("key.pem");
    let variables = format!("PGSSLROOTCERT={certificate} PGSSLCERT={certificate} PGSSLKEY={key}");
    witness.connects("postgres://", &variables, "tls/CN=rcgen self signed cert");
}

#[test]
#[ignore = "needs Postgres"]
fn the_variables_complete_a_url_that_has_a_host() {
    let witness = Witness::new();
    let url = format!("postgres://ann:{PASSWORD}@127.0.0.1:{}", witness.postgres.port);
    witness.postgres.query("CREATE DATABASE ann");
    witness.postgres.query("ALTER SYSTEM SET ssl = off");
    witness.postgres.restart();
    witness.crawl(&url, "PGSSLMODE=require").expect(1, "does not support TLS");
    // Without PGDATABASE, the rows would go to the database that is named after the role.
    witness.connects(&url, "PGDATABASE=postgres", "plain");
}
