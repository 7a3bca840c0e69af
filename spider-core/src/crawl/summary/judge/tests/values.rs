//! Fields that still match, with other values.

use super::{Dice, Job, MAKERS, day, product, second_day, with_extra};
use crate::crawl::summary::kind::Kind;

const LANDS: [&str; 4] = ["Japan", "China", "India", "Kenya"];

#[test]
fn another_kind_of_value_is_noticed_and_another_value_is_not() {
    type Text = fn(u64) -> String;
    let alike: [&[Text]; 8] = [
        &[
            |n| MAKERS[n as usize % 5].into(),
            |n| MAKERS[n as usize % 3].into(),
            |n| MAKERS[(n as usize + 1) % 5].into(),
        ],
        &[
            |n| format!("${n}.50"),
            |n| format!("Now $1,{n:03}"),
            |n| format!("{n},- Kč"),
            |_| "9,99 €".into(),
        ],
        &[|n| format!("{} g", 900 + n), |n| format!("1.{n}kg"), |_| "2-3 days".into()],
        &[|n| format!("{n}"), |n| format!("1,{n:03}.5"), |_| "7".into()],
        &[
            |n| format!("2024-05-{:02}", n % 28 + 1),
            |n| format!("{} May 2025", n % 28 + 1),
            |_| "2024年3月5日".into(),
        ],
        &[|n| format!("https://a.example/{n}.jpg"), |n| format!("/images/{n}/{}", "x".repeat(300))],
        &[|n| format!("AB-{n}"), |n| format!("X{n}Z")],
        &[
            |n| format!("{n} {}", "a \"long\" text ".repeat(30)),
            |n| format!("{n} {}", "other words ".repeat(200)),
        ],
    ];
    let days = alike.map(|texts| {
        texts.iter().map(|text| day(&with_extra(40, |n| Some(text(n))), 0)).collect::<Vec<_>>()
    });
    let days =
        || days.iter().enumerate().flat_map(|(kind, days)| days.iter().map(move |day| (kind, day)));
    for ((then_kind, then), (now_kind, now)) in
        days().flat_map(|then| days().map(move |now| (then, now)))
    {
        let mut job = Job::default();
        job.run(then.clone(), false);
        let reasons = job.run(now.clone(), false);
        assert_eq!(
            reasons.starts_with("`Tea.extra` now holds"),
            then_kind != now_kind,
            "{then_kind} to {now_kind}: {reasons}"
        );
    }
}

#[test]
fn other_words_are_noticed_by_their_variety() {
    let labels =
        |names: &'static [&str]| with_extra(60, |n| Some(names[n as usize % names.len()].into()));
    let own = |words: &'static str| with_extra(600, move |n| Some(format!("{words} {n}")));
    assert_eq!(
        second_day(&labels(&MAKERS), &labels(&LANDS)),
        "`Tea.extra` now holds 4 different texts in 60 items, such as \"Japan\". \
         In the last sound run it held 5 different texts in 60 items, such as \"Alder\".\n"
    );
    assert!(
        second_day(&own("Blend"), &with_extra(600, |_| Some("Sign in".into())))
            .contains("\"Sign in\" in all 600")
    );
    assert_eq!(second_day(&own("Blend"), &own("On sale: Blend")), "");
    assert_eq!(second_day(&labels(&["In stock", "Sold out"]), &labels(&["Back soon"])), "");
    for reworded in [&["ALDER", "BIRCHWOOD", "DUNMORE"], &["by Alder", "by Dunmore", "by Elm"]] {
        assert_eq!(second_day(&labels(&MAKERS), &labels(reworded)), "");
    }
    let other_items: Vec<_> = (100..160).map(|n| product(n, Some(LANDS[n as usize % 4]))).collect();
    assert_eq!(second_day(&labels(&MAKERS), &other_items), "");
}

#[test]
fn a_placeholder_is_noticed_and_a_sale_at_one_price_is_not() {
    let change = |own: &str, one: &str| {
        let first = with_extra(40, |n| Some(own.replace('#', &(n + 1).to_string())));
        second_day(&first, &with_extra(40, |_| Some(one.into())))
    };
    assert!(change("$#.50", "$0.00").starts_with("`Tea.extra` now holds \"$0.00\" in 40 of 40"));
    assert!(change("/images/#.jpg", "/blank.gif").contains("such as \"/images/1.jpg\""));
    assert_eq!(change("$#.50", "$10.00"), "");
    assert_eq!(change("-#%", "-50%"), "");
    let stock = |left: fn(u64) -> u64| with_extra(40, |n| Some(left(n).to_string()));
    assert_eq!(second_day(&stock(|n| n % 9), &stock(|_| 0)), "");
}

#[test]
fn any_text_has_a_kind() {
    let mut dice = Dice(1);
    let parts =
        ["", " ", "1", "2024", ":", "30", "é", "٣", "½", "€", "@", ".", "/", "元", "\u{301}", "%"];
    for _ in 0..5000 {
        let text: String =
            (0..dice.poisson(6.0)).map(|_| parts[(dice.next() * 16.0) as usize]).collect();
        assert_eq!(Kind::of(&text), Kind::of(&format!(" {text}\n")));
    }
}
