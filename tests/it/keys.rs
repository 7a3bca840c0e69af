//! The keys of `unique_by`.

use serde::Serialize;
use typed_spider::prelude::*;

use crate::support::*;

#[derive(Item, Serialize)]
struct Row {
    id: u32,
}

#[derive(Item, Serialize)]
enum Found {
    Film(Row),
    Actor(Row),
}

struct Kinds(Settings);

impl Spider for Kinds {
    type Item = Found;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
        pipeline.unique_by(|(Found::Film(row) | Found::Actor(row))| &row.id)
    }
}

rules! { for Kinds; start => home }

impl Kinds {
    async fn home(&self) -> [Found; 4] {
        [Found::Film, Found::Actor, Found::Film, Found::Actor].map(|kind| kind(Row { id: 7 }))
    }
}

#[tokio::test]
async fn each_kind_of_item_has_its_own_keys() {
    let site = Site::new(|_| html(""));
    let (items, _) = try_collect(Kinds(from(site.url("/")))).await;
    assert!(matches!(items[..], [Found::Film(_), Found::Actor(_)]));
}

#[tokio::test]
async fn one_kind_of_item_keeps_the_keys_that_earlier_jobs_stored() {
    struct Rows(Settings);
    impl Spider for Rows {
        type Item = Row;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
            pipeline.unique_by(|row| &row.id)
        }
    }
    rules! { for Rows; start => home }
    impl Rows {
        async fn home(&self) -> Row {
            Row { id: 7 }
        }
    }
    let site = Site::new(|_| html(""));
    let folder = tempfile::tempdir().unwrap();
    try_collect(Rows(from(site.url("/")).job(folder.path()))).await.1.unwrap();
    let job = rusqlite::Connection::open(folder.path().join("job.db")).unwrap();
    let query = "SELECT count(*) FROM (SELECT * FROM seen UNION SELECT * FROM seen_lately) \
                 WHERE fingerprint = x'178657cb10ebed137fe69b9467c9eca9'";
    assert_eq!(job.query_row(query, [], |row| row.get::<_, u32>(0)).unwrap(), 1);
}
