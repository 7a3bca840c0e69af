//! A field's attribute as flags: its source, its options and its type.

use clap::Args;
use typed_spider::__private::Query;
use typed_spider_suggest::attribute;

use crate::Fault;
use crate::kind::Kind;

/// What `--json` has where it is given no value. No argument can be this.
const BARE: &str = "\0";
const SOURCE: &str = "Source";
const OPTIONS: &str = "Options of a field";

#[derive(Args)]
pub struct SourceFlags {
    /// A CSS selector
    #[arg(long, value_name = "SELECTOR", help_heading = SOURCE)]
    css: Option<String>,
    /// An XPath
    #[arg(long, allow_hyphen_values = true, help_heading = SOURCE)]
    xpath: Option<String>,
    /// The page's main schema.org entity of a type, or a part of it, as in: Product /offers/price
    #[arg(long, num_args = 1..=2, value_names = ["TYPE", "POINTER"], action = clap::ArgAction::Set, help_heading = SOURCE)]
    schema: Vec<String>,
    /// As --schema, on JSON-LD alone
    #[arg(long, num_args = 1..=2, value_names = ["TYPE", "POINTER"], action = clap::ArgAction::Set, help_heading = SOURCE)]
    json_ld: Vec<String>,
    /// A variable in a script or a script by its id, or a part of it
    #[arg(long, num_args = 1..=2, value_names = ["NAME", "POINTER"], action = clap::ArgAction::Set, help_heading = SOURCE)]
    js: Vec<String>,
    /// A part of a JSON body. Without a pointer, prints the result as one JSON value
    #[arg(long, num_args = 0..=1, value_name = "POINTER", default_missing_value = BARE, help_heading = SOURCE)]
    json: Vec<String>,
    /// The page's main text
    #[arg(long, help_heading = SOURCE)]
    article: bool,
    /// The page's URL, or the one before redirects
    #[arg(long, value_name = "WHICH", value_parser = ["url", "requested_url"], help_heading = SOURCE)]
    page: Option<String>,

    /// The field's type [default: string, or json for an object]
    #[arg(long = "as", value_name = "TYPE", ignore_case = true, help_heading = OPTIONS)]
    pub kind: Option<Kind>,
    /// Take the first group of this regex, or else its match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = OPTIONS)]
    re: Option<String>,
    /// Take every match of --re in a value
    #[arg(long, requires = "re", help_heading = OPTIONS)]
    all: bool,
    /// Join the values
    #[arg(long, value_name = "SEPARATOR", allow_hyphen_values = true, help_heading = OPTIONS)]
    join: Option<String>,
    /// Run --re on the joined text
    #[arg(long, requires_all = ["re", "join"], help_heading = OPTIONS)]
    after_join: bool,
    /// A text that stands for no value, such as N/A. It can be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "exists", help_heading = OPTIONS)]
    null: Vec<String>,
    /// Trim and skip nothing
    #[arg(long, conflicts_with_all = ["squash", "readable", "markdown"], help_heading = OPTIONS)]
    raw: bool,
    /// Give each match's markup
    #[arg(long, conflicts_with_all = ["readable", "markdown"], help_heading = OPTIONS)]
    html: bool,
    /// Give each match as Markdown
    #[arg(long, conflicts_with_all = ["readable", "squash"], help_heading = OPTIONS)]
    markdown: bool,
    /// Give the text that a reader sees, in lines
    #[arg(long, help_heading = OPTIONS)]
    readable: bool,
    /// Make each run of white space one space
    #[arg(long, help_heading = OPTIONS)]
    squash: bool,
    /// Leave out what this matches: CSS, or an XPath that starts with ./
    #[arg(long, value_name = "SELECTOR", help_heading = OPTIONS)]
    without: Option<String>,
    /// Give the labels and values of tables and description lists
    #[arg(long, conflicts_with_all = ["join", "schema", "json_ld", "js", "page"], help_heading = OPTIONS)]
    pub pairs: bool,
    /// Say whether anything matches
    #[arg(long, conflicts_with_all = ["join", "all", "pairs", "kind"], help_heading = OPTIONS)]
    pub exists: bool,
    /// How to read a date, such as %d.%m.%Y
    #[arg(long, requires = "kind", conflicts_with = "order", help_heading = OPTIONS)]
    format: Option<String>,
    /// The time zone of a date without an offset
    #[arg(long, requires = "kind", help_heading = OPTIONS)]
    zone: Option<String>,
    /// The language of a date or a duration [default: the page's]
    #[arg(long, requires = "kind", help_heading = OPTIONS)]
    lang: Option<String>,
    /// The order of a date's numbers: dmy, mdy or ymd
    #[arg(long, requires = "kind", help_heading = OPTIONS)]
    order: Option<String>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", requires = "kind", help_heading = OPTIONS)]
    decimal: Option<String>,
}

impl SourceFlags {
    /// Whether `--json` was given without a pointer.
    pub fn prints_json(&self) -> bool {
        self.json.iter().any(|value| value == BARE)
    }

    /// Beside another source, `--json` has no pointer, so a word after it is the page.
    pub fn take_page(&mut self) -> Option<String> {
        let has_other = self.sources().iter().any(|&(name, _)| name != "json");
        let word = self.json.iter_mut().find(|value| has_other && *value != BARE)?;
        Some(std::mem::replace(word, BARE.into()))
    }

    /// Whether it finds values of JSON, which may be objects.
    pub fn is_data(&self) -> bool {
        self.sources().iter().any(|(name, _)| !matches!(*name, "css" | "xpath" | "page"))
    }

    pub fn query(&self) -> Result<Query, Fault> {
        let (name, arguments) = self.source()?;
        if self.pairs && self.is_data() {
            return Err(Fault::usage("--pairs reads tables; for an object, use --as json"));
        }
        self.check_fit()?;
        let query = Query::new(name, &arguments);
        let with = |query: Query, (option, value)| query.with(option, value);
        query.and_then(|query| self.options().try_fold(query, with)).map_err(Fault::usage)
    }

    /// As it is written on a field.
    pub fn attribute(&self) -> Result<String, Fault> {
        let (name, arguments) = self.source()?;
        let shapes = [("pairs", self.pairs), ("exists", self.exists)];
        let shapes = shapes.into_iter().filter(|&(_, is_on)| is_on).map(|(name, _)| (name, None));
        Ok(attribute(name, &arguments, shapes.chain(self.options())))
    }

    /// Whether only a `Vec` can take what it gives.
    pub fn needs_list(&self) -> bool {
        self.all && (self.join.is_none() || self.after_join)
    }

    /// Refuses an option that the type would ignore, as the derive does.
    fn check_fit(&self) -> Result<(), Fault> {
        let kind = self.kind.unwrap_or(Kind::String);
        let has_day = matches!(kind, Kind::Date | Kind::DateTime | Kind::Timestamp | Kind::Zoned);
        let is_text = matches!(kind, Kind::String | Kind::Json) && !self.exists;
        for (option, _) in self.options() {
            let (fits, example) = match option {
                "format" | "lang" => {
                    (has_day || matches!(kind, Kind::Time | Kind::Duration), "date")
                }
                "order" => (has_day, "date"),
                "zone" => (has_day, "timestamp"),
                "decimal" => (
                    matches!(kind, Kind::Integer | Kind::Float | Kind::Decimal | Kind::Price),
                    "float",
                ),
                "html" | "markdown" => (is_text || self.re.is_some(), "string"),
                _ => continue,
            };
            if !fits {
                let name = if self.exists { "bool" } else { kind.field().0 };
                return Err(Fault::usage(format!(
                    "--{option} does not fit a field of type `{name}`; drop it, or use a type such as --as {example}"
                )));
            }
        }
        Ok(())
    }

    fn source(&self) -> Result<(&'static str, Vec<&str>), Fault> {
        let [source] = <[_; 1]>::try_from(self.sources()).map_err(|_| {
            Fault::usage(
                "give one source: --css, --xpath, --schema, --json-ld, --js, --json POINTER, \
                 --article or --page",
            )
        })?;
        Ok(source)
    }

    fn sources(&self) -> Vec<(&'static str, Vec<&str>)> {
        let named = [
            ("css", self.css.as_slice()),
            ("xpath", self.xpath.as_slice()),
            ("schema", &self.schema),
            ("json_ld", &self.json_ld),
            ("js", &self.js),
            ("page", self.page.as_slice()),
        ];
        let pointers = self.json.iter().filter(|value| *value != BARE);
        let given = named.into_iter().filter(|(_, arguments)| !arguments.is_empty());
        given
            .map(|(name, arguments)| (name, arguments.iter().map(String::as_str).collect()))
            .chain(pointers.map(|pointer| ("json", vec![&**pointer])))
            .chain(self.article.then(|| ("page", vec!["article"])))
            .collect()
    }

    fn options(&self) -> impl Iterator<Item = (&'static str, Option<&str>)> {
        let switches = [
            ("raw", self.raw),
            ("html", self.html),
            ("markdown", self.markdown),
            ("readable", self.readable),
            ("squash", self.squash),
            ("all", self.all),
            ("after_join", self.after_join),
        ];
        let values = [
            ("without", &self.without),
            ("re", &self.re),
            ("join", &self.join),
            ("format", &self.format),
            ("zone", &self.zone),
            ("lang", &self.lang),
            ("order", &self.order),
            ("decimal", &self.decimal),
        ];
        let values = values.into_iter().filter(|(_, value)| value.is_some());
        let switches = switches.into_iter().filter(|&(_, is_on)| is_on);
        let values = values.map(|(name, value)| (name, value.as_deref()));
        let null = self.null.iter().map(|text| ("null", Some(&**text)));
        values.chain(null).chain(switches.map(|(name, _)| (name, None)))
    }
}
