//! Scrolls, clicks and runs scripts in a page that is ready. `scripts/steps.js` is the other half.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::sleep;
use typed_spider_select::Selector;

use super::error::RenderError;
use super::watch::{LOOK_EVERY, Watch, parse};
use crate::extract::Step;

/// The time for a page to draw a reply, or to make its next request.
const GRACE: Duration = Duration::from_millis(100);
/// A list has ended if it neither grows nor asks for anything in this time.
const PATIENCE: Duration = Duration::from_secs(2);
/// A button is disabled while it loads, but also at the end of its list.
const PATIENCE_WHILE_DISABLED: Duration = Duration::from_secs(5);

/// Why the page may lack a part of its list.
type Cut = Option<String>;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Grown,
    Same,
    Shrunk,
    /// What it showed has made way for something else.
    Replaced,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Click {
    Clicked,
    Disabled,
    /// The matches are hidden, or have no more to give.
    None,
}

struct Running<'a> {
    watch: &'a Watch<'a>,
    /// Such as ``step 2, `scroll()` ``.
    name: String,
}

pub(super) async fn run(watch: &Watch<'_>, steps: &[Step]) -> Result<Cut, RenderError> {
    let (mut cut, mut forgotten) = (None, None);
    for (number, step) in (1..).zip(steps) {
        let running = Running { watch, name: format!("step {number}, `{step}`") };
        let name = &running.name;
        running.begin_round();
        watch.relay.traffic().trouble = None;
        if watch.tab.call("begin()").await? == Some(true) {
            forgotten = Some(format!(
                "{name}, has lost the rows that the list dropped as it scrolled; make `scroll` the last step"
            ));
        }
        let ended = match step {
            Step::Scroll => {
                // It goes through the whole list again.
                forgotten = None;
                running.scroll().await?
            }
            Step::Click(target) => running.click(&parse(target)?).await.map(|()| None)?,
            Step::ClickAll(target) => running.click_all(&parse(target)?).await?,
            Step::Fill(target, text) => running.fill(&parse(target)?, text).await.map(|()| None)?,
            Step::Script(code) => running.script(code).await.map(|()| None)?,
        };
        running.begin_round();
        watch.settle().await?;
        let trouble = watch.relay.traffic().trouble.take();
        cut = cut.or(ended).or(trouble.map(|failure| format!("{name}, needed {failure}")));
    }
    Ok(cut.or(forgotten))
}

impl Running<'_> {
    fn begin_round(&self) {
        self.watch.relay.traffic().begin_round();
        self.watch.begin_wait(format!("{}: the page did not settle", self.name));
    }

    fn limit(&self) -> usize {
        self.watch.settings.fetching.max_repeats
    }

    fn at_limit(&self, unit: &str) -> Cut {
        Some(format!("{}, stopped after {} {unit}; raise --max-repeats", self.name, self.limit()))
    }

    async fn scroll(&self) -> Result<Cut, RenderError> {
        let tab = self.watch.tab;
        let documents = self.watch.relay.documents();
        for _ in 0..self.limit() {
            self.begin_round();
            if tab.call("scroll()").await? == Some(true) {
                while self.watch.relay.traffic().idle_for() < GRACE {
                    sleep(LOOK_EVERY / 2).await;
                }
            } else if !self.grows_at_its_end().await? {
                return Ok(None);
            }
            if self.watch.relay.documents() != documents {
                return Ok(Some(format!("{}, led to another page", self.name)));
            }
        }
        Ok(self.at_limit("screens"))
    }

    async fn grows_at_its_end(&self) -> Result<bool, RenderError> {
        let tab = self.watch.tab;
        let has_grown = |change| matches!(change, Change::Grown | Change::Replaced);
        let mut is_growing = has_grown(self.change(PATIENCE / 4).await?);
        if !is_growing {
            tab.call::<()>("nudge()").await?;
            is_growing = has_grown(self.change(PATIENCE).await?);
        }
        tab.call::<()>("note()").await?;
        Ok(is_growing)
    }

    async fn click(&self, target: &Selector) -> Result<(), RenderError> {
        self.watch.begin_wait(format!("{}: nothing that is shown and enabled matched", self.name));
        while self.try_click(target, false).await? != Some(Click::Clicked) {
            sleep(GRACE).await;
        }
        Ok(())
    }

    async fn click_all(&self, target: &Selector) -> Result<Cut, RenderError> {
        self.watch.begin_wait(format!("{}: nothing matched", self.name));
        let mut has_matched = false;
        let mut cut = None;
        for _ in 0..self.limit() {
            for looks in 0.. {
                let click = self.try_click(target, true).await?;
                has_matched |= click.is_some();
                let patience = match click {
                    Some(Click::Clicked) => break,
                    Some(Click::Disabled) => PATIENCE_WHILE_DISABLED,
                    _ => PATIENCE,
                };
                if has_matched && self.has_rested(looks, patience) {
                    return Ok(cut);
                }
                sleep(GRACE).await;
            }
            self.watch.begin_wait(format!("{}: the page did not settle", self.name));
            match self.change(PATIENCE).await? {
                Change::Grown => {}
                Change::Replaced => {
                    let advice = "read `page.replies()`, or follow the links to its other pages";
                    cut = Some(format!("{}, replaced the list's rows; {advice}", self.name));
                }
                Change::Same | Change::Shrunk => _ = self.watch.tab.call::<()>("retire()").await?,
            }
        }
        Ok(self.at_limit("clicks"))
    }

    async fn fill(&self, target: &Selector, text: &str) -> Result<(), RenderError> {
        self.watch.begin_wait(format!("{}: no field that is shown and enabled matched", self.name));
        let text = serde_json::Value::from(text);
        loop {
            let numbers = self.numbers_of(target).await?;
            if self.watch.tab.call(&format!("fill({numbers:?}, {text})")).await? == Some(true) {
                return Ok(());
            }
            sleep(GRACE).await;
        }
    }

    /// What the page calls the matches. The selector is run on its markup, as a callback's is.
    async fn numbers_of(&self, target: &Selector) -> Result<Vec<u32>, RenderError> {
        let Some(html) = self.watch.tab.call("numbered()").await? else { return Ok(Vec::new()) };
        let number =
            |found: typed_spider_select::Match| found.attr("data-typed-spider")?.parse().ok();
        Ok(self.watch.page_of(html)?.select(target).iter().filter_map(number).collect())
    }

    /// `None` if nothing matches.
    async fn try_click(
        &self,
        target: &Selector,
        is_repeated: bool,
    ) -> Result<Option<Click>, RenderError> {
        let numbers = self.numbers_of(target).await?;
        if numbers.is_empty() {
            return Ok(None);
        }
        let click = self.watch.tab.call(&format!("click({numbers:?}, {is_repeated})")).await?;
        // A click that takes the tab to another page may end before it can say so.
        let click = click.unwrap_or(Click::Clicked);
        if click == Click::Clicked {
            self.watch.relay.traffic().begin_round();
        }
        Ok(Some(click))
    }

    async fn script(&self, code: &str) -> Result<(), RenderError> {
        self.watch.begin_wait(format!("{}: it did not return", self.name));
        match self
            .watch
            .tab
            .evaluate(&format!("(async () => {{{code}\n}})().then(() => {{}})"))
            .await
        {
            Some(Err(thrown)) => Err(RenderError::Page(format!("{}, threw {thrown}", self.name))),
            _ => Ok(()),
        }
    }

    /// Waits for the page to grow, until it has rested for as long as `patience`.
    async fn change(&self, patience: Duration) -> Result<Change, RenderError> {
        let mut looks = 0;
        loop {
            sleep(GRACE).await;
            if self.watch.relay.traffic().idle_for() < GRACE {
                continue;
            }
            looks += 1;
            let has_rested = self.has_rested(looks, patience);
            match self.watch.tab.call("change()").await? {
                Some(Change::Same | Change::Shrunk) if !has_rested => {}
                Some(change) if self.watch.relay.traffic().idle_for() >= GRACE => {
                    return Ok(change);
                }
                _ => {}
            }
        }
    }

    /// The wait is counted in looks at the page, so that a browser that is short of CPU gets longer.
    fn has_rested(&self, looks: u32, patience: Duration) -> bool {
        let traffic = self.watch.relay.traffic();
        traffic.idle_for() >= GRACE && (GRACE * looks).min(traffic.uneventful_for()) >= patience
    }
}
