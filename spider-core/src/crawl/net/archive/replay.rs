//! `--replay` and `--scan`: the transport that answers from archives, and has no network.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{self, HeaderMap};
use url::Url;

use super::index::{Index, Place, is_not_modified};
use super::scan::Held;
use super::{drawing, key};
use crate::crawl::base::{Cause, CrawlError, CrawlResult, Failure, off_thread};
use crate::crawl::formats::warc::{
    Damage, Head, Keep, Kind, MAX_HEAD, Reader, Record, Response, Unusable, files_in,
};
use crate::crawl::net::error::{FetchError, FetchResult};
use crate::crawl::net::transport::{Exchange, Purpose, Transport};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Status;
use crate::extract::{Error, Fingerprint, Page, Parts, Render};

/// The most revisits on the way to a payload.
const MAX_REVISITS: usize = 8;
/// A smaller record is read from its bytes too quickly to be worth another thread.
const SMALL: usize = 256 << 10;

#[derive(Clone)]
pub(crate) struct Replay(pub(super) Arc<Archives>);

pub(super) struct Archives {
    pub files: Vec<PathBuf>,
    pub settings: Arc<Settings>,
    pub status: Status,
    pub held: Held,
    /// It is built at first use, which a scan may never come to.
    index: OnceLock<FetchResult<Index>>,
}

/// What is asked of the archives.
struct Wanted {
    url: Url,
    has_body: bool,
    file: Option<PathBuf>,
}

impl Transport for Replay {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, FetchResult> {
        Box::pin(async move {
            let page = self.answer(exchange).await?;
            self.0.status.summary().replayed += 1;
            Ok(page)
        })
    }

    fn is_live(&self) -> bool {
        false
    }
}

impl Replay {
    pub fn of(settings: &Arc<Settings>, status: &Status) -> CrawlResult<Option<Self>> {
        let paths = [&settings.archives.replay[..], &settings.archives.scan].concat();
        let files = files_in(&paths).map_err(CrawlError::usage)?;
        Ok((!files.is_empty()).then(|| {
            let (settings, status) = (Arc::clone(settings), status.clone());
            Self(Arc::new(Archives {
                files,
                settings,
                status,
                held: Held::new(),
                index: OnceLock::new(),
            }))
        }))
    }

    async fn answer(&self, exchange: Exchange<'_>) -> FetchResult {
        let Exchange { request, purpose, .. } = exchange;
        let file = if let Purpose::File(path) = purpose { Some(path.into()) } else { None };
        let has_body = request.extras().method != http::Method::HEAD;
        let wanted = Wanted { url: request.url.clone(), has_body, file };
        if let Purpose::Scanned(number) = purpose
            && let Some(record) = self.0.held.record(number, &request.url)
        {
            let is_quick = record.head.kind == Kind::Response && record.size() <= SMALL;
            return match Response::of(&record).filter(|response| is_quick && response.status != 304)
            {
                Some(response) => {
                    self.0.page(&wanted, &record.head, response.status, response, None)
                }
                None => self.off_thread(move |archives| archives.page_of(&wanted, &record)).await,
            };
        }
        let own = key::of_exchange(&exchange);
        // Nothing says whose account another tool's record is of.
        let keys =
            [own, if key::session_of(&exchange).is_some() { own } else { key::plain(request) }];
        let is_robots = purpose == Purpose::Robots;
        self.off_thread(move |archives| {
            let index = archives.index()?;
            let mut place = index.answer(keys).map_err(unusable)?;
            let other = || index.any_answer(key::of_url(&wanted.url)).map_err(unusable);
            // A person who looks at one page cannot say how it was asked for.
            if place.is_none() && archives.settings.is_dry {
                place = other()?;
            }
            match archives.read(place, &wanted)? {
                Some(record) if record.head.field(key::AMBIGUOUS).is_some() && !archives.settings.is_dry => {
                    Err(archives.lacks(
                        "it differs from another request only in secrets, which archives leave out; \
                         record each in a session of its own",
                    ))
                }
                Some(record) => archives.page_of(&wanted, &record),
                None if is_robots => Ok(Page::from_response(wanted.url, 404, HeaderMap::new(), "")),
                None if other()?.is_some() => Err(archives.lacks(
                    "its URL is there only with another method, body, header or session",
                )),
                None => Err(archives.lacks("no response to it was recorded")),
            }
        })
        .await
    }

    /// `page` as it was drawn. No browser runs.
    pub async fn drawn(&self, request: &Parts, render: &Render, page: Page) -> FetchResult {
        let key = key::of_drawing(request, render);
        self.off_thread(move |archives| {
            let index = archives.index()?;
            let place = if archives.settings.is_dry || archives.settings.is_scan() {
                let date = (!archives.settings.is_dry).then(|| page.fetched_at());
                index.drawing(key::of_url(page.url()), date)
            } else {
                index.answer([key; 2])
            };
            let wanted = Wanted { url: page.url().clone(), has_body: true, file: None };
            let record = archives.read(place.map_err(unusable)?, &wanted)?;
            let record = record.ok_or_else(|| {
                archives.lacks(
                    "it was not recorded as drawn, or not with this selector and these steps",
                )
            })?;
            let markup = archives.page_of(&wanted, &record)?;
            let notes = record.head.field(drawing::NOTES).map(|id| {
                let notes = archives.read(index.with_id(Some(id)).map_err(unusable)?, &wanted)?;
                let lack = || archives.lacks("a part of it as drawn is in none of these files");
                archives.page_of(&wanted, &notes.ok_or_else(lack)?)
            });
            let drawn = drawing::page(&page, &record.head, &markup, notes.transpose()?);
            drawn.map_err(|error| {
                FetchError::CutBody(format!("its record as drawn cannot be read: {error}"))
            })
        })
        .await
    }

    async fn off_thread(
        &self,
        work: impl FnOnce(&Archives) -> FetchResult + Send + 'static,
    ) -> FetchResult {
        let archives = Arc::clone(&self.0);
        off_thread(move || work(&archives)).await.ok_or(FetchError::Stopping)?
    }
}

impl Archives {
    /// Counts a damaged record, which keeps the run from being sound.
    pub fn report(&self, damage: &Damage) {
        tracing::warn!("{damage}");
        let url =
            std::path::absolute(&damage.path).ok().and_then(|path| Url::from_file_path(path).ok());
        let url = url.unwrap_or_else(|| Url::parse("file:///").expect("this is a URL"));
        self.status
            .summary()
            .add(Default::default(), &[Failure::new(&url, Cause::BadArchive, damage)]);
    }

    /// The most that is kept of a block whose body may have `limit` bytes.
    pub fn block_limit(limit: u64) -> u64 {
        limit.saturating_add(MAX_HEAD as u64)
    }

    fn index(&self) -> FetchResult<&Index> {
        let build = || {
            let fetching = &self.settings.fetching;
            let limit = Self::block_limit(fetching.max_body_size.max(fetching.max_file_size));
            // A scan meets each damaged record by itself.
            let report = |damage| _ = (!self.settings.is_scan()).then(|| self.report(&damage));
            let index = Index::build(&self.files, limit, &self.status.control, report);
            index.map_err(unusable)?.ok_or(FetchError::Stopping)
        };
        self.index.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn lacks(&self, detail: &str) -> FetchError {
        let is_damaged = self.index().is_ok_and(|index| index.damaged > 0);
        let more = if is_damaged { ", unless in a record that is damaged" } else { "" };
        FetchError::Failed(Cause::NotArchived, format!("{detail}{more}"))
    }

    fn limit(&self, wanted: &Wanted) -> u64 {
        let fetching = &self.settings.fetching;
        if wanted.file.is_some() { fetching.max_file_size } else { fetching.max_body_size }
    }

    fn read(&self, place: Place, wanted: &Wanted) -> FetchResult<Option<Record>> {
        let keep = |head: &Head| match wanted.file {
            _ if head.len > Self::block_limit(self.limit(wanted)) => Keep::Start,
            Some(_) => Keep::OnDisk,
            None => Keep::InMemory,
        };
        let record = place.map(|(path, offset)| Reader::read_at(path, offset, keep)).transpose();
        record.map_err(|damage| FetchError::Failed(Cause::BadArchive, damage.to_string()))
    }

    /// A revisit has the body of the record that it repeats. Unless it is a 304, it may have a
    /// status and headers of its own.
    fn page_of(&self, wanted: &Wanted, record: &Record) -> FetchResult {
        let mut original = None;
        for _ in 0..MAX_REVISITS {
            let latest = original.as_ref().unwrap_or(record);
            let head = &latest.head;
            let response = Response::of(latest);
            let is_not_modified = is_not_modified(head, response.as_ref().map(|own| own.status));
            // The spider itself has asked whether the page had changed, and was told that it had not.
            let is_bare = head.field(key::KEY).is_some() && head.field("WARC-Refers-To").is_none();
            if is_bare || head.kind != Kind::Revisit && !is_not_modified {
                let not_http = || FetchError::CutBody("its record holds no HTTP response".into());
                let response = response.ok_or_else(not_http)?;
                let own = original.as_ref().and(Response::of(record));
                let is_guess = record.head.field("WARC-Refers-To").is_none();
                if is_guess && own.as_ref().is_some_and(|own| contradicts(own, &response)) {
                    break;
                }
                let own = own.filter(|own| own.status != 304);
                let status = own.as_ref().map_or(response.status, |own| own.status);
                return self.page(
                    wanted,
                    &record.head,
                    status,
                    response,
                    own.map(|own| own.headers),
                );
            }
            let place = self.index()?.original(head, is_not_modified).map_err(unusable)?;
            let Some(earlier) = self.read(place, wanted)? else { break };
            original = Some(earlier);
        }
        Err(self.lacks("it is a revisit of a record that is in none of these files"))
    }

    fn page(
        &self,
        wanted: &Wanted,
        head: &Head,
        status: u16,
        response: Response,
        headers: Option<HeaderMap>,
    ) -> FetchResult {
        let is_own = head.field(key::KEY).is_some();
        if status == 206 && !is_own && !response.is_whole_range() {
            return Err(FetchError::CutBody(
                "its record has only a part of it, with HTTP 206".into(),
            ));
        }
        let body = match &wanted.file {
            _ if !wanted.has_body || matches!(status, 204 | 304) => Bytes::new(),
            Some(path) if (200..300).contains(&status) => {
                self.save(&response, path, self.limit(wanted)).map(|()| Bytes::new())?
            }
            _ if (300..400).contains(&status) => {
                response.body(self.limit(wanted)).unwrap_or_default()
            }
            _ => response.body(self.settings.fetching.max_body_size)?,
        };
        let headers = headers.unwrap_or(response.headers);
        Ok(Page::from_response(wanted.url.clone(), status, headers, body)
            .with_fetched_at(head.date))
    }

    fn save(&self, response: &Response, path: &Path, limit: u64) -> FetchResult<()> {
        let on_disk =
            |error| FetchError::Fatal(format!("cannot write {}: {error}", path.display()));
        let file = File::create(path).map_err(on_disk)?;
        // The lock tells it from what a killed crawl has left.
        let _ = file.try_lock();
        let mut output = BufWriter::new(file);
        response.save(&mut output, limit, self.settings.fetching.max_body_size)?;
        output.flush().and_then(|()| output.get_ref().sync_data()).map_err(on_disk)
    }
}

/// Whether a 304 has confirmed another version than that of `response`.
fn contradicts(not_modified: &Response, response: &Response) -> bool {
    let tag = |response: &Response| {
        let tag = response.headers.get(header::ETAG)?.as_bytes();
        Some(Fingerprint::of_bytes(tag.strip_prefix(b"W/").unwrap_or(tag)))
    };
    not_modified.status == 304
        && tag(not_modified).zip(tag(response)).is_some_and(|(new, old)| new != old)
}

fn unusable(error: Error) -> FetchError {
    FetchError::Fatal(format!("cannot index the archives in a temporary file: {error}; set TMPDIR"))
}

impl From<Unusable> for FetchError {
    fn from(reason: Unusable) -> Self {
        match reason {
            Unusable::TooLarge(limit) => Self::TooLarge(limit),
            Unusable::Incomplete(detail) => Self::CutBody(detail),
        }
    }
}
