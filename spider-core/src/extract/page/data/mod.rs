//! A page's JSON, script literals and schema.org entities. Each is read at first use, and kept.

mod entities;
mod memo;
mod subject;

use std::sync::OnceLock;

use typed_spider_select::data::schema::{Graph, Statements, Syntaxes};
use typed_spider_select::data::{Datum, Json, Literals, Target};

pub(crate) use self::entities::Entities;
use self::memo::Memo;
use super::Page;

#[derive(Default)]
pub(super) struct Data {
    body: OnceLock<Result<Json, String>>,
    literals: Memo<Literals>,
    json_ld: Schema,
    schema: Schema,
}

#[derive(Default)]
struct Schema {
    statements: OnceLock<Statements>,
    entities: Memo<entities::Grouped>,
}

impl Page {
    /// JSON is UTF-8 even where a server calls it HTML, and the first bytes may be a BOM.
    pub(crate) fn json_text(&self) -> &str {
        let body = self.body().strip_prefix(b"\xef\xbb\xbf").unwrap_or(self.body());
        std::str::from_utf8(body).unwrap_or_else(|_| self.text())
    }

    pub(crate) fn json_body(&self) -> Result<Datum<'_>, &str> {
        let json = self.data().body.get_or_init(|| Json::read(self.json_text()));
        json.as_ref().map(|json| json.root().into()).map_err(String::as_str)
    }

    pub(crate) fn literals(&self, name: &str) -> &Literals {
        self.data().literals.get(name, || Literals::of(self.document(), Some(Target::parse(name))))
    }

    pub(crate) fn graph(&self, syntaxes: Syntaxes) -> Graph<'_> {
        let read = || Statements::of(self.document(), syntaxes);
        self.data().of(syntaxes).statements.get_or_init(read).graph(self.document())
    }

    pub(crate) fn entities(&self, syntaxes: Syntaxes, type_name: &str) -> Entities<'_> {
        let graph = self.graph(syntaxes);
        let group = || entities::Grouped::of(self, graph, type_name);
        Entities::new(self, graph, self.data().of(syntaxes).entities.get(type_name, group))
    }

    /// Why a JSON-LD script could not be read, if a field has asked for them.
    pub(crate) fn json_ld_error(&self) -> Option<&str> {
        let Data { json_ld, schema, .. } = &**self.data.get()?;
        Some(&json_ld.statements.get().or(schema.statements.get())?.malformed.last()?.error)
    }

    fn data(&self) -> &Data {
        self.data.get_or_init(Box::default)
    }
}

impl Data {
    fn of(&self, syntaxes: Syntaxes) -> &Schema {
        if syntaxes == Syntaxes::JsonLd { &self.json_ld } else { &self.schema }
    }
}
