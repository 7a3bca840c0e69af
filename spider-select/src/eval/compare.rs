//! Comparisons, which look a value up in a large set rather than passing over the set each time.

use std::ops::ControlFlow::{Break, Continue};

use super::{Evaluator, Focus, Value, value};
use crate::plan::{Comparison, Expr};

impl<'a> Evaluator<'a> {
    /// The plan puts the side that is more likely to be a large set second.
    pub(super) fn compare(
        &self,
        comparison: Comparison,
        pair: &'a [Expr; 2],
        focus: Focus,
    ) -> bool {
        let [own, set] = pair;
        let tree = self.tree;
        let own = self.shared(own, focus);
        self.spend_on_texts(own.nodes());
        let is_by_text =
            comparison == Comparison::Equal && matches!(*own, Value::Nodes(_) | Value::Text(_));

        if let Some(kept) = self.kept(set, focus) {
            let is_order = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
            let is_set = matches!(kept.value, Value::Nodes(_));
            if is_set && is_by_text {
                return own.texts(tree).any(|text| kept.has_text(tree, &text));
            }
            if is_set && is_order && !matches!(*own, Value::Boolean(_)) {
                let extreme = Value::Number(kept.extreme(tree, !comparison.is_less()));
                return value::compare(comparison, &own, &extreme, tree);
            }
            return value::compare(comparison, &own, &kept.value, tree);
        }
        let set = match set {
            Expr::Path(path) if is_by_text => match self.has_text(path, &own, focus) {
                Break(has_text) => return has_text,
                Continue(nodes) => Value::Nodes(nodes),
            },
            _ => self.value(set, focus),
        };
        self.spend_on_texts(set.nodes());
        if let (Value::Text(text), Value::Nodes(nodes), true) = (&*own, &set, is_by_text) {
            return nodes.iter().any(|&node| tree.string_value(node) == *text);
        }
        value::compare(comparison, &own, &set, tree)
    }
}
