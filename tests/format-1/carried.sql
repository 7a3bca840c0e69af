-- A job of the example list_and_detail, stopped after six pages. It must open in every later release.
PRAGMA application_id = 1414754410;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE active (id INTEGER PRIMARY KEY, host TEXT NOT NULL, priority INTEGER NOT NULL, entry TEXT NOT NULL);
CREATE TABLE failures (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, cause TEXT NOT NULL, detail TEXT NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE items (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, row TEXT);
INSERT INTO "items" VALUES(1,'Tea','{"name":"Blend 0","price":0.5}',NULL);
INSERT INTO "items" VALUES(2,'Tea','{"name":"Blend 1","price":1.5}',NULL);
INSERT INTO "items" VALUES(3,'Tea','{"name":"Blend 2","price":2.5}',NULL);
INSERT INTO "items" VALUES(4,'Tea','{"name":"Blend 3","price":3.5}',NULL);
INSERT INTO "items" VALUES(5,'Tea','{"name":"Blend 4","price":4.5}',NULL);
CREATE TABLE job (id TEXT NOT NULL, spider TEXT NOT NULL, counts TEXT NOT NULL, last_entry INTEGER NOT NULL);
INSERT INTO "job" VALUES('6cb208a34a93711d','shop','{"active":0,"done":6,"failed":0,"items":5,"parked":0,"waiting":6}',12);
CREATE TABLE notes (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE parked (
    id INTEGER PRIMARY KEY, fingerprint BLOB UNIQUE, tag INTEGER, depth INTEGER NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE queue (
    host TEXT, priority INTEGER, id INTEGER, entry TEXT NOT NULL,
    PRIMARY KEY (host, priority DESC, id)
) WITHOUT ROWID;
INSERT INTO "queue" VALUES('shop.example',0,7,'{"url":"https://shop.example/tea/5","route":{"rule":4057545461274332705},"depth":1,"extras":{"method":"GET","headers":[],"body":"","priority":0,"allow_duplicate":false,"offsite":false,"carried":"{\"url\":\"https://shop.example/tea/5\",\"price\":5.5}"}}');
INSERT INTO "queue" VALUES('shop.example',0,8,'{"url":"https://shop.example/tea/6","route":{"rule":4057545461274332705},"depth":1,"extras":{"method":"GET","headers":[],"body":"","priority":0,"allow_duplicate":false,"offsite":false,"carried":"{\"url\":\"https://shop.example/tea/6\",\"price\":6.5}"}}');
INSERT INTO "queue" VALUES('shop.example',0,9,'{"url":"https://shop.example/tea/7","route":{"rule":4057545461274332705},"depth":1,"extras":{"method":"GET","headers":[],"body":"","priority":0,"allow_duplicate":false,"offsite":false,"carried":"{\"url\":\"https://shop.example/tea/7\",\"price\":7.5}"}}');
INSERT INTO "queue" VALUES('shop.example',0,10,'{"url":"https://shop.example/tea/8","route":{"rule":4057545461274332705},"depth":1,"extras":{"method":"GET","headers":[],"body":"","priority":0,"allow_duplicate":false,"offsite":false,"carried":"{\"url\":\"https://shop.example/tea/8\",\"price\":8.5}"}}');
INSERT INTO "queue" VALUES('shop.example',0,11,'{"url":"https://shop.example/tea/9","route":{"rule":4057545461274332705},"depth":1,"extras":{"method":"GET","headers":[],"body":"","priority":0,"allow_duplicate":false,"offsite":false,"carried":"{\"url\":\"https://shop.example/tea/9\",\"price\":9.5}"}}');
INSERT INTO "queue" VALUES('shop.example',0,12,'{"url":"https://shop.example/list/1","route":{"rule":8948226429070548215},"depth":1}');
CREATE TABLE seen (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "seen" VALUES(X'3274B27FA48C19A14725C39A53293344',-6339240906707486194);
INSERT INTO "seen" VALUES(X'3FE0D5C6E23EF54AA39606080B9C172B',0);
INSERT INTO "seen" VALUES(X'42E61694D9EA84A6ABAA6D08F4A0C3AA',-7004538085798470426);
INSERT INTO "seen" VALUES(X'4C82983459C918AA95B396FF745BCD6E',-1352142775603119991);
INSERT INTO "seen" VALUES(X'5591F7FDDD3C288B9A8DA9367037129A',-8179824039527880472);
INSERT INTO "seen" VALUES(X'606DA657260DCBADC38533EF65E32626',4706305316352493120);
INSERT INTO "seen" VALUES(X'6C7773DBBEBFDA01789AA0092A19280F',-190230894001386103);
INSERT INTO "seen" VALUES(X'702E60CF05B04C8119E1EE26E1FE9DA0',3355199131544873801);
INSERT INTO "seen" VALUES(X'7BABC36B8A29F5FD9E110FFD38D0F96E',-2732410614514609671);
INSERT INTO "seen" VALUES(X'98CCF9B68EA0F5DD306993C764EA67F2',-7138017098178129258);
INSERT INTO "seen" VALUES(X'C1E81CA7B7A6B1D2F4D7DBC3292BBACB',1);
INSERT INTO "seen" VALUES(X'DC7DBF1BB01F76E28F8CFAF540C4E0D0',182549573447705380);
CREATE TABLE seen_lately (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
COMMIT;
