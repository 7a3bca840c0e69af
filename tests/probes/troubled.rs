//! A spider whose own code hangs or ends the process, where a page's path says so.

use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Entry {
    #[css("h1")]
    title: String,
}

struct Troubled;

impl Spider for Troubled {
    type Item = Entry;

    fn settings(&self) -> Settings {
        Settings::new("troubled").delay(Duration::ZERO)
    }

    async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
        match request.url().path().split('/').nth(1) {
            Some("fetch-blocks") => block(),
            Some("fetch-waits") => std::future::pending().await,
            _ => next.fetch(request).await,
        }
    }
}

rules! {
    for Troubled;
    allow("/blocks/") => blocks,
    allow("/waits/") => waits,
    allow("/aborts/") => aborts,
    allow("/item/", "/fetch-") => item(Entry),
}

impl Troubled {
    async fn blocks(&self) {
        block()
    }

    async fn waits(&self) {
        std::future::pending().await
    }

    async fn aborts(&self) {
        std::process::abort()
    }
}

fn block() -> ! {
    loop {
        std::thread::park();
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    typed_spider::run(Troubled).await
}
