-- Format 1 of a job. `entry` columns hold a request and its route as JSON.
CREATE TABLE job (id TEXT NOT NULL, spider TEXT NOT NULL, counts TEXT NOT NULL, last_entry INTEGER NOT NULL);
CREATE TABLE seen (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE seen_lately (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE queue (
    host TEXT, priority INTEGER, id INTEGER, entry TEXT NOT NULL,
    PRIMARY KEY (host, priority DESC, id)
) WITHOUT ROWID;
CREATE TABLE active (id INTEGER PRIMARY KEY, host TEXT NOT NULL, priority INTEGER NOT NULL, entry TEXT NOT NULL);
CREATE TABLE parked (
    id INTEGER PRIMARY KEY, fingerprint BLOB UNIQUE, tag INTEGER, depth INTEGER NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE failures (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, cause TEXT NOT NULL, detail TEXT NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE items (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, row TEXT);
CREATE TABLE notes (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
