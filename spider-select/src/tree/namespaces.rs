//! XML namespaces. Names match as written, so only `namespace::` and `namespace-uri()` need these.

use foldhash::HashSet;

use super::{Dialect, Kind, NodeId, Tree};

const XML_BINDING: (&str, &str) = ("xml", "http://www.w3.org/XML/1998/namespace");

/// A namespace node's slot is 1 for the built-in `xml`, or its declaring attribute's index plus 2.
const FIRST_DECLARED: u32 = 2;

impl Tree {
    /// The prefix that an attribute declares, if it is an `xmlns` in XML.
    #[inline]
    pub fn declared_prefix(&self, attribute: u32) -> Option<&str> {
        if !self.is_xml {
            return None;
        }
        match self.names.get(self.attributes[attribute as usize].name).strip_prefix("xmlns")? {
            "" => Some(""),
            rest => rest.strip_prefix(':'),
        }
    }

    /// The namespace nodes of an element, in order.
    pub fn namespaces(&self, element: u32) -> Vec<NodeId> {
        let id = NodeId::new(element);
        let in_slot = |slot: u32| NodeId(id.0 | u64::from(slot));
        let mut bound = HashSet::from_iter([XML_BINDING.0]);
        let mut found = vec![in_slot(1)];
        for owner in std::iter::once(element).chain(self.ancestors(id)) {
            for attribute in self.attribute_range(owner) {
                let is_nearest = self.declared_prefix(attribute).is_some_and(|p| bound.insert(p));
                if is_nearest && !self.attributes[attribute as usize].value.is_empty() {
                    found.push(in_slot(attribute + FIRST_DECLARED));
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// The prefix and URI of a namespace node.
    pub(super) fn namespace_binding(&self, id: NodeId) -> (&str, &str) {
        id.slot().checked_sub(FIRST_DECLARED).map_or(XML_BINDING, |attribute| {
            let uri = self.strings.get(self.attributes[attribute as usize].value);
            (self.declared_prefix(attribute).unwrap_or_default(), uri)
        })
    }

    /// The URI of a node's namespace. HTML's own is empty, as in Scrapy.
    pub fn namespace_uri(&self, id: NodeId) -> &str {
        let prefix = self.name(id).split_once(':').map(|(prefix, _)| prefix);
        let prefix = match (self.kind(id), self.node(id.index()).dialect, prefix) {
            (Kind::Element, Dialect::Svg, _) => return "http://www.w3.org/2000/svg",
            (Kind::Element, Dialect::MathMl, _) => return "http://www.w3.org/1998/Math/MathML",
            (Kind::Element | Kind::Attribute, Dialect::Xml, Some(prefix)) => prefix,
            (Kind::Element, Dialect::Xml, None) => "",
            _ => return "",
        };
        let mut bindings =
            self.namespaces(id.index()).into_iter().map(|n| self.namespace_binding(n));
        bindings.find(|(bound, _)| *bound == prefix).map_or("", |(_, uri)| uri)
    }

    /// The name without its prefix. In HTML a colon is an ordinary part of a name.
    pub fn local_name(&self, id: NodeId) -> &str {
        let name = self.name(id);
        name.split_once(':').filter(|_| self.is_xml).map_or(name, |(_, local)| local)
    }
}
