//! `--repair`: what it proposes for an item, and how it runs on a job.

#[cfg(feature = "repair")]
mod items;
#[cfg(feature = "repair")]
mod jobs;

#[test]
#[cfg(not(feature = "repair"))]
fn without_the_feature_the_flag_names_the_command() {
    let shop = crate::support::Shop::new(1);
    shop.run("--job state --repair").expect(2, "cargo run --features typed-spider/repair -- ");
    assert_eq!(shop.site.requests(), 0);
}
