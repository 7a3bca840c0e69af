//! Prints the tree that plain html5ever builds, and ours, in one form.
//!
//! The form is what a selector can see: no doctype, merged text, and names in lower case. It also
//! has the form that owns each control, unless the control names its own.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Write;
use std::rc::{Rc, Weak};
use std::sync::LazyLock;

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{
    BufferQueue, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{Attribute, QualName, TokenizerResult, ns};
use typed_spider_select::{Document, Match, Selector};

#[track_caller]
pub fn assert_same_tree(document: &Document) {
    let (ours, theirs) = (print_ours(document), print_html5ever(document.text()));
    if ours != theirs {
        let line = ours.lines().zip(theirs.lines()).take_while(|(a, b)| a == b).count();
        let near = |tree: &str| {
            tree.lines().skip(line.saturating_sub(4)).take(10).collect::<Vec<_>>().join("\n")
        };
        panic!(
            "{:.400}\nours:\n{}\nhtml5ever's:\n{}",
            format!("{:?}", document.text()),
            near(&ours),
            near(&theirs)
        );
    }
}

fn print_element(
    out: &mut String,
    depth: usize,
    space: &str,
    name: &str,
    mut attributes: Vec<(String, String)>,
    form_depth: Option<usize>,
) {
    attributes.sort();
    let form_depth = form_depth.filter(|_| attributes.iter().all(|(name, _)| name != "form"));
    writeln!(out, "{:depth$}<{name}> {space} {attributes:?} {form_depth:?}", "").unwrap();
}

fn print_ours(document: &Document) -> String {
    static SELECTORS: LazyLock<[Selector; 5]> = LazyLock::new(|| {
        ["node()", "@*", "namespace-uri()", "self::comment()", "ancestor::*"]
            .map(|s| Selector::xpath(s).unwrap())
    });
    fn print(node: Match, depth: usize, out: &mut String) {
        let [children, attributes, space, comment, ancestors] = &*SELECTORS;
        let Some(name) = node.name() else {
            let kind = if node.select(comment).is_empty() { "text" } else { "comment" };
            return writeln!(out, "{:depth$}{kind} {:?}", "", node.text()).unwrap();
        };
        let attributes = node.select(attributes).raw().into_iter();
        let attributes = attributes.map(|a| (a.name().unwrap().into(), a.text().into())).collect();
        let space = node.select(space).get().unwrap_or_default();
        let form_depth = node.form().map(|form| form.select(ancestors).len());
        print_element(out, depth, &space, name, attributes, form_depth);
        node.select(children).raw().into_iter().for_each(|child| print(child, depth + 1, out));
    }
    let mut out = String::new();
    let top = document.select(Selector::xpath("/node()").unwrap()).raw();
    top.into_iter().for_each(|node| print(node, 0, &mut out));
    out
}

fn print_html5ever(text: &str) -> String {
    fn print(parent: &Node, depth: usize, out: &mut String) {
        let is_text = |node: &Rc<Node>| matches!(node.content, Content::Text(_));
        for run in parent.children.borrow().chunk_by(|a, b| is_text(a) && is_text(b)) {
            match &run[0].content {
                Content::Text(_) => {
                    let text: String = run.iter().map(|node| node.text()).collect();
                    writeln!(out, "{:depth$}text {text:?}", "").unwrap();
                }
                Content::Comment(text) => {
                    writeln!(out, "{:depth$}comment {:?}", "", &**text).unwrap()
                }
                Content::Element(name, attributes, _) => {
                    let attributes = attributes.borrow();
                    let attributes =
                        attributes.iter().map(|a| (written(&a.name), a.value.to_string()));
                    let space = if name.ns == ns!(html) { "" } else { &name.ns };
                    let form_depth = run[0].form.borrow().upgrade().map(|form| {
                        let parent = |node: &Rc<Node>| node.parent.borrow().upgrade();
                        std::iter::successors(parent(&form), parent).count() - 1
                    });
                    print_element(
                        out,
                        depth,
                        space,
                        &written(name),
                        attributes.collect(),
                        form_depth,
                    );
                    print(&run[0], depth + 1, out);
                }
            }
        }
    }
    let document = Node::new(Content::Comment(StrTendril::new()));
    let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let builder = WithoutErrors(TreeBuilder::new(Sink(Rc::clone(&document)), options));
    let tokenizer =
        Tokenizer::new(builder, TokenizerOpts { discard_bom: false, ..Default::default() });
    let input = BufferQueue::default();
    input.push_back(text.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    let mut out = String::new();
    print(&document, 0, &mut out);
    out
}

fn written(name: &QualName) -> String {
    match name.prefix.as_deref() {
        None | Some("") => name.local.to_ascii_lowercase().to_string(),
        Some(prefix) => format!("{prefix}:{}", name.local),
    }
}

/// html5ever sends parse errors as tokens, and one after `<pre>` wrongly saves the line feed that
/// the standard drops.
struct WithoutErrors(TreeBuilder<Rc<Node>, Sink>);

impl TokenSink for WithoutErrors {
    type Handle = Rc<Node>;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Rc<Node>> {
        match token {
            Token::ParseError(_) => TokenSinkResult::Continue,
            token => self.0.process_token(token, line),
        }
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.0.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

enum Content {
    Text(StrTendril),
    Comment(StrTendril),
    Element(QualName, RefCell<Vec<Attribute>>, ElementFlags),
}

struct Node {
    content: Content,
    parent: RefCell<Weak<Node>>,
    form: RefCell<Weak<Node>>,
    children: RefCell<Vec<Rc<Node>>>,
}

impl Node {
    fn new(content: Content) -> Rc<Self> {
        Rc::new(Self {
            content,
            parent: RefCell::default(),
            form: RefCell::default(),
            children: RefCell::default(),
        })
    }

    fn text(&self) -> &str {
        if let Content::Text(text) = &self.content { text } else { "" }
    }

    fn place(self: &Rc<Self>) -> Option<(Rc<Self>, usize)> {
        let parent = self.parent.borrow().upgrade()?;
        let index = parent.children.borrow().iter().position(|child| Rc::ptr_eq(child, self))?;
        Some((parent, index))
    }

    fn insert(self: &Rc<Self>, index: usize, child: NodeOrText<Rc<Self>>) {
        let child = match child {
            NodeOrText::AppendNode(node) => node,
            NodeOrText::AppendText(text) => Self::new(Content::Text(text)),
        };
        *child.parent.borrow_mut() = Rc::downgrade(self);
        self.children.borrow_mut().insert(index, child);
    }
}

struct Sink(Rc<Node>);

impl TreeSink for Sink {
    type Handle = Rc<Node>;
    type Output = ();
    type ElemName<'a> = &'a QualName;

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn get_document(&self) -> Rc<Node> {
        Rc::clone(&self.0)
    }

    fn elem_name<'a>(&'a self, node: &'a Rc<Node>) -> &'a QualName {
        let Content::Element(name, ..) = &node.content else { panic!("not an element") };
        name
    }

    fn create_element(
        &self,
        name: QualName,
        attrs: Vec<Attribute>,
        flags: ElementFlags,
    ) -> Rc<Node> {
        Node::new(Content::Element(name, attrs.into(), flags))
    }

    fn create_comment(&self, text: StrTendril) -> Rc<Node> {
        Node::new(Content::Comment(text))
    }

    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Rc<Node> {
        panic!("HTML has no processing instructions")
    }

    fn append(&self, parent: &Rc<Node>, child: NodeOrText<Rc<Node>>) {
        let end = parent.children.borrow().len();
        parent.insert(end, child);
    }

    fn append_before_sibling(&self, sibling: &Rc<Node>, node: NodeOrText<Rc<Node>>) {
        let (parent, index) = sibling.place().unwrap();
        parent.insert(index, node);
    }

    fn append_based_on_parent_node(
        &self,
        table: &Rc<Node>,
        above: &Rc<Node>,
        node: NodeOrText<Rc<Node>>,
    ) {
        match table.place() {
            Some(_) => self.append_before_sibling(table, node),
            None => self.append(above, node),
        }
    }

    fn get_template_contents(&self, template: &Rc<Node>) -> Rc<Node> {
        Rc::clone(template)
    }

    fn same_node(&self, x: &Rc<Node>, y: &Rc<Node>) -> bool {
        Rc::ptr_eq(x, y)
    }

    fn add_attrs_if_missing(&self, node: &Rc<Node>, mut added: Vec<Attribute>) {
        let Content::Element(_, attributes, _) = &node.content else { panic!("not an element") };
        added.retain(|new| attributes.borrow().iter().all(|old| old.name != new.name));
        attributes.borrow_mut().extend(added);
    }

    fn associate_with_form(
        &self,
        control: &Rc<Node>,
        form: &Rc<Node>,
        _: (&Rc<Node>, Option<&Rc<Node>>),
    ) {
        control.form.replace(Rc::downgrade(form));
    }

    fn remove_from_parent(&self, node: &Rc<Node>) {
        if let Some((parent, index)) = node.place() {
            parent.children.borrow_mut().remove(index);
            node.parent.take();
        }
    }

    fn reparent_children(&self, from: &Rc<Node>, to: &Rc<Node>) {
        from.children
            .take()
            .into_iter()
            .for_each(|child| self.append(to, NodeOrText::AppendNode(child)));
    }

    fn is_mathml_annotation_xml_integration_point(&self, node: &Rc<Node>) -> bool {
        matches!(&node.content, Content::Element(.., flags) if flags.mathml_annotation_xml_integration_point)
    }
}
