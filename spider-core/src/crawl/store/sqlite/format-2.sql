-- What format 2 adds to format 1. A new job gets both in turn.
ALTER TABLE job ADD run TEXT;
ALTER TABLE items ADD page INTEGER;
ALTER TABLE items ADD key BLOB;
CREATE TABLE kept_items (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, row TEXT, page INTEGER, key BLOB
);
CREATE TABLE lists (run INTEGER, name TEXT, number INTEGER, value TEXT NOT NULL, PRIMARY KEY (run, name, number));
CREATE TABLE samples (run INTEGER, name TEXT, value TEXT NOT NULL, PRIMARY KEY (run, name));
CREATE TABLE shares (worker TEXT PRIMARY KEY, value TEXT NOT NULL);
