//! A forum behind a login form. The spider has an argument of its own beside the usual ones.

mod support;

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use clap::Parser;
use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Thread {
    #[css("h1")]
    title: String,
}

struct Forum {
    password: String,
    mirror: String,
}

impl Spider for Forum {
    type Item = Thread;

    fn settings(&self) -> Settings {
        Settings::new("forum")
            .start_urls(["https://forum.example/thread/0"])
            .mirror("https://forum.example", &self.mirror)
            .delay(Duration::ZERO)
    }

    async fn login(&self, session: &Session) -> Result<()> {
        let page = session.get("https://forum.example/login").await?;
        let form =
            page.form(css!("form"))?.set("user", "guest")?.set("password", &self.password)?;
        session.send(form.submit()?).await?;
        Ok(())
    }
}

rules! {
    for Forum;
    allow(r"/thread/\d+$").follow() => item(Thread),
}

#[derive(Parser)]
struct Cli {
    /// The guest's password
    #[arg(long, default_value = "open sesame")]
    password: String,
    #[command(flatten)]
    crawl: typed_spider::Args,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { password, crawl } = Cli::parse();
    typed_spider::run_with(Forum { password, mirror: support::serve(site()).await }, crawl).await
}

fn site() -> axum::Router {
    // A session ends with the server, so a resumed job has to log in again.
    let session = || format!("session={}", std::process::id());
    let form = "<form method=post><input type=hidden name=token value=t0><input name=user><input type=password name=password>";
    let log_in = async move |axum::Form(sent): axum::Form<HashMap<String, String>>| {
        let has = |name, value| sent.get(name).is_some_and(|sent| sent == value);
        match has("token", "t0") && has("password", "open sesame") {
            true => ([(header::SET_COOKIE, session())], Redirect::to("/thread/0")).into_response(),
            false => StatusCode::FORBIDDEN.into_response(),
        }
    };
    let thread = async move |Path(id): Path<u32>, headers: HeaderMap| {
        headers
            .get(header::COOKIE)
            .filter(|&cookie| cookie == &session())
            .ok_or(StatusCode::FORBIDDEN)?;
        Ok::<_, StatusCode>(Html(format!("<h1>Thread {id}</h1><a href={}>next</a>", (id + 1) % 30)))
    };
    axum::Router::new()
        .route("/login", get(Html(form)).post(log_in))
        .route("/thread/{id}", get(thread))
}
