#![allow(dead_code, unused_imports, missing_docs)]
#[path = "it/login.rs"]
mod login;
#[path = "it/rendering_login.rs"]
mod rendering_login;
#[path = "it/rendering_steps.rs"]
mod rendering_steps;
#[path = "it/sources/mod.rs"]
mod sources;
#[path = "it/support/mod.rs"]
mod support;
