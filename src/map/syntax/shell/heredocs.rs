//! Taking the here-documents out of a script before its commands are read.
//!
//! The grammar finds where one starts, but often not where it ends: it takes the `;` of `<<END;` for
//! part of the delimiter, fails on two in one line, and stops at any line that starts with the
//! delimiter. Each is therefore cut out here, and its operator becomes a plain `<`.

use tree_sitter::Tree;

use crate::map::syntax::language::Language;
use crate::map::syntax::parse::parse;

/// The script is parsed again for each here-document, so their number has a limit.
const MOST_INPUTS: usize = 64;
/// How many quoted characters may be passed over in search of one that is not quoted.
const MOST_QUOTED: usize = 32;

/// A script without here-documents and here-strings.
pub struct Script {
    pub text: String,
    pub tree: Tree,
    pub inputs: Vec<Input>,
}

/// What a `<` of the script stands for.
pub struct Input {
    /// The byte at which the operator starts.
    pub at: usize,
    /// `None` for a here-string, whose text is the word after the operator.
    pub body: Option<String>,
    /// Whether the shell runs the substitutions in the body.
    pub expands: bool,
}

impl Script {
    /// `None` if the script is too complex to read.
    pub fn parse(script: &str) -> Option<Self> {
        let mut text = script.to_owned();
        let mut inputs = Vec::new();
        while inputs.len() <= MOST_INPUTS {
            let tree = parse(Language::called("bash")?, &text, None)?;
            match first_operator(&text, &tree) {
                Some(at) => inputs.push(cut(&mut text, at)),
                None => return Some(Self { text, tree, inputs }),
            }
        }
        None
    }
}

/// The first `<<` that is no shift, and is not in a string or a comment.
fn first_operator(text: &str, tree: &Tree) -> Option<usize> {
    text.match_indices("<<").map(|(at, _)| at).find(|at| {
        tree.root_node().descendant_for_byte_range(*at, at + 1).is_some_and(|token| {
            matches!(token.kind(), "<" | "<<" | "<<-" | "<<<")
                && token.parent().is_none_or(|parent| parent.kind() != "binary_expression")
        })
    })
}

fn cut(text: &mut String, at: usize) -> Input {
    let third = text.as_bytes().get(at + 2).copied().filter(|byte| b"<-".contains(byte));
    text.replace_range(at..at + 2 + third.iter().len(), "< ");
    if third == Some(b'<') {
        return Input { at, body: None, expands: false };
    }
    let rest = text[at + 1..].trim_start_matches([' ', '\t']);
    let word = &rest[..find_unquoted(rest, " \t\r\n;&|<>()")];
    let delimiter = shlex::split(word).unwrap_or_default().concat();
    let expands = !word.contains(['\'', '"', '\\']);
    let start = text.len().min(text.len() - rest.len() + find_unquoted(rest, "\n") + 1);
    let indent: &[char] = if third.is_some() { &['\t'] } else { &[] };
    let mut body = String::new();
    let mut end = start;
    for line in text[start..].split_inclusive('\n') {
        end += line.len();
        let line = line.trim_start_matches(indent);
        if line.trim_end_matches(['\r', '\n']) == delimiter {
            break;
        }
        body += line;
    }
    text.replace_range(start..end, "");
    Input { at, body: Some(body), expands }
}

/// Where the first of these characters stands outside quotes, or else the first of them at all.
fn find_unquoted(text: &str, characters: &str) -> usize {
    let places = || text.match_indices(|c| characters.contains(c)).map(|(at, _)| at);
    let unquoted = places().take(MOST_QUOTED).find(|at| shlex::split(&text[..*at]).is_some());
    unquoted.or_else(|| places().next()).unwrap_or(text.len())
}
