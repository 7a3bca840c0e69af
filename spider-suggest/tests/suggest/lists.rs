//! Fields of many values.

use typed_spider_suggest::{Example, Label, Rows, suggest};

use crate::{MIXED_STEPS, attributes, learn, page, read, recipe};

#[test]
fn a_list_carries_over_to_a_page_with_another_length() {
    // In each page, `@` stands for the members, each of which is written as the second text says.
    let cases = [
        ("<ul><li>Home</ul><ul class=tags>@</ul>", "<li>@"),
        ("<p><a href=/about>About</a>@", "<a href=/tag/@>@</a>, "),
        (
            "<h2>Uses</h2><ul><li>Hot</ul><h2>Tags</h2><ul>@</ul><h2>Sizes</h2><ul><li>50 g</ul>",
            "<li>@",
        ),
        ("<p><b>From:</b> <a>Japan</a> <b>Tags:</b> @ <b>By:</b> <a>Ann</a>", "<a>@</a> "),
        ("<ul class=tags><li class=heading>Ours@</ul>", "<li>@"),
        ("<ol class=tags>@</ol>", "<li><span class=count>7</span><i>@</i> "),
        ("<ol class=tags>@</ol>", "<li>7. @"),
        ("<p class=tags>@</p>", "@<br>"),
        ("<head>@</head>", "<meta property=article:tag content=@>"),
        (
            r#"<script type=application/ld+json>{"@type": "Product", "keywords": [@]}</script>"#,
            r#""@","#,
        ),
    ];
    for (frame, member) in cases {
        let html = |tags: &[&str]| {
            frame
                .replace('@', "\0")
                .replace("\0type", "@type")
                .replace('\0', &tags.iter().map(|tag| member.replace('@', tag)).collect::<String>())
        };
        let field =
            &learn(&html(&["green", "mild"]), &[("tags", "green"), ("tags", "mild")]).fields[0];
        let others = ["black", "strong", "malty"];
        assert_eq!(read(field, &html(&others)), others, "{frame}: {}", attributes(field));
        assert_eq!(field.rust_type(), "Vec<String>");
    }
}

#[test]
fn one_text_is_split() {
    let field =
        &learn("<p class=tags>green, mild", &[("tags", "green"), ("tags", "mild")]).fields[0];
    assert_eq!(attributes(field), r#"#[css(".tags", re = "[^,]+", all)]"#);
}

#[test]
fn members_of_two_kinds_are_united() {
    let html = "<div class=steps><h3>Leaves</h3><p>Weigh</p><p>Rinse</p><a>Print</a></div>";
    let field =
        &learn(html, &[("steps", "Leaves"), ("steps", "Weigh"), ("steps", "Rinse")]).fields[0];
    let other = "<div class=steps><h3>A</h3><p>B</p><h3>C</h3><p>D</p><a>Print</a></div>";
    assert_eq!(read(field, other), ["A", "B", "C", "D"], "{}", attributes(field));
}

#[test]
fn a_few_members_stand_for_the_list() {
    let html = "<ul class=tags><li>green<li>mild<li>loose<li>fresh<li>sweet</ul>";
    let suggestion = learn(html, &[("tags", "green"), ("tags", "mild")]);
    assert_eq!(read(&suggestion.fields[0], html).len(), 5);
    assert!(suggestion.errors().is_empty());
    assert!(suggestion.notes()[0].contains("more values than were given"));
}

#[test]
fn steps_keep_their_headings_unless_the_labels_leave_them_out() {
    let mixed = recipe(MIXED_STEPS);
    let flat = recipe(r#"[{"text": "Warm"}, {"text": "Steep"}]"#);
    let field = &learn(&flat, &[("steps", "Warm"), ("steps", "Steep")]).fields[0];
    assert_eq!(read(field, &mixed), ["Boil", "Leaves", "Weigh", "Pour"], "{}", attributes(field));

    let parted = recipe(
        r#"[{"@type": "HowToSection", "name": "Pot",
            "itemListElement": [{"text": "Warm"}, {"text": "Steep"}]}]"#,
    );
    let field = &learn(&parted, &[("steps", "Warm"), ("steps", "Steep")]).fields[0];
    assert_eq!(read(field, &mixed), ["Boil", "Weigh", "Pour"], "{}", attributes(field));
}

#[test]
fn a_list_of_one_paragraph_has_more_on_another_page() {
    let example = Example::new("tea", page(&recipe(r#""<p>Warm the pot</p>""#)));
    let fields = vec![("steps".into(), Label::List(vec!["Warm the pot".into()]))];
    let field = &suggest(&[Example { fields, ..example }], Rows::Detect).fields[0];
    let other = recipe(r#""<p>Boil</p> <p>Pour</p>""#);
    assert_eq!(read(field, &other), ["Boil", "Pour"], "{}", attributes(field));
}
