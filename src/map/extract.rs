//! From text to definitions: parsing, running a language's query, and getting past syntax errors.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, Parser, QueryCursor, StreamingIterator, Tree};

use super::SymbolKind;
use super::language::{self, Language};
use crate::base::{redact, text, words};

const SIGNATURE_BYTES: usize = 240;
const DOC_BYTES: usize = 240;
const NAME_BYTES: usize = 200;

/// What a query found, before it is nested in the others.
#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    /// `None` for a scope that only qualifies names, such as a Rust `impl`.
    pub kind: Option<SymbolKind>,
    pub name: String,
    pub owner: String,
    pub signature: String,
    pub doc: String,
    pub is_test: bool,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
}

/// Parses a text, reusing `old` if it has been told of the edits since. Error recovery can take
/// minutes on text that is not the language at all, so the parser gets a number of steps in
/// proportion to the text. Counting steps and not time gives every machine the same map.
pub fn parse(language: &Language, text: &str, old: Option<&Tree>) -> Option<Tree> {
    parse_within(language, text, old, None)
}

/// Gives up after so many hundred `steps`, where the caller has a tighter bound.
pub fn parse_within(
    language: &Language,
    text: &str,
    old: Option<&Tree>,
    steps: Option<usize>,
) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    let bytes = text.as_bytes();
    // Grammars end lines at LF alone.
    let mut mended: Option<Vec<u8>> = has_lone_carriage_return(text).then(|| {
        let lone = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        (0..bytes.len()).map(|at| if lone(at) { b'\n' } else { bytes[at] }).collect()
    });
    for hazard in language.hazards(text) {
        mended.get_or_insert_with(|| bytes.to_vec())[hazard].fill(b'_');
    }
    let (bytes, old) = mended.as_deref().map_or((bytes, old), |mended| (mended, None));
    // The callback runs once in a hundred steps; ordinary code takes under two steps a byte.
    let mut budget = steps.unwrap_or(200 + bytes.len() / 16);
    let mut spend = |_: &tree_sitter::ParseState| {
        budget = budget.saturating_sub(1);
        if budget == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&(language.grammar)()).ok()?;
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut spend);
        parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or(&[]), old, Some(options))
    })
}

pub fn has_lone_carriage_return(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
}

/// Every definition of a file. One unclosed bracket can swallow all that follows it, so a file
/// with errors is also read block by block, and the reading that finds more is kept.
pub fn all(language: &Language, text: &str, tree: &Tree) -> Vec<Definition> {
    let whole = within(language, text, tree, 0..text.len());
    if !tree.root_node().has_error() {
        return whole;
    }
    let mut found = Vec::new();
    let mut rest = whole.into_iter().peekable();
    for region in damaged_regions(tree, text.len()) {
        found.extend(std::iter::from_fn(|| rest.next_if(|d| d.name_range.start < region.start)));
        let together: Vec<Definition> =
            std::iter::from_fn(|| rest.next_if(|d| d.name_range.start < region.end)).collect();
        let apart = block_by_block(language, text, region);
        let enough = together.len() * if language.errors_are_usual() { 2 } else { 1 };
        found.extend(if apart.len() >= enough.max(1) { apart } else { together });
    }
    found.extend(rest);
    sort(&mut found);
    found
}

/// The runs of top-level nodes that hold errors.
fn damaged_regions(tree: &Tree, length: usize) -> Vec<Range<usize>> {
    let root = tree.root_node();
    let mut regions: Vec<Range<usize>> = Vec::new();
    let mut sound_until = 0;
    for node in root.children(&mut root.walk()) {
        if node.has_error() || root.is_error() {
            let start = regions.pop_if(|last| last.end >= sound_until).map(|last| last.start);
            regions.push(start.unwrap_or(sound_until)..node.end_byte().min(length));
        } else if !is_preamble(node) {
            sound_until = node.end_byte();
        }
    }
    regions
}

/// Reads each block of a region alone. A block starts at a word in the first column, after an
/// empty line or a closing brace. A region of one block gives nothing.
fn block_by_block(language: &Language, text: &str, region: Range<usize>) -> Vec<Definition> {
    let Some(inside) = text.get(region.clone()) else { return Vec::new() };
    let mut starts = vec![region.start];
    let (mut at, mut after_gap) = (region.start, false);
    for line in inside.split_inclusive('\n') {
        let opens = line.starts_with(|c: char| c.is_alphabetic() || "@#/".contains(c));
        if after_gap && opens && !text[region.start..at].trim_start().is_empty() {
            starts.push(at);
        }
        after_gap = matches!(line.trim_end(), "" | "}" | "};");
        at += line.len();
    }
    if starts.len() == 1 {
        return Vec::new();
    }
    starts.push(region.end);
    let read = |bounds: &[usize]| {
        let block = &text[bounds[0]..bounds[1]];
        let tree = parse(language, block, None);
        let mut found =
            tree.map_or(Vec::new(), |tree| within(language, block, &tree, 0..block.len()));
        for range in found.iter_mut().flat_map(|d| [&mut d.range, &mut d.name_range]) {
            *range = range.start + bounds[0]..range.end + bounds[0];
        }
        found
    };
    starts.windows(2).flat_map(read).collect()
}

/// The definitions that overlap a range of bytes.
pub fn within(
    language: &Language,
    text: &str,
    tree: &Tree,
    range: Range<usize>,
) -> Vec<Definition> {
    let query = language.query();
    let mut cursor = QueryCursor::new();
    // No definition lies this deep, and the cursor slows down on what does.
    cursor.set_max_start_depth(Some(100));
    let mut matches =
        cursor.set_byte_range(range).matches(query, tree.root_node(), text.as_bytes());
    let mut found = Vec::new();
    while let Some(matched) = matches.next() {
        let (mut whole, mut name, mut declarator, mut owner) = (None, None, None, "");
        for capture in matched.captures() {
            match query.capture_names()[capture.index as usize] {
                "name" => name = Some(capture.node),
                "declarator" => declarator = Some(capture.node),
                "owner" => owner = type_name(&text[capture.node.byte_range()]),
                helper if helper.starts_with('_') => {}
                kind => whole = Some((capture.node, SymbolKind::named(kind))),
            }
        }
        let Some((node, kind)) = whole else { continue };
        let declared = declarator.and_then(|inner| language::declared(text, node, kind, inner));
        if let Some((name, owner)) = declared.or_else(|| Some((name?, owner.to_owned()))) {
            // `A::b` is the method that the class declared.
            let is_method =
                kind == Some(SymbolKind::Function) && declarator.is_some() && !owner.is_empty();
            let kind = if is_method { Some(SymbolKind::Method) } else { kind };
            let definition = describe(language, text, node, kind, name, owner);
            found.extend(definition.map(|definition| (matched.pattern_index, definition)));
        }
    }
    found.sort_by_key(|(pattern, _)| *pattern);
    let mut found = found.into_iter().map(|(_, definition)| definition).collect();
    sort(&mut found);
    found
}

/// Puts definitions in order of their start, and keeps the first of any that share a name's place.
pub fn sort(definitions: &mut Vec<Definition>) {
    definitions.sort_by_key(|definition| definition.name_range.start);
    definitions.dedup_by_key(|definition| definition.name_range.start);
    definitions.sort_by_key(|d| (d.range.start, std::cmp::Reverse(d.range.end)));
}

fn describe(
    language: &Language,
    text: &str,
    node: Node,
    kind: Option<SymbolKind>,
    name_node: Node,
    owner: String,
) -> Option<Definition> {
    let mut name_range = name_node.byte_range();
    if name_node.kind() == "operator_cast" {
        // The node of `operator bool() const` takes in its parameters.
        name_range.end = name_range.start + text.get(name_range.clone())?.find('(')?;
    }
    let written = text.get(name_range.clone())?;
    let title = (kind == Some(SymbolKind::Heading)).then(|| title(written));
    let name = match kind {
        None => type_name(written),
        Some(SymbolKind::Heading) => title.as_deref()?,
        Some(_) => written.trim_matches(['"', '\'', '`']),
    };
    if name.is_empty() || name == "_" {
        return None;
    }
    let outer = unwrap(language, node);
    let (start, comments) = preamble(text, outer);
    let line_start = text[..name_range.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let signature_end = signature_end(text, node, name_range.end);
    let signature = match node.child_by_field_name("type").and_then(body_of) {
        // The name of `typedef struct { … } a` comes last, on a line that says nothing.
        Some(body) if body.end_byte() <= name_range.start => {
            &[text.get(node.start_byte()..body.start_byte())?, written].concat()
        }
        _ => text.get(line_start.max(outer.start_byte())..signature_end)?,
    };
    let lead = text.get(start..name_range.start)?;
    let clean = |text: &str, limit| text::line(&redact::text(&text::cut(text, 4 * limit)), limit);
    Some(Definition {
        kind,
        name: clean(name, NAME_BYTES),
        owner,
        signature: clean(
            signature.trim_end_matches([' ', '\n', '\r', ':', ';', '=']),
            SIGNATURE_BYTES,
        ),
        doc: clean(&first_paragraph(docstring(text, node).unwrap_or(&comments)), DOC_BYTES),
        is_test: kind == Some(SymbolKind::Test) || lead.lines().any(marks_a_test),
        range: start..text.floor_char_boundary(outer.end_byte()),
        name_range,
    })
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
fn type_name(written: &str) -> &str {
    let plain = written.split(['<', '[', '(']).find(|part| part.contains(words::is_name_char));
    let names = words::names(plain.unwrap_or(""));
    let carriers = ["prototype", "module", "exports", "this", "window"];
    names.filter(|name| !carriers.contains(name)).last().unwrap_or("")
}

fn unwrap<'t>(language: &Language, mut node: Node<'t>) -> Node<'t> {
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

fn is_preamble(node: Node) -> bool {
    node.kind().ends_with("comment") || matches!(node.kind(), "attribute_item" | "decorator")
}

/// Where the comments and attributes directly above a node start, and the text of the comments.
fn preamble(text: &str, node: Node) -> (usize, String) {
    let mut first = node;
    let mut comments = Vec::new();
    loop {
        let before = &text[..first.start_byte()];
        let gap = &before[before.trim_end().len()..];
        // Looking for a sibling is slow, and after an empty line there is no need.
        let above = (gap.matches('\n').count() < 2).then(|| previous(first)).flatten();
        let Some(above) = above.filter(|above| is_preamble(*above)) else { break };
        let written = &text[above.byte_range()];
        let indent = text[..above.start_byte()].trim_end_matches([' ', '\t']);
        let own_line = indent.is_empty() || indent.ends_with(['\n', '\r']);
        if !own_line || written.starts_with("//!") || written.starts_with("#!") {
            break;
        }
        if above.kind().ends_with("comment") {
            comments.push(written.trim_end());
        }
        first = above;
    }
    comments.reverse();
    (first.start_byte(), comments.join("\n"))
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

/// Whether a line above a name is an attribute such as `#[tokio::test]` or `@ParameterizedTest`.
fn marks_a_test(line: &str) -> bool {
    let line = line.trim_start();
    let attribute = line.strip_prefix("#[").or_else(|| line.strip_prefix('@')).unwrap_or("");
    let name = attribute.split(['(', ']', ' ']).next().unwrap_or("");
    attribute.starts_with("cfg(test)") || name.ends_with("test") || name.ends_with("Test")
}
