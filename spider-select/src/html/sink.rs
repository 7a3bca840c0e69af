//! Receives the tree builder's edits, and applies them to a draft with the stand-ins resolved.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use html5ever::interface::{ElemName, ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{Attribute, LocalName, Namespace, QualName, local_name, ns};

use super::count_steps;
use super::elements::is_formatting;
use super::stand_in::{AttributeLists, TextRun};
use crate::tree::{Attributes, Dialect, Draft, Kind, NameId, Node, Span};

/// The builder asks for names constantly, so a handle carries its own.
#[derive(Clone, Debug)]
pub(super) struct Handle {
    pub node: u32,
    pub id: NameId,
    pub name: LocalName,
    namespace: &'static Namespace,
    holds_html: bool,
}

/// In a handle, the node that is [`State::comment`].
const COMMENT: u32 = u32::MAX;

static HTML: Namespace = ns!(html);
static SVG: Namespace = ns!(svg);
static MATHML: Namespace = ns!(mathml);

impl Handle {
    fn nameless(node: u32) -> Self {
        Self { node, id: NameId::NONE, holds_html: false, namespace: &HTML, name: local_name!("") }
    }
}

impl ElemName for &Handle {
    #[inline]
    fn ns(&self) -> &Namespace {
        self.namespace
    }

    #[inline]
    fn local_name(&self) -> &LocalName {
        &self.name
    }
}

/// The start tag that the builder is handling.
pub(super) struct OpenTag {
    pub atom: LocalName,
    pub name: NameId,
    pub attributes: Attributes,
    /// Its element, if the lane has already put that in the tree.
    pub placed: Option<u32>,
}

/// The draft, and the real content of the token that the builder is handling.
pub(super) struct State {
    pub draft: Draft,
    pub tag: Option<OpenTag>,
    /// `None` while the builder is given real text.
    pub text: Option<TextRun>,
    /// Whether the builder has passed on the end of `text`. In a table it holds text back.
    pub text_placed: bool,
    /// The node to place where a comment would go.
    pub comment: Node,
    /// The index that it has been given.
    pub latest: u32,
    /// Whether `</body>` has been the latest word, which the builder's stack does not show.
    pub is_after_body: bool,
    pub attribute_lists: AttributeLists,
    pub elements: usize,
    /// How many formatting elements the builder has copied.
    pub copies: usize,
    /// From repeated `html` and `body` tags.
    late_attributes: Vec<(u32, Span)>,
    /// Comments that follow the body, with their parents. They wait until it has stopped growing,
    /// so that the nodes stay in order.
    last_comments: Vec<(u32, Node)>,
}

pub(super) struct Sink {
    pub state: RefCell<State>,
    /// The node whose name the builder read last.
    pub last_named: Cell<u32>,
}

impl Sink {
    pub fn new(draft: Draft, has_stand_ins: bool) -> Self {
        let state = State {
            draft,
            tag: None,
            text: has_stand_ins.then(TextRun::default),
            text_placed: true,
            comment: Node::leaf(Kind::Comment, Span::default()),
            latest: 0,
            is_after_body: false,
            attribute_lists: AttributeLists::default(),
            elements: 0,
            copies: 0,
            late_attributes: Vec::new(),
            last_comments: Vec::new(),
        };
        Self { state: RefCell::new(state), last_named: Cell::new(Draft::DOCUMENT) }
    }
}

enum Child {
    Made(u32),
    New(Node),
}

impl State {
    #[inline]
    fn resolve(&mut self, child: NodeOrText<Handle>) -> Child {
        let piece = match child {
            NodeOrText::AppendNode(Handle { node: COMMENT, .. }) => {
                return Child::New(self.comment);
            }
            NodeOrText::AppendNode(handle) => return Child::Made(handle.node),
            NodeOrText::AppendText(piece) => piece,
        };
        let span = match &self.text {
            // The builder makes up text only for a NUL.
            Some(run) if &*piece != "\u{fffd}" => {
                let span = run.resolve(&piece);
                self.text_placed = span.end == run.end();
                span
            }
            _ => self.draft.strings.store(&piece),
        };
        Child::New(Node::leaf(Kind::Text, span))
    }

    /// The name and attributes of a formatting element, which may be a copy of an earlier one.
    #[inline]
    fn formatting(
        &mut self,
        name: &LocalName,
        stand_in: Option<&Attribute>,
    ) -> (NameId, Attributes) {
        let list =
            stand_in.map_or(Attributes::default(), |a| self.attribute_lists.resolve(&a.value));
        // A copy that comes first is mistaken for the tag's own element, which is then counted.
        if let Some(tag) = self.tag.take_if(|tag| tag.atom == *name) {
            return (tag.name, list);
        }
        self.copies += 1;
        (self.draft.names.intern(name), list)
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Draft;
    type ElemName<'a> = &'a Handle;

    fn finish(self) -> Draft {
        let State { mut draft, mut late_attributes, mut last_comments, .. } =
            self.state.into_inner();
        late_attributes.sort_by_key(|&(element, _)| element);
        for lists in late_attributes.chunk_by(|a, b| a.0 == b.0) {
            draft.merge_attributes(lists[0].0, lists.iter().map(|&(_, list)| list));
        }
        last_comments.sort_by_key(|&(parent, _)| parent == Draft::DOCUMENT);
        for (parent, comment) in last_comments {
            draft.append_new(parent, comment);
        }
        draft
    }

    fn get_document(&self) -> Handle {
        Handle::nameless(Draft::DOCUMENT)
    }

    #[inline]
    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a Handle {
        count_steps(1);
        self.last_named.set(target.node);
        target
    }

    #[inline]
    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> Handle {
        let state = &mut *self.state.borrow_mut();
        let (namespace, mut dialect) = match name.ns {
            ns!(svg) => (&SVG, Dialect::Svg),
            ns!(mathml) => (&MATHML, Dialect::MathMl),
            _ => (&HTML, Dialect::Html),
        };
        let name = name.local;
        let placed = state.tag.as_ref().and_then(|tag| tag.placed);
        let (id, attributes) = match &state.tag {
            _ if is_formatting(&name) => state.formatting(&name, attrs.first()),
            // The builder gives SVG names their capitals, and the tree keeps lower case.
            Some(tag) if tag.atom == name || dialect == Dialect::Svg => (tag.name, tag.attributes),
            // The tag was `image`.
            Some(tag) if name == local_name!("img") => {
                (state.draft.names.intern("img"), tag.attributes)
            }
            _ => {
                dialect = Dialect::ImpliedHtml;
                (state.draft.names.intern(&name), Attributes::default())
            }
        };
        count_steps(1);
        state.elements += 1;
        let node =
            placed.unwrap_or_else(|| state.draft.create(Node::element(id, dialect, attributes)));
        Handle {
            node,
            id,
            holds_html: flags.mathml_annotation_xml_integration_point,
            namespace,
            name,
        }
    }

    fn create_comment(&self, _text: StrTendril) -> Handle {
        Handle::nameless(COMMENT)
    }

    fn create_pi(&self, _target: StrTendril, text: StrTendril) -> Handle {
        self.create_comment(text)
    }

    #[inline]
    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        let state = &mut *self.state.borrow_mut();
        let is_outside_body = || {
            parent.node == Draft::DOCUMENT
                || state.draft.parent(parent.node) == Some(Draft::DOCUMENT)
        };
        let follows_body = state.is_after_body && is_outside_body();
        match state.resolve(child) {
            // The builder takes a node out before it moves it, so one with a parent is from the lane.
            Child::Made(child) if state.draft.parent(child).is_some() => {}
            Child::Made(child) => state.draft.append(parent.node, child),
            // Without stand-ins, the page may be a frameset, after which more than comments can come.
            Child::New(node)
                if follows_body && node.kind == Kind::Comment && state.text.is_some() =>
            {
                state.last_comments.push((parent.node, node));
            }
            Child::New(node) => state.latest = state.draft.append_new(parent.node, node),
        }
    }

    fn append_before_sibling(&self, sibling: &Handle, node: NodeOrText<Handle>) {
        let state = &mut *self.state.borrow_mut();
        let node = match state.resolve(node) {
            Child::Made(node) => node,
            Child::New(node) => state.draft.create(node),
        };
        state.draft.insert_before(sibling.node, node);
    }

    fn append_based_on_parent_node(
        &self,
        table: &Handle,
        above: &Handle,
        node: NodeOrText<Handle>,
    ) {
        let has_parent = self.state.borrow().draft.parent(table.node).is_some();
        if has_parent { self.append_before_sibling(table, node) } else { self.append(above, node) }
    }

    fn add_attrs_if_missing(&self, target: &Handle, _attrs: Vec<Attribute>) {
        let state = &mut *self.state.borrow_mut();
        state
            .late_attributes
            .extend(state.tag.as_ref().map(|tag| (target.node, tag.attributes.span)));
    }

    fn associate_with_form(&self, control: &Handle, form: &Handle, _: (&Handle, Option<&Handle>)) {
        let draft = &mut self.state.borrow_mut().draft;
        // The lane has seen to the controls that it has placed.
        if draft.parent(control.node).is_none() {
            draft.form_owners.push((control.node, form.node));
        }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.state.borrow_mut().draft.detach(target.node);
    }

    fn reparent_children(&self, node: &Handle, new_parent: &Handle) {
        self.state.borrow_mut().draft.move_children(node.node, new_parent.node);
    }

    fn get_template_contents(&self, template: &Handle) -> Handle {
        template.clone()
    }

    #[inline]
    fn same_node(&self, x: &Handle, y: &Handle) -> bool {
        count_steps(1);
        x.node == y.node
    }

    fn is_mathml_annotation_xml_integration_point(&self, handle: &Handle) -> bool {
        handle.holds_html
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn set_quirks_mode(&self, _mode: QuirksMode) {}

    #[inline]
    fn parse_error(&self, _message: Cow<'static, str>) {}
}
