//! Invented films by invented names, in the markup of Douban's pages.

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;

/// Name, genres, date, and score with votes.
type Film = (&'static str, &'static str, &'static str, Option<(f64, u32)>);

/// The last has no score yet, and no writer.
const FILMS: [Film; 6] = [
    ("纸月亮的邮差", "剧情 奇幻", "2019-04-05", Some((8.7, 120_431))),
    ("第九座灯塔", "悬疑", "2021-10-29", Some((7.9, 58_210))),
    ("茶山慢车", "剧情 家庭", "2016-02-08", Some((9.1, 340_877))),
    ("The Clockmaker's Tide", "科幻 冒险", "2023-07-14", Some((7.2, 9_604))),
    ("雨停在星期三", "爱情 喜剧", "2012-05-20", Some((8.0, 77_315))),
    ("未完成的地图", "纪录片", "2027", None),
];

pub fn site() -> Router {
    let top = async |RawQuery(query): RawQuery| match query {
        None => listing(0..2, r#"<a href="?start=25&amp;filter=">后页</a>"#),
        Some(_) => listing(2..4, ""),
    };
    Router::new()
        .route("/robots.txt", get("User-agent: *\nDisallow: /search\n"))
        .route("/tag/", get(listing(0..0, r#"<a href="/tag/new">新片</a>"#)))
        .route("/tag/new", get(listing(3..6, "")))
        .route("/top250", get(top))
        .route("/subject/{id}/", get(film))
}

fn listing(films: std::ops::Range<usize>, more: &str) -> Html<String> {
    let links: String =
        films.map(|id| format!(r#"<a href="/subject/{id}/">{}</a>"#, FILMS[id].0)).collect();
    Html(format!(r#"<!DOCTYPE html><div class="article">{links}{more}</div>"#))
}

async fn film(Path(id): Path<usize>) -> Result<Html<String>, StatusCode> {
    let (name, genres, date, rating) = FILMS.get(id).ok_or(StatusCode::NOT_FOUND)?;
    let credit = |label, rel, names: &[&str]| {
        let links: Vec<_> =
            names.iter().map(|name| format!(r#"<a rel="{rel}">{name}{id}</a>"#)).collect();
        format!(
            r#"<span><span class="pl">{label}</span>: <span class="attrs">{}</span></span>"#,
            links.join(" / ")
        )
    };
    let director = credit("导演", "v:directedBy", &["导演甲"]);
    let writers = rating.map(|_| credit("编剧", "", &["编剧甲", "编剧乙"])).unwrap_or_default();
    let actors = credit("主演", "v:starring", &["演员甲", "演员乙"]);
    let genres: String = genres
        .split(' ')
        .map(|genre| format!(r#"<span property="v:genre">{genre}</span>"#))
        .collect();
    let (score, votes) = rating.map_or_else(Default::default, |(score, votes)| {
        (format!("{score:.1}"), format!(r#"<span property="v:votes">{votes}</span>"#))
    });
    Ok(Html(format!(
        r#"<!DOCTYPE html><div id="content"><h1><span>{name}</span></h1>
        <div id="info">{director}{writers}{actors}{genres}<span property="v:initialReleaseDate">{date}</span></div>
        <strong class="ll rating_num">{score}</strong>{votes}</div>"#
    )))
}
