PRAGMA application_id = 1414754410;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE active (id INTEGER PRIMARY KEY, host TEXT NOT NULL, priority INTEGER NOT NULL, entry TEXT NOT NULL);
CREATE TABLE failures (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, cause TEXT NOT NULL, detail TEXT NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE items (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, row TEXT);
INSERT INTO "items" VALUES(1,'Entry','{"url":"https://shop.example/item/1","title":"1"}',NULL);
INSERT INTO "items" VALUES(2,'Entry','{"url":"https://shop.example/item/5","title":"5"}',NULL);
INSERT INTO "items" VALUES(3,'Entry','{"url":"https://shop.example/item/3","title":"3"}',NULL);
INSERT INTO "items" VALUES(4,'Entry','{"url":"https://shop.example/item/4","title":"4"}',NULL);
INSERT INTO "items" VALUES(5,'Entry','{"url":"https://shop.example/item/2","title":"2"}',NULL);
CREATE TABLE job (id TEXT NOT NULL, spider TEXT NOT NULL, counts TEXT NOT NULL, last_entry INTEGER NOT NULL);
INSERT INTO "job" VALUES('290bbfcfa33884c0','site','{"active":0,"done":5,"failed":0,"items":5,"parked":0,"waiting":0}',5);
CREATE TABLE notes (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
INSERT INTO "notes" VALUES('cookie','shop.example
/
visit','{"raw_cookie":"visit=1; Path=/","path":["/",true],"domain":{"HostOnly":"shop.example"},"expires":"SessionEnd"}');
INSERT INTO "notes" VALUES('feed','/srv/shop/a.jsonl','{"check":9824054704183162130,"has_items":true,"lead":"","length":250,"position":5}');
CREATE TABLE parked (
    id INTEGER PRIMARY KEY, fingerprint BLOB UNIQUE, tag INTEGER, depth INTEGER NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE queue (
    host TEXT, priority INTEGER, id INTEGER, entry TEXT NOT NULL,
    PRIMARY KEY (host, priority DESC, id)
) WITHOUT ROWID;
CREATE TABLE seen (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE seen_lately (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "seen_lately" VALUES(X'0E61468F806F1418E8B2FF50AD45450C',0);
INSERT INTO "seen_lately" VALUES(X'25AF4E264BA0942F47E807614A71EFE4',1);
INSERT INTO "seen_lately" VALUES(X'78F2A86B8E4786D82A06EE1C22182F7E',0);
INSERT INTO "seen_lately" VALUES(X'9A762E2607E4587A838F833954C42D86',0);
INSERT INTO "seen_lately" VALUES(X'DD037BED52E1EEA0C5F8FE322DBCF0A0',0);
COMMIT;
