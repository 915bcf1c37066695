//! Elixir's function heads and module attributes, which its grammar reads as plain expressions.

use tree_sitter::Node;

/// The attributes that belong to the definition below them.
const ANNOTATIONS: &[&str] = &["doc", "typedoc", "spec", "impl", "deprecated", "tag"];

/// The name in a head such as `add(a, b) when a > 0`, `empty` or `a <~> b`. There is none in
/// `unquote(name)(a)`.
pub fn head_name(head: Node) -> Option<Node> {
    let name = match head.kind() {
        "call" => head.child_by_field_name("target")?,
        "binary_operator" => {
            let operator = head.child_by_field_name("operator")?;
            return match operator.kind() {
                "when" | "::" => head_name(head.child_by_field_name("left")?),
                _ => Some(operator),
            };
        }
        _ => head,
    };
    (name.kind() == "identifier").then_some(name)
}

/// Whether a node is an attribute such as `@doc` or `@spec`.
pub fn is_annotation(text: &str, node: Node) -> bool {
    attribute(text, node).is_some_and(|(name, _)| ANNOTATIONS.contains(&name))
}

/// The text of a `@doc` or a `@typedoc`.
pub fn doc<'a>(text: &'a str, node: Node) -> Option<&'a str> {
    let (name, value) = attribute(text, node)?;
    content(text, value).filter(|_| matches!(name, "doc" | "typedoc"))
}

/// The text of the `@moduledoc` in a module.
pub fn module_doc<'a>(text: &'a str, module: Node) -> Option<&'a str> {
    let body = module.named_child(2).filter(|body| body.kind() == "do_block")?;
    let mut cursor = body.walk();
    let mut attributes = body.named_children(&mut cursor).filter_map(|node| attribute(text, node));
    content(text, attributes.find(|(name, _)| *name == "moduledoc")?.1)
}

/// The name and the value of `@name value`.
fn attribute<'a, 't>(text: &'a str, node: Node<'t>) -> Option<(&'a str, Node<'t>)> {
    if node.kind() != "unary_operator" || node.child(0)?.kind() != "@" {
        return None;
    }
    let call = node.child_by_field_name("operand")?;
    let name = text.get(call.child_by_field_name("target")?.byte_range())?;
    Some((name, call.named_child(1)?.named_child(0)?))
}

/// What is between the quotes of a string or a sigil.
fn content<'a>(text: &'a str, string: Node) -> Option<&'a str> {
    let start = string.child_by_field_name("quoted_start")?.end_byte();
    text.get(start..string.child_by_field_name("quoted_end")?.start_byte())
}
