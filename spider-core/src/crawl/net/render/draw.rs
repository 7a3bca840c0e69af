//! One page in a tab: loads it, waits for it, takes its steps and reads it.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::NavigateParams;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::answer::Scripts;
use super::error::RenderError;
use super::relay::{Relay, Role};
use super::tab::Tab;
use super::watch::{Watch, parse};
use super::{steps, storage};
use crate::crawl::net::error::NoPage;
use crate::crawl::net::session::Session;
use crate::extract::{Drawing, Page, Render, without_password};

/// A page without a selector waits for its timers up to this long. Longer ones are mostly time limits.
const LONGEST_TIMER: Duration = Duration::from_secs(3);
/// How long such a page may go on growing from its timers.
const MOST_GROWTH: Duration = Duration::from_secs(10);

/// The page as it is drawn, and the origins that the tab has shown.
pub(super) async fn draw(
    session: &Session,
    scripts: &Scripts,
    tab: &Tab,
    page: &Page,
    render: &Render,
    is_login: bool,
) -> Result<(Page, Vec<String>), RenderError> {
    let has_steps = !render.steps.is_empty();
    let stored = storage::of(session, page.url());
    let role = match (is_login, &stored) {
        (true, _) => Role::Login,
        (false, Some(_)) => Role::HasStorage,
        (false, None) => Role::Plain,
    };
    let relay = Relay::new(session, scripts, tab, page, has_steps, role);
    let watch = Watch::new(tab, &relay, &session.network.settings);
    let load = async {
        let until = render.until.as_ref().map(parse).transpose()?;
        watch.begin_wait(until.as_ref().map_or("it did not settle".into(), |selector| {
            format!("`{}` had no match", selector.as_str())
        }));
        relay.prepare_for(page.url()).await?;
        let giver = storage::give(tab, page.url(), stored.as_deref()).await?;
        tab.execute(NavigateParams::new(page.url().as_str())).await?;
        let mut drawing = Drawing::default();
        let mut drawn = match &until {
            Some(selector) => watch.until(selector).await?,
            None => settled(&watch, &mut drawing).await?,
        };
        if has_steps {
            // A button may be drawn before the script that answers it has come.
            watch.begin_wait("it did not settle before its steps".into());
            watch.settle().await?;
            let cut = steps::run(&watch, &render.steps).await?;
            let is_whole;
            (drawn, is_whole) = watch.settled().await?;
            let dropped = "the list dropped rows as it scrolled; read `page.replies()`";
            let cut = cut.or((!is_whole).then(|| dropped.into()));
            drawing.cut = cut.map(|reason| format!("the page is cut short: {reason}"));
        }
        relay.cookies.take_from_tab().await?;
        storage::stop_giving(tab, giver).await?;
        if is_login {
            storage::keep(tab, session, drawn.url()).await?;
        }
        let replies = relay.traffic().take_replies();
        drawing.lacks_replies = replies.is_none();
        drawing.replies = replies.unwrap_or_default();
        Ok((drawn.with_drawing(drawing), relay.origins()))
    };
    let mut requests = tab.requests.lock().await;
    let requests = stream::poll_fn(|context| requests.poll_recv(context));
    let serve = requests.map(Ok).try_for_each_concurrent(None, |request| relay.answer(request));
    // Steps may take minutes, which a crawl that is stopping does not wait for.
    let stop = session.network.status.control.unless_stopping(std::future::pending::<()>());
    tokio::select! {
        drawn = load => drawn,
        late = watch.lateness() => Err(late),
        _ = stop, if has_steps => Err(RenderError::NoPage(NoPage::Stopping)),
        served = serve => Err(served.map_or_else(RenderError::NoPage, |()| RenderError::Crash("the tab closed".into()))),
    }
}

/// With no selector to go by, anything that the page still waits for casts doubt on it.
async fn settled(watch: &Watch<'_>, drawing: &mut Drawing) -> Result<Page, RenderError> {
    const ADVICE: &str = "give `render` a selector to wait for";
    let (page, is_growing) = after_timers(watch).await?;
    let traffic = watch.relay.traffic();
    if let Some(lacking) = &traffic.lacking {
        return Err(RenderError::Page(format!("it needs {lacking}; if it does not, {ADVICE}")));
    }
    drawing.warning = traffic.poll.as_ref().map(|url| {
        let url = &without_password(url)[..url::Position::AfterPath];
        format!("it was read while it still polled {url}; to be sure that it is ready, {ADVICE}")
    });
    if is_growing {
        drawing.warning.get_or_insert(format!("it was read while it still grew; {ADVICE}"));
    }
    Ok(page)
}

/// The settled page once its timers add no more to it, and whether they still did.
async fn after_timers(watch: &Watch<'_>) -> Result<(Page, bool), RenderError> {
    let (mut page, _) = watch.settled().await?;
    let longest = LONGEST_TIMER.min(watch.settings.fetching.timeout / 2).as_millis();
    let began = Instant::now();
    while watch.relay.traffic().poll.is_none() {
        watch.begin_wait("it did not settle".into());
        if watch.tab.call(&format!("awaitTimers({longest})")).await? == Some(false) {
            break;
        }
        let before = page.body().len();
        (page, _) = watch.settled().await?;
        if page.body().len() <= before {
            break;
        } else if began.elapsed() > MOST_GROWTH {
            return Ok((page, true));
        }
    }
    Ok((page, false))
}
