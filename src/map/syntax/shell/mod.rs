//! Reading a shell script as the list of its simple commands, with the grammar for Bash.
//!
//! The tree is read token by token, and little use is made of its shape. A script that the grammar
//! parses with errors, as it does some valid ones, therefore still gives its commands.

mod heredocs;

use std::ops::Range;

use itertools::Itertools;
use tree_sitter::Node;

use self::heredocs::{Input, Script};

/// How deep `$( … )` may nest.
const DEEPEST_SUBSTITUTION: usize = 16;

/// One program with its arguments, as it was written. The word that ends a loop or a condition is a
/// command too, and so is the name of a function that is defined, so that a script with one of
/// these is never taken for a plain list.
#[derive(Debug, Default, PartialEq)]
pub struct Command {
    /// Without its redirections.
    pub text: String,
    /// Without their quotes.
    pub words: Vec<String>,
    /// Each without spaces, as in `2>&1` or `>log`. A here-document or here-string is just `<<`.
    pub redirections: Vec<String>,
    /// The text of its here-documents and here-strings.
    pub input: String,
    /// The operators and closing brackets that follow it.
    pub separator: String,
}

/// The commands of a script in the order in which they start, so those in a substitution come
/// before the pipeline that uses it. `None` if the script is too complex to read.
pub fn commands(script: &str) -> Option<Vec<Command>> {
    let script = Script::parse(script)?;
    read(&script.text, &script.inputs, script.tree.root_node(), 0)
}

fn read(script: &str, inputs: &[Input], top: Node, depth: usize) -> Option<Vec<Command>> {
    if depth > DEEPEST_SUBSTITUTION {
        return None;
    }
    let mut reader = Reader { script, inputs, depth, ..Reader::default() };
    let mut pending = children(top);
    let is_bracket = |node: Node| matches!(node.kind(), "$(" | "<(" | ">(" | "`" | "$`" | ")");
    pending.retain(|(node, _)| depth == 0 || !is_bracket(*node));
    pending.reverse();
    while let Some((node, is_data)) = pending.pop() {
        if is_data {
            reader.read_substitutions(node)?;
        } else if holds_statements(node) {
            pending.extend(children(node).into_iter().rev());
        } else if !node.byte_range().is_empty() {
            reader.take(node)?;
        }
    }
    reader.end_pipeline();
    Some(reader.done)
}

/// Each child, and whether it is data: the words that a loop goes through, or the patterns of a `case`.
fn children(node: Node) -> Vec<(Node, bool)> {
    let is_data = |index: usize, child: Node| match node.kind() {
        "for_statement" | "c_style_for_statement" => child.kind() != "do_group",
        "case_statement" => !matches!(child.kind(), "case_item" | "esac"),
        "case_item" => {
            node.field_name_for_child(index as u32) == Some("value")
                || matches!(child.kind(), "(" | "|" | ")")
        }
        _ => false,
    };
    let mut cursor = node.walk();
    let children = node.children(&mut cursor).enumerate();
    children.map(|(index, child)| (child, is_data(index, child))).collect()
}

fn holds_statements(node: Node) -> bool {
    let kind = node.kind();
    let is_arithmetic = node.child(0).is_some_and(|first| first.kind() == "((");
    let is_group = ["_statement", "_clause"].iter().any(|end| kind.ends_with(end))
        || matches!(
            kind,
            "list"
                | "pipeline"
                | "subshell"
                | "do_group"
                | "case_item"
                | "function_definition"
                | "command"
                | "command_name"
                | "negated_command"
                | "declaration_command"
                | "unset_command"
                | "variable_assignments"
                | "ERROR"
        );
    // The grammar takes the end of one pair of backticks and the start of the next for one token.
    let spans_two_commands =
        kind == "concatenation" && node.children(&mut node.walk()).any(|it| it.kind() == "``");
    (is_group || spans_two_commands) && !is_arithmetic && node.child_count() > 0
}

#[derive(Default)]
struct Reader<'a> {
    script: &'a str,
    inputs: &'a [Input],
    depth: usize,
    done: Vec<Command>,
    /// The commands of the last pipeline, with the place of each word.
    pipeline: Vec<(Command, Vec<Range<usize>>)>,
    /// Whether the next word belongs to the last command.
    is_open: bool,
    /// Whether a group has just ended, whose redirections go to its last command.
    follows_group: bool,
    /// Where the last token ended.
    end: usize,
}

impl Reader<'_> {
    fn take(&mut self, node: Node) -> Option<()> {
        let text = self.script.get(node.byte_range())?;
        // The grammar makes a line end part of a word that starts with a backslash.
        let start = node.end_byte() - text.trim_start().len();
        let gap = self.script.get(self.end..start).unwrap_or_default();
        if gap.replace("\\\r\n", "").replace("\\\n", "").contains('\n') {
            (self.is_open, self.follows_group) = (false, false);
        }
        self.end = node.end_byte();
        match node.kind() {
            "comment" | "file_descriptor" => {}
            "file_redirect" => self.take_redirection(node)?,
            operator @ ("&&" | "||" | "|" | "|&" | "&" | ";" | ")") => self.separate(operator),
            ";;" | ";&" | ";;&" => self.separate(";"),
            "}" => self.separate(""),
            "fi" | "done" | "esac" => {
                self.is_open = false;
                self.add_word(start..node.end_byte());
                self.separate("");
            }
            "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "{" | "(" | "!" | "``" => {
                (self.is_open, self.follows_group) = (false, false);
            }
            "test_command" => {
                let opening = node.child(0)?;
                self.add_word(opening.byte_range());
                self.add_word(opening.next_sibling()?.start_byte()..node.end_byte());
                self.read_substitutions(node)?;
            }
            _ => {
                self.add_word(start..node.end_byte());
                self.read_substitutions(node)?;
            }
        }
        Some(())
    }

    /// The grammar takes every word after the operator for its target. Only the first is.
    fn take_redirection(&mut self, node: Node) -> Option<()> {
        let mut cursor = node.walk();
        let mut redirection = String::new();
        let mut input = None;
        let mut target = None;
        self.redirected();
        for child in node.children(&mut cursor) {
            let text = self.script.get(child.byte_range())?;
            if target.is_some() {
                self.add_word(child.byte_range());
                continue;
            }
            redirection += text;
            input = input.or(self.inputs.iter().find(|input| input.at == child.start_byte()));
            target = (child.is_named() && child.kind() != "file_descriptor").then_some(text);
        }
        if let Some(input) = input {
            let text = input.body.clone().or(target.map(unquote)).unwrap_or_default();
            if input.expands {
                self.read_expansions(&text)?;
            }
            self.redirected().input += &text;
            redirection = "<<".into();
        }
        self.redirected().redirections.push(redirection);
        self.read_substitutions(node)
    }

    /// Reads the commands of each substitution in a here-document, which is like a string in double
    /// quotes that no quote can end.
    fn read_expansions(&mut self, body: &str) -> Option<()> {
        if body.contains("$(") || body.contains('`') {
            let string = Script::parse(&format!("\"{}\"", body.replace('"', " ")))?;
            let Script { text: script, inputs, tree } = &string;
            let mut reader = Reader { script, inputs, depth: self.depth, ..Reader::default() };
            reader.read_substitutions(tree.root_node())?;
            self.done.extend(reader.done);
        }
        Some(())
    }

    /// The command that a redirection belongs to.
    fn redirected(&mut self) -> &mut Command {
        if !self.follows_group {
            self.open();
        }
        let last = self.pipeline.len() - 1;
        &mut self.pipeline[last].0
    }

    fn open(&mut self) {
        if std::mem::replace(&mut self.is_open, true) {
            return;
        }
        let is_piped = |(last, _): &(Command, _)| {
            last.separator.contains('|') && !last.separator.contains("||")
        };
        if !self.pipeline.last().is_some_and(is_piped) {
            self.end_pipeline();
        }
        self.follows_group = false;
        self.pipeline.push(Default::default());
    }

    fn add_word(&mut self, word: Range<usize>) {
        self.open();
        let Some((_, words)) = self.pipeline.last_mut() else { return };
        match words.last_mut() {
            Some(last) if last.end == word.start => last.end = word.end,
            _ => words.push(word),
        }
    }

    fn separate(&mut self, operator: &str) {
        self.is_open = false;
        let Some((last, _)) = self.pipeline.last_mut() else { return };
        last.separator += operator;
        self.follows_group = matches!(operator, "" | ")");
    }

    fn end_pipeline(&mut self) {
        for (command, words) in self.pipeline.drain(..) {
            let words = words.into_iter().filter_map(|word| self.script.get(word)).collect_vec();
            let text = words.join(" ");
            self.done.push(Command {
                text,
                words: words.into_iter().map(unquote).collect(),
                ..command
            });
        }
    }

    /// Reads the commands of each substitution in a word.
    fn read_substitutions(&mut self, word: Node) -> Option<()> {
        let mut pending = vec![word];
        while let Some(node) = pending.pop() {
            if matches!(node.kind(), "command_substitution" | "process_substitution") {
                self.done.extend(read(self.script, self.inputs, node, self.depth + 1)?);
            } else {
                pending.extend(node.named_children(&mut node.walk()).collect_vec().iter().rev());
            }
        }
        Some(())
    }
}

fn unquote(word: &str) -> String {
    match word.strip_prefix("$'").and_then(|rest| rest.strip_suffix('\'')) {
        Some(escaped) => escaped.replace("\\n", "\n").replace("\\'", "'"),
        None => shlex::split(word).map_or_else(|| word.to_owned(), |pieces| pieces.join(" ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(script: &str) -> String {
        let show = |command: Command| {
            let Command { words, redirections, separator, .. } = command;
            format!("[{}]{}{separator}", words.join(","), redirections.concat())
        };
        commands(script).unwrap().into_iter().map(show).join(" ")
    }

    #[test]
    fn a_script_gives_its_commands_in_order() {
        for (script, expected) in [
            ("# it's stale\ncd 'a b' # or not\nls", "[cd,a b] [ls]"),
            ("A=1 a 2>&1 | b && c >log -x; d &", "[A=1,a]2>&1| [b]&& [c,-x]>log; [d]&"),
            ("a \\\n  b\n\\c", "[a,b] [c]"),
            ("(a; b) 2>&1 | c", "[a]; [b]2>&1)| [c]"),
            ("{ a; } >log", "[a]>log;"),
            ("x; a | b \"$(c `d`)\"", "[x]; [d] [c,`d`] [a]| [b,$(c `d`)]"),
            ("echo $(a && b | c)", "[a]&& [b]| [c] [echo,$(a && b | c)]"),
            ("for f in rm $(ls); do a $f; done | b", "[ls] [a,$f]; [done]| [b]"),
            ("if [ -f x ]; then a; else b; fi", "[[,-f x ]]; [a]; [b]; [fi]"),
            ("case $1 in rm|dd) a ;; *) b ;; esac", "[a]; [b]; [esac]"),
            ("cat <<'END' | a && b\nrm it's $(x)\nEND\nc", "[cat]<<| [a]&& [b] [c]"),
            ("cat >f <<END\n\"$(x)\" `y`\nEND", "[x] [y] [cat]>f<<"),
            ("cat <<END>f;a\nEND of it\n END\nb\nEND\nc", "[cat]<<>f; [a] [c]"),
            ("a <<A & b <<-'B C'\nx\nA\n\ty\n\tB C\nc", "[a]<<& [b]<< [c]"),
            ("a <<A | b 'x\ny'\nz\nA\nc", "[a]<<| [b,x\ny] [c]"),
            ("a >f <<<$(b); c", "[b] [a]>f<<; [c]"),
            ("a $((1 << 2)) '<<b' # <<c\nd", "[a,$((1 << 2)),<<b] [d]"),
            ("a `b` `c`", "[b] [c] [a,`b` `c`]"),
            ("export A=\"b c\"; a $'b\\nc'", "[export,A=b c]; [a,b\nc]"),
        ] {
            assert_eq!(shown(script), expected, "{script}");
        }
    }

    #[test]
    fn a_here_document_is_the_input_of_its_own_command() {
        let commands = commands("a <<END | b <<< 'one two'\ntext\nEND").unwrap();
        assert_eq!(Vec::from_iter(commands.iter().map(|it| it.input.trim())), ["text", "one two"]);
    }

    #[test]
    fn only_substitutions_have_a_limit_on_nesting() {
        assert_eq!(commands(&"a && ".repeat(10_000)).unwrap().len(), 10_000);
        assert_eq!(commands(&format!("{}a{}", "a $(".repeat(100), ")".repeat(100))), None);
    }
}
