PRAGMA application_id = 1414754410;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE active (id INTEGER PRIMARY KEY, host TEXT NOT NULL, priority INTEGER NOT NULL, entry TEXT NOT NULL);
INSERT INTO "active" VALUES(10,'shop.example',0,'{"url":"https://shop.example/item/10","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(11,'shop.example',0,'{"url":"https://shop.example/item/11","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(12,'shop.example',0,'{"url":"https://shop.example/item/12","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(13,'shop.example',0,'{"url":"https://shop.example/item/13","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(14,'shop.example',0,'{"url":"https://shop.example/item/18","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(15,'shop.example',0,'{"url":"https://shop.example/item/19","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "active" VALUES(16,'shop.example',0,'{"url":"https://shop.example/item/20","route":{"rule":5065485080070799638},"depth":2}');
CREATE TABLE failures (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, cause TEXT NOT NULL, detail TEXT NOT NULL, entry TEXT NOT NULL
);
INSERT INTO "failures" VALUES(1,'https://shop.example/item/9','HTTP 403','Forbidden','{"url":"https://shop.example/item/9","route":{"rule":5065485080070799638},"depth":2}');
CREATE TABLE items (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, row TEXT);
INSERT INTO "items" VALUES(1,'Entry','{"url":"https://shop.example/item/1","title":"1"}',NULL);
INSERT INTO "items" VALUES(2,'Entry','{"url":"https://shop.example/item/2","title":"2"}',NULL);
INSERT INTO "items" VALUES(3,'Entry','{"url":"https://shop.example/item/3","title":"3"}',NULL);
INSERT INTO "items" VALUES(4,'Entry','{"url":"https://shop.example/item/5","title":"5"}',NULL);
INSERT INTO "items" VALUES(5,'Entry','{"url":"https://shop.example/item/4","title":"4"}',NULL);
INSERT INTO "items" VALUES(6,'Entry','{"url":"https://shop.example/item/7","title":"7"}',NULL);
INSERT INTO "items" VALUES(7,'Entry','{"url":"https://shop.example/item/6","title":"6"}',NULL);
INSERT INTO "items" VALUES(8,'Entry','{"url":"https://shop.example/item/8","title":"8"}',NULL);
CREATE TABLE job (id TEXT NOT NULL, spider TEXT NOT NULL, counts TEXT NOT NULL, last_entry INTEGER NOT NULL);
INSERT INTO "job" VALUES('d338ebf7d91e61b6','site','{"active":7,"done":8,"failed":1,"items":8,"parked":0,"waiting":14}',30);
CREATE TABLE notes (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
INSERT INTO "notes" VALUES('cookie','shop.example
/
visit','{"raw_cookie":"visit=1; Path=/","path":["/",true],"domain":{"HostOnly":"shop.example"},"expires":"SessionEnd"}');
INSERT INTO "notes" VALUES('feed','/srv/shop/a.jsonl','{"check":9187481494054910066,"has_items":true,"lead":"","length":400,"position":8}');
CREATE TABLE parked (
    id INTEGER PRIMARY KEY, fingerprint BLOB UNIQUE, tag INTEGER, depth INTEGER NOT NULL, entry TEXT NOT NULL
);
CREATE TABLE queue (
    host TEXT, priority INTEGER, id INTEGER, entry TEXT NOT NULL,
    PRIMARY KEY (host, priority DESC, id)
) WITHOUT ROWID;
INSERT INTO "queue" VALUES('shop.example',0,17,'{"url":"https://shop.example/item/21","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "queue" VALUES('shop.example',0,18,'{"url":"https://shop.example/item/14","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "queue" VALUES('shop.example',0,19,'{"url":"https://shop.example/item/15","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "queue" VALUES('shop.example',0,20,'{"url":"https://shop.example/item/16","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "queue" VALUES('shop.example',0,21,'{"url":"https://shop.example/item/17","route":{"rule":5065485080070799638},"depth":2}');
INSERT INTO "queue" VALUES('shop.example',0,22,'{"url":"https://shop.example/item/26","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,23,'{"url":"https://shop.example/item/27","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,24,'{"url":"https://shop.example/item/28","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,25,'{"url":"https://shop.example/item/29","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,26,'{"url":"https://shop.example/item/22","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,27,'{"url":"https://shop.example/item/23","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,28,'{"url":"https://shop.example/item/24","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,29,'{"url":"https://shop.example/item/25","route":{"rule":5065485080070799638},"depth":3}');
INSERT INTO "queue" VALUES('shop.example',0,30,'{"url":"https://shop.example/item/30","route":{"rule":5065485080070799638},"depth":3}');
CREATE TABLE seen (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE seen_lately (fingerprint BLOB PRIMARY KEY, tag INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "seen_lately" VALUES(X'0E61468F806F1418E8B2FF50AD45450C',0);
INSERT INTO "seen_lately" VALUES(X'18E3081B61A33F563D93406829CDE3B6',0);
INSERT INTO "seen_lately" VALUES(X'1DB26FBAD404E0524360C257F6AD7970',0);
INSERT INTO "seen_lately" VALUES(X'25AF4E264BA0942F47E807614A71EFE4',1);
INSERT INTO "seen_lately" VALUES(X'25E42FF437C22845BBBD163ECE8C1092',0);
INSERT INTO "seen_lately" VALUES(X'29169D0D1D893D78CF7A592D75F21857',0);
INSERT INTO "seen_lately" VALUES(X'43CBF6EE30E77614760FCC55935FB46A',0);
INSERT INTO "seen_lately" VALUES(X'4ADC24F2CF4692D84D0E3B85C40B639B',0);
INSERT INTO "seen_lately" VALUES(X'4F85BC20CC0DD8C010CED43927A8730B',0);
INSERT INTO "seen_lately" VALUES(X'4F863145B6D0BB809ECC2E4D771EB06F',0);
INSERT INTO "seen_lately" VALUES(X'509D77E7993BC784B7219D7E60CDA1F1',0);
INSERT INTO "seen_lately" VALUES(X'5C8E6989B2B2D14C5CAA37A3520B38FA',0);
INSERT INTO "seen_lately" VALUES(X'78F2A86B8E4786D82A06EE1C22182F7E',0);
INSERT INTO "seen_lately" VALUES(X'81C7E85772285BECACC121AA3CBA8C87',0);
INSERT INTO "seen_lately" VALUES(X'90D5F5F51208A648AD4DFA050088F3B1',0);
INSERT INTO "seen_lately" VALUES(X'923A73691F88D143E8EF01BB9C5B48C7',0);
INSERT INTO "seen_lately" VALUES(X'934C9F51FDEB051F8F01D96A6E59A06C',0);
INSERT INTO "seen_lately" VALUES(X'9A762E2607E4587A838F833954C42D86',0);
INSERT INTO "seen_lately" VALUES(X'A02A199FBD8F2148DEA457ECE4CCA66D',0);
INSERT INTO "seen_lately" VALUES(X'A27429E8D62D15DAF430B711F750D40F',0);
INSERT INTO "seen_lately" VALUES(X'AD06E6A642BBD77731F4F671A3DECE42',0);
INSERT INTO "seen_lately" VALUES(X'B768BDAC4707AFEC374484BE5B06F25A',0);
INSERT INTO "seen_lately" VALUES(X'D90D47C9098C9B2FD90FE2772D1E8F6B',0);
INSERT INTO "seen_lately" VALUES(X'DD037BED52E1EEA0C5F8FE322DBCF0A0',0);
INSERT INTO "seen_lately" VALUES(X'E247DD4EEE52C4605580D46BC7848332',0);
INSERT INTO "seen_lately" VALUES(X'E4098C99A966AB3E66B1459CBEE33CDB',0);
INSERT INTO "seen_lately" VALUES(X'F56CF8C66413F40290D659F9DAD9871B',0);
INSERT INTO "seen_lately" VALUES(X'FA9DEF9959066167045D9F76D710EA7D',0);
INSERT INTO "seen_lately" VALUES(X'FAAAA1DCD9EF156875F23422A014E915',0);
INSERT INTO "seen_lately" VALUES(X'FD7316F1EEB6EE2A3F3AB1C93AF83AAD',0);
COMMIT;
