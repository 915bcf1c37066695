//! One definition's name, extent, signature and documentation, from its nodes.

use tree_sitter::Node;

use super::definition::{Definition, SymbolKind};
use super::elixir;
use super::language::Language;
use crate::base::{redact, text, words};

const SIGNATURE_BYTES: usize = 240;
const DOC_BYTES: usize = 240;
const NAME_BYTES: usize = 200;

/// What a query captured of one definition. `language/mod.rs` explains the captures.
pub struct Captured<'t> {
    pub node: Node<'t>,
    pub kind: Option<SymbolKind>,
    pub name: Node<'t>,
    pub owner: String,
    pub signature: Option<Node<'t>>,
    pub body: Option<Node<'t>>,
}

pub fn describe(language: &Language, text: &str, captured: Captured) -> Option<Definition> {
    let Captured { node, kind, name: name_node, mut owner, signature, body } = captured;
    let mut name_range = name_node.byte_range();
    if name_node.kind() == "operator_cast" {
        // The node of `operator bool() const` takes in its parameters.
        name_range.end = name_range.start + text.get(name_range.clone())?.find('(')?;
    }
    if name_node.kind() == "alias"
        && let Some((outer, _)) = text.get(name_range.clone())?.rsplit_once('.')
    {
        // Elixir's `Shop.Cart` is one node.
        owner = if owner.is_empty() { outer.into() } else { format!("{owner}.{outer}") };
        name_range.start += outer.len() + 1;
    }
    let written = text.get(name_range.clone())?;
    let joined = joined_strings(text, name_node);
    let title = (kind == Some(SymbolKind::Heading)).then(|| title(written));
    let name = match kind {
        None => type_name(written),
        Some(SymbolKind::Heading) => title.as_deref()?,
        Some(_) => joined.as_deref().unwrap_or(written.trim_matches(['"', '\'', '`'])),
    };
    if name.is_empty() || name == "_" {
        return None;
    }
    let outer = with_wrappers(language, node);
    let (start, comments) = preamble(language, text, outer);
    let end = if language.misplaces_comments {
        code_end(outer)
    } else {
        body.unwrap_or(outer).end_byte()
    };
    let line_start = text[..name_range.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let signature_end =
        signature.map_or_else(|| signature_end(text, node, name_range.end), |last| last.end_byte());
    let docstring = docstring(text, node).or_else(|| elixir::module_doc(text, node));
    let signature = match node.child_by_field_name("type").and_then(body_of) {
        // The name of `typedef struct { … } a` comes last, on a line that says nothing.
        Some(body) if body.end_byte() <= name_range.start => {
            &[text.get(node.start_byte()..body.start_byte())?, written].concat()
        }
        _ => text.get(line_start.max(outer.start_byte())..signature_end)?,
    };
    let before_name = text.get(start..name_range.start)?;
    let clean = |text: &str, limit| text::line(&redact::text(&text::cut(text, 4 * limit)), limit);
    Some(Definition {
        kind,
        name: clean(name, NAME_BYTES),
        owner,
        signature: clean(
            signature.trim_end_matches([' ', '\n', '\r', ':', ';', '=']),
            SIGNATURE_BYTES,
        ),
        doc: clean(&first_paragraph(docstring.unwrap_or(&comments)), DOC_BYTES),
        is_test: kind == Some(SymbolKind::Test) || before_name.lines().any(marks_a_test),
        range: start..text.floor_char_boundary(end),
        name_range,
    })
}

/// The text of a title that is written as adjacent strings, or as a raw one in Dart.
fn joined_strings(text: &str, name: Node) -> Option<String> {
    if !matches!(name.kind(), "string_literal" | "concatenated_string") {
        return None;
    }
    let content = |part: Node| {
        let quoted = text.get(part.byte_range())?.trim_start_matches('r');
        Some(quoted.trim_matches(quoted.chars().next()?))
    };
    let mut cursor = name.walk();
    let parts = name.named_children(&mut cursor).filter(|it| it.kind().contains("string_literal"));
    Some(parts.filter_map(content).collect::<String>()).filter(|joined| !joined.is_empty())
}

/// A heading as it reads: without its markup, badges and the targets of its links.
fn title(written: &str) -> String {
    let mut pieces = written.split("![").next().unwrap_or("").split("](");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after));
    let plain = first.into_iter().chain(rest).collect::<String>().replace(['`', '*', '[', ']'], "");
    // Closing marks follow a space, which the one in `C#` does not.
    let open = plain.trim_end().trim_end_matches('#');
    (if open.ends_with(' ') { open } else { &plain }).trim().to_owned()
}

/// The bare name of a type or an object: `Stack` of `&mut a::Stack<T>`, or of `Stack.prototype`.
pub fn type_name(written: &str) -> &str {
    let plain = written.split(['<', '[', '(']).find(|part| part.contains(words::is_name_char));
    let names = words::names(plain.unwrap_or(""));
    let containers = ["prototype", "module", "exports", "this", "window"];
    names.filter(|name| !containers.contains(name)).last().unwrap_or("")
}

/// The outermost node that wraps this definition and no other.
fn with_wrappers<'t>(language: &Language, mut node: Node<'t>) -> Node<'t> {
    while !language.wrappers.is_empty()
        && let Some(parent) = node.parent()
        && language.wrappers.contains(&parent.kind())
        && parent
            .named_children(&mut parent.walk())
            .filter(|c| c.kind() == node.kind())
            .nth(1)
            .is_none()
    {
        node = parent;
    }
    node
}

/// Whether a node is a comment, an attribute or a decorator.
pub fn is_preamble(node: Node) -> bool {
    node.kind().ends_with("comment") || matches!(node.kind(), "attribute_item" | "decorator")
}

/// Where the comments and attributes directly above a node start, and the text of the comments.
fn preamble(language: &Language, text: &str, node: Node) -> (usize, String) {
    let mut start = node.start_byte();
    let mut comments = Vec::new();
    let mut doc = None;
    let follows_empty_line = |start: usize| {
        let before = &text[..start];
        before[before.trim_end().len()..].matches('\n').nth(1).is_some()
    };
    // Looking for a sibling is slow, and after an empty line there is no need.
    if follows_empty_line(start) {
        return (start, String::new());
    }
    let nearest = language.misplaces_comments.then(|| comment_before(text, node)).flatten();
    for above in nearest.into_iter().chain(nodes_above(nearest.unwrap_or(node))) {
        let written = &text[above.byte_range()];
        let indent = text[..above.start_byte()].trim_end_matches([' ', '\t']);
        let own_line = indent.is_empty() || indent.ends_with(['\n', '\r']);
        if !(is_preamble(above) || elixir::is_annotation(text, above))
            || !own_line
            || written.starts_with("//!")
            || written.starts_with("#!")
        {
            break;
        }
        if above.kind().ends_with("comment") {
            comments.push(without_dashes(written.trim_end()));
        }
        doc = doc.or(elixir::doc(text, above));
        start = above.start_byte();
        if follows_empty_line(start) {
            break;
        }
    }
    comments.reverse();
    (start, doc.map_or_else(|| comments.join("\n"), String::from))
}

/// A comment without Lua's marks: `--`, `---` or `--[[ … ]]`.
fn without_dashes(comment: &str) -> &str {
    match comment.strip_prefix("--") {
        Some(long) if long.starts_with("[[") || long.starts_with("[=") => {
            long.trim_start_matches(['[', '=', '-']).trim_end_matches([']', '=', '-'])
        }
        Some(line) => line.trim_start_matches('-'),
        None => comment,
    }
}

/// The comment that the text before a node ends with, wherever it is in the tree.
fn comment_before<'t>(text: &str, node: Node<'t>) -> Option<Node<'t>> {
    let last = text[..node.start_byte()].trim_end().len().checked_sub(1)?;
    let mut around = std::iter::successors(node.parent(), Node::parent);
    let holder = around.find(|outer| outer.start_byte() <= last)?;
    let token = holder.descendant_for_byte_range(last, last + 1)?;
    [Some(token), token.parent()].into_iter().flatten().find(|node| is_preamble(*node))
}

/// The end of a node's last token that is no comment.
fn code_end(node: Node) -> usize {
    let inner = std::iter::successors(Some(node), |node| {
        node.children(&mut node.walk()).filter(|child| !is_preamble(*child)).last()
    });
    inner.last().unwrap_or(node).end_byte()
}

/// The nodes before one, the nearest first. Finding a sibling passes over all those before it, so
/// beyond the first few they are listed in one go.
fn nodes_above(node: Node) -> impl Iterator<Item = Node> {
    const FOUND_SINGLY: usize = 32;
    let mut last = Some(node);
    let mut listed = Vec::new();
    (0..).map_while(move |count| {
        if count >= FOUND_SINGLY && listed.is_empty() {
            let (last, parent) = (last?, last?.parent()?);
            listed.extend(parent.children(&mut parent.walk()).take_while(|child| *child != last));
        }
        last = listed.pop().or_else(|| previous(last?));
        last
    })
}

/// Ruby's grammar leaves the comments above a body's first statement outside the body.
fn previous(node: Node) -> Option<Node> {
    let body = || node.parent().filter(|parent| parent.kind() == "body_statement");
    node.prev_sibling().or_else(|| body()?.prev_sibling())
}

/// Some grammars give a body no field. The text of a macro counts as one, since it may be secret.
fn body_of(node: Node) -> Option<Node> {
    node.child_by_field_name("body").or_else(|| {
        let kinds = [
            "function_body",
            "class_body",
            "enum_class_body",
            "computed_property",
            "do_block",
            "preproc_arg",
        ];
        node.named_children(&mut node.walk()).find(|child| kinds.contains(&child.kind()))
    })
}

fn signature_end(text: &str, node: Node, name_end: usize) -> usize {
    let value = ["value", "right"].iter().find_map(|field| node.child_by_field_name(field));
    let initial = || node.child_by_field_name("declarator")?.child_by_field_name("value");
    let body = body_of(node).or_else(|| value?.child_by_field_name("body")).or_else(initial);
    let rest = text.get(name_end..node.end_byte()).unwrap_or("");
    let end = match body {
        // A comment between the two is not part of the signature.
        Some(body) => std::iter::successors(body.prev_sibling(), Node::prev_sibling)
            .find(|before| !before.is_extra())
            .map_or(body.start_byte(), |before| before.end_byte()),
        None if rest.starts_with(['(', '<']) && value.is_none() => node.end_byte(),
        None if matches!(node.kind(), "declaration" | "field_declaration" | "type_definition") => {
            node.end_byte()
        }
        // Never the value of a constant, which may be long or secret.
        None => name_end + rest.find(['=', '{', ',', '\n', '\r']).unwrap_or(rest.len()),
    };
    end.max(name_end)
}

fn docstring<'a>(text: &'a str, node: Node) -> Option<&'a str> {
    let body = node.child_by_field_name("body").filter(|body| body.kind() == "block")?;
    let statement = body.named_child(0).filter(|first| first.kind() == "expression_statement")?;
    let string = statement.named_child(0).filter(|first| first.kind() == "string")?;
    let content = string.named_child(1).filter(|inner| inner.kind() == "string_content")?;
    text.get(content.byte_range())
}

fn first_paragraph(comment: &str) -> String {
    // C# wraps the paragraph in XML.
    let summary = comment.strip_prefix("/// <summary>").and_then(|s| s.split("</summary>").next());
    let lines = summary
        .unwrap_or(comment)
        .split(['\n'])
        .map(|line| line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '#']).trim());
    let prose = lines.skip_while(|line| line.is_empty());
    prose
        .take_while(|line| !line.is_empty() && !line.starts_with('@'))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether a line above a name has an attribute such as `#[tokio::test]` or `@ParameterizedTest`.
pub fn marks_a_test(line: &str) -> bool {
    let line = line.trim_start();
    let attribute = line.strip_prefix("#[").or_else(|| line.strip_prefix('@')).unwrap_or("");
    let mut names = attribute.split(" @").filter_map(|one| one.split(['(', ']', ' ']).next());
    attribute.starts_with("cfg(test)")
        || names.any(|name| name.ends_with("test") || name.ends_with("Test"))
}
