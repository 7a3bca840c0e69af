//! Reads a shop as each of three accounts. `SHOP` is its origin.

use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Offer {
    #[item(key)]
    #[page(session)]
    account: String,
    #[item(key)]
    #[css("h1")]
    name: String,
    #[css(".price")]
    price: u32,
}

struct Shop(String);

impl Spider for Shop {
    type Item = Offer;

    fn settings(&self) -> Settings {
        Settings::new("accounts").delay(Duration::ZERO)
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(["ann", "bob", "cy"].map(|user| Request::get(&self.0).session(user)))
    }

    async fn login(&self, session: &Session) -> Result<()> {
        let Some(user) = session.key() else { return Ok(()) };
        let page = session.get(format!("{}/login", self.0)).await?;
        session.send(page.form(css!("form"))?.set("user", user)?.submit()?).await.map(drop)
    }
}

rules! { for Shop; allow("/item/") => offer }

impl Shop {
    async fn offer(&self, page: &Page, offer: Offer) -> Result<Offer> {
        if page.select(css!(".guest")).is_empty() { Ok(offer) } else { Err(Error::logged_out()) }
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    typed_spider::run(Shop(std::env::var("SHOP").unwrap_or_default())).await
}
