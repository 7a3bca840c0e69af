//! Finding the first rule that matches a URL, against `regex::RegexSet`.

mod support;

use std::hint::black_box;

use regex::RegexSet;
use typed_spider::Rules;
use typed_spider::prelude::*;

#[derive(Item, serde::Serialize)]
struct Nothing {}

macro_rules! spider {
    ($name:ident: $($pattern:tt)*) => {
        struct $name;

        impl $name {
            const PATTERNS: &[&str] = &[$($pattern),*];
        }

        impl Spider for $name {
            type Item = Nothing;

            fn settings(&self) -> Settings {
                Settings::new("routing")
            }
        }

        rules! { for $name; $(allow($pattern) => follow,)* }
    };
}

fn race<S: Rules>(site: &str, patterns: &[&str], urls: &[Url]) -> Result<()> {
    let set = RegexSet::new(patterns)?;
    let theirs = |url: &Url| set.matches(url.as_str()).iter().next();
    let ours = |url: &Url| S::table().first_match(url);
    assert!(urls.iter().all(|url| ours(url) == theirs(url)));
    let time = |route: &dyn Fn(&Url) -> Option<usize>| {
        let all = || urls.iter().for_each(|url| _ = black_box(route(black_box(url))));
        support::best_seconds(1.0, all) * 1e9 / urls.len() as f64
    };
    let (ours, theirs, rules) = (time(&ours), time(&theirs), patterns.len());
    println!(
        "{rules} rules, {site}: {ours:.0} ns a URL, RegexSet {theirs:.0} ns, {:.1}x",
        theirs / ours
    );
    Ok(())
}

fn main() -> Result<()> {
    for (site, run) in [("20 links a host", 20), ("1 link a host", 1)] {
        let urls = urls(run)?;
        race::<Small>(site, Small::PATTERNS, &urls)?;
        race::<Large>(site, Large::PATTERNS, &urls)?;
    }
    Ok(())
}

/// The host changes after each `run` of them.
fn urls(run: usize) -> Result<Vec<Url>> {
    let urls = (0..4000).map(|n| {
        let word = ["books", "teas", "mats", "about", "help"][n % 5];
        let path = match n % 7 {
            0 => format!("{word}/{}", n * 977),
            1 => format!("category/{word}/page-{n}/"),
            2 => format!("{word}/a-fine-one-{n}.html"),
            3 => format!("search?q=green+{n}&kind={word}&sort=price"),
            4 => format!("blog/2024/05/{word}-of-the-year-{n}/"),
            5 => format!("people/{n}/reviews?start=20&limit=20"),
            _ => format!("{word}/"),
        };
        let host =
            if (n / run).is_multiple_of(2) { "shop".into() } else { format!("shop{}", n / run) };
        Url::parse(&format!("https://{host}.example/{path}"))
    });
    Ok(urls.collect::<Result<_, _>>()?)
}

spider! { Small:
    r"/books/\d+$" r"/category/books/page-\d+/" r"^https://shop\.example/books/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=books(&|$)" r"/(news|blog)/\d{4}/\d\d/books-[\w-]+/?$"
}

spider! { Large:
    r"/books/\d+$" r"/category/books/page-\d+/" r"^https://shop\.example/books/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=books(&|$)" r"/(news|blog)/\d{4}/\d\d/books-[\w-]+/?$" r"/music/\d+$"
    r"/category/music/page-\d+/" r"^https://shop\.example/music/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=music(&|$)" r"/(news|blog)/\d{4}/\d\d/music-[\w-]+/?$" r"/games/\d+$"
    r"/category/games/page-\d+/" r"^https://shop\.example/games/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=games(&|$)" r"/(news|blog)/\d{4}/\d\d/games-[\w-]+/?$" r"/tools/\d+$"
    r"/category/tools/page-\d+/" r"^https://shop\.example/tools/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=tools(&|$)" r"/(news|blog)/\d{4}/\d\d/tools-[\w-]+/?$" r"/garden/\d+$"
    r"/category/garden/page-\d+/" r"^https://shop\.example/garden/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=garden(&|$)" r"/(news|blog)/\d{4}/\d\d/garden-[\w-]+/?$" r"/sports/\d+$"
    r"/category/sports/page-\d+/" r"^https://shop\.example/sports/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=sports(&|$)" r"/(news|blog)/\d{4}/\d\d/sports-[\w-]+/?$" r"/toys/\d+$"
    r"/category/toys/page-\d+/" r"^https://shop\.example/toys/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=toys(&|$)" r"/(news|blog)/\d{4}/\d\d/toys-[\w-]+/?$" r"/phones/\d+$"
    r"/category/phones/page-\d+/" r"^https://shop\.example/phones/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=phones(&|$)" r"/(news|blog)/\d{4}/\d\d/phones-[\w-]+/?$" r"/shoes/\d+$"
    r"/category/shoes/page-\d+/" r"^https://shop\.example/shoes/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=shoes(&|$)" r"/(news|blog)/\d{4}/\d\d/shoes-[\w-]+/?$" r"/bikes/\d+$"
    r"/category/bikes/page-\d+/" r"^https://shop\.example/bikes/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=bikes(&|$)" r"/(news|blog)/\d{4}/\d\d/bikes-[\w-]+/?$" r"/lamps/\d+$"
    r"/category/lamps/page-\d+/" r"^https://shop\.example/lamps/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=lamps(&|$)" r"/(news|blog)/\d{4}/\d\d/lamps-[\w-]+/?$" r"/desks/\d+$"
    r"/category/desks/page-\d+/" r"^https://shop\.example/desks/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=desks(&|$)" r"/(news|blog)/\d{4}/\d\d/desks-[\w-]+/?$" r"/teas/\d+$"
    r"/category/teas/page-\d+/" r"^https://shop\.example/teas/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=teas(&|$)" r"/(news|blog)/\d{4}/\d\d/teas-[\w-]+/?$" r"/wines/\d+$"
    r"/category/wines/page-\d+/" r"^https://shop\.example/wines/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=wines(&|$)" r"/(news|blog)/\d{4}/\d\d/wines-[\w-]+/?$" r"/maps/\d+$"
    r"/category/maps/page-\d+/" r"^https://shop\.example/maps/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=maps(&|$)" r"/(news|blog)/\d{4}/\d\d/maps-[\w-]+/?$" r"/boats/\d+$"
    r"/category/boats/page-\d+/" r"^https://shop\.example/boats/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=boats(&|$)" r"/(news|blog)/\d{4}/\d\d/boats-[\w-]+/?$" r"/tents/\d+$"
    r"/category/tents/page-\d+/" r"^https://shop\.example/tents/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=tents(&|$)" r"/(news|blog)/\d{4}/\d\d/tents-[\w-]+/?$" r"/cards/\d+$"
    r"/category/cards/page-\d+/" r"^https://shop\.example/cards/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=cards(&|$)" r"/(news|blog)/\d{4}/\d\d/cards-[\w-]+/?$" r"/clocks/\d+$"
    r"/category/clocks/page-\d+/" r"^https://shop\.example/clocks/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=clocks(&|$)" r"/(news|blog)/\d{4}/\d\d/clocks-[\w-]+/?$" r"/paints/\d+$"
    r"/category/paints/page-\d+/" r"^https://shop\.example/paints/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=paints(&|$)" r"/(news|blog)/\d{4}/\d\d/paints-[\w-]+/?$" r"/films/\d+$"
    r"/category/films/page-\d+/" r"^https://shop\.example/films/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=films(&|$)" r"/(news|blog)/\d{4}/\d\d/films-[\w-]+/?$" r"/radio/\d+$"
    r"/category/radio/page-\d+/" r"^https://shop\.example/radio/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=radio(&|$)" r"/(news|blog)/\d{4}/\d\d/radio-[\w-]+/?$" r"/beds/\d+$"
    r"/category/beds/page-\d+/" r"^https://shop\.example/beds/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=beds(&|$)" r"/(news|blog)/\d{4}/\d\d/beds-[\w-]+/?$" r"/rugs/\d+$"
    r"/category/rugs/page-\d+/" r"^https://shop\.example/rugs/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=rugs(&|$)" r"/(news|blog)/\d{4}/\d\d/rugs-[\w-]+/?$" r"/pets/\d+$"
    r"/category/pets/page-\d+/" r"^https://shop\.example/pets/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=pets(&|$)" r"/(news|blog)/\d{4}/\d\d/pets-[\w-]+/?$" r"/hats/\d+$"
    r"/category/hats/page-\d+/" r"^https://shop\.example/hats/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=hats(&|$)" r"/(news|blog)/\d{4}/\d\d/hats-[\w-]+/?$" r"/bags/\d+$"
    r"/category/bags/page-\d+/" r"^https://shop\.example/bags/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=bags(&|$)" r"/(news|blog)/\d{4}/\d\d/bags-[\w-]+/?$" r"/pens/\d+$"
    r"/category/pens/page-\d+/" r"^https://shop\.example/pens/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=pens(&|$)" r"/(news|blog)/\d{4}/\d\d/pens-[\w-]+/?$" r"/cars/\d+$"
    r"/category/cars/page-\d+/" r"^https://shop\.example/cars/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=cars(&|$)" r"/(news|blog)/\d{4}/\d\d/cars-[\w-]+/?$" r"/kites/\d+$"
    r"/category/kites/page-\d+/" r"^https://shop\.example/kites/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=kites(&|$)" r"/(news|blog)/\d{4}/\d\d/kites-[\w-]+/?$" r"/drums/\d+$"
    r"/category/drums/page-\d+/" r"^https://shop\.example/drums/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=drums(&|$)" r"/(news|blog)/\d{4}/\d\d/drums-[\w-]+/?$" r"/rings/\d+$"
    r"/category/rings/page-\d+/" r"^https://shop\.example/rings/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=rings(&|$)" r"/(news|blog)/\d{4}/\d\d/rings-[\w-]+/?$" r"/mugs/\d+$"
    r"/category/mugs/page-\d+/" r"^https://shop\.example/mugs/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=mugs(&|$)" r"/(news|blog)/\d{4}/\d\d/mugs-[\w-]+/?$" r"/seeds/\d+$"
    r"/category/seeds/page-\d+/" r"^https://shop\.example/seeds/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=seeds(&|$)" r"/(news|blog)/\d{4}/\d\d/seeds-[\w-]+/?$" r"/soaps/\d+$"
    r"/category/soaps/page-\d+/" r"^https://shop\.example/soaps/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=soaps(&|$)" r"/(news|blog)/\d{4}/\d\d/soaps-[\w-]+/?$" r"/skis/\d+$"
    r"/category/skis/page-\d+/" r"^https://shop\.example/skis/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=skis(&|$)" r"/(news|blog)/\d{4}/\d\d/skis-[\w-]+/?$" r"/nets/\d+$"
    r"/category/nets/page-\d+/" r"^https://shop\.example/nets/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=nets(&|$)" r"/(news|blog)/\d{4}/\d\d/nets-[\w-]+/?$" r"/fans/\d+$"
    r"/category/fans/page-\d+/" r"^https://shop\.example/fans/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=fans(&|$)" r"/(news|blog)/\d{4}/\d\d/fans-[\w-]+/?$" r"/jars/\d+$"
    r"/category/jars/page-\d+/" r"^https://shop\.example/jars/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=jars(&|$)" r"/(news|blog)/\d{4}/\d\d/jars-[\w-]+/?$" r"/mats/\d+$"
    r"/category/mats/page-\d+/" r"^https://shop\.example/mats/[a-z0-9-]+\.html$"
    r"/search\?(.*&)?kind=mats(&|$)" r"/(news|blog)/\d{4}/\d\d/mats-[\w-]+/?$"
}
