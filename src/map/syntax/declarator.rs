//! Names that a query cannot reach: in the declarators of C and its relatives, in qualified names,
//! and in the arguments of tests.

use tree_sitter::Node;

use super::definition::SymbolKind;
use super::elixir;
use crate::base::words;

/// The name inside a declarator, and the dotted names that qualify it. `None` where `whole` does
/// not define a symbol of this kind, which a query cannot tell through any depth of pointers.
pub fn declared<'t>(
    text: &str,
    whole: Node,
    kind: Option<SymbolKind>,
    mut node: Node<'t>,
) -> Option<(Node<'t>, String)> {
    match whole.kind() {
        "call" | "unary_operator" => return Some((elixir::head_name(node)?, String::new())),
        "member_declaration" => return Some((dart_member(node)?, String::new())),
        "expression_statement" => return Some((test_title(node)?, String::new())),
        "call_expression" => return Some((tagged_title(node)?, String::new())),
        _ => {}
    }
    let mut owners = Vec::new();
    let mut is_function = false;
    loop {
        let last = node.named_children(&mut node.walk()).last();
        node = match node.kind() {
            "qualified_identifier" | "scope_resolution" => {
                if let Some(scope) = node.child_by_field_name("scope") {
                    let plain = text[scope.byte_range()].split('<').next().unwrap_or("");
                    owners.extend(words::names(plain));
                }
                node.child_by_field_name("name")?
            }
            "nested_namespace_specifier" | "namespace_name" | "user_type" => {
                let mut cursor = node.walk();
                let parts = node.named_children(&mut cursor);
                let mut parts: Vec<_> = parts.filter(|p| p.kind() != "type_arguments").collect();
                let name = parts.pop()?;
                owners.extend(parts.iter().map(|part| &text[part.byte_range()]));
                name
            }
            "template_type" | "template_function" => node.child_by_field_name("name")?,
            "parenthesized_declarator" => last?,
            "attributed_declarator" => node.named_child(0)?,
            wrapper if wrapper.ends_with("_declarator") => {
                is_function = wrapper == "function_declarator";
                node.child_by_field_name("declarator").or(last)?
            }
            _ => break,
        };
    }
    is_function |= node.kind() == "operator_cast";
    let mut around = std::iter::successors(whole.parent(), Node::parent);
    let is_symbol = match whole.kind() {
        "function_definition" => is_function,
        "declaration" | "field_declaration" => {
            is_function == (kind == Some(SymbolKind::Function)) && !around.any(hides_declarations)
        }
        // `typedef struct a { … } b` is one symbol, under the name that code uses.
        "struct_specifier" | "union_specifier" | "enum_specifier" => {
            around.next().is_none_or(|parent| parent.kind() != "type_definition")
        }
        _ => true,
    };
    is_symbol.then(|| (node, owners.join(".")))
}

/// The name in the signature of a Dart method. That of the constructor `Cart.empty` is `empty`.
fn dart_member(signature: Node) -> Option<Node> {
    if !signature.kind().ends_with("_signature") {
        return None;
    }
    let name = signature.children_by_field_name("name", &mut signature.walk()).last();
    name.or(signature.child_by_field_name("operator"))
}

/// The first string among a macro's arguments. A fixture may come before it, and doctest's
/// `* skip()` after it.
fn test_title(arguments: Node) -> Option<Node> {
    let leftmost = |argument| {
        std::iter::successors(Some(argument), |node: &Node| node.child_by_field_name("left")).last()
    };
    let is_string = |node: &Node| matches!(node.kind(), "string_literal" | "concatenated_string");
    arguments.named_children(&mut arguments.walk()).filter_map(leftmost).find(is_string)
}

/// The string that munit's `"adds".tag(Slow).ignore` starts with.
fn tagged_title(argument: Node) -> Option<Node> {
    let mut chain = std::iter::successors(Some(argument), |node| match node.kind() {
        "field_expression" | "call_expression" => node.named_child(0),
        "interpolated_string_expression" => node.named_child(1),
        _ => None,
    });
    chain.find(|node| matches!(node.kind(), "string" | "interpolated_string"))
}

/// Whether what is declared inside a node is local to it, or belongs elsewhere.
fn hides_declarations(node: Node) -> bool {
    match node.kind() {
        "friend_declaration" | "lambda_expression" | "for_statement" => true,
        // A class or a namespace behind a macro is read as a function with no parameters.
        "compound_statement" => node
            .parent()
            .and_then(|parent| parent.child_by_field_name("declarator"))
            .is_none_or(|declarator| declarator.kind() != "identifier"),
        _ => false,
    }
}
