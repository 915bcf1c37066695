//! The POSIX command that does what a cmdlet, or a command of cmd, does.

use super::lexer::{Kind, Syntax, Word};
use super::parameters::{has_switch, is_parameter};
use crate::base::words::is_in;

/// The parameters of the cmdlets below that take a value.
const WITH_VALUES: &str = "path literalpath filepath destination pattern first last skip skiplast \
    head tail totalcount index context encoding erroraction ea itemtype name value width include \
    exclude filter property expandproperty variable argumentlist workingdirectory command";
/// Cmdlets whose twins take the same operands.
const RENAMED: &[(&str, &str)] = &[
    ("cd", "set-location sl chdir cd"),
    ("pushd", "push-location pushd"),
    ("popd", "pop-location"),
    ("pwd", "get-location gl"),
    ("ls", "get-childitem gci dir get-item gi"),
    ("touch", "new-item ni"),
    ("mkdir", "md"),
    ("cp", "copy-item cpi copy"),
    ("mv", "move-item mi move rename-item ren"),
    ("sleep", "start-sleep"),
    ("test", "test-path"),
    ("which", "get-command gcm"),
    ("clear", "clear-host cls"),
    ("tee", "tee-object"),
    ("cat", "out-string out-host oh out-default"),
    ("wc", "measure-object measure"),
    ("sort", "sort-object"),
    ("uniq", "get-unique"),
];
/// Cmdlets that may change or drop any line, as `awk` may.
const REWRITERS: &str =
    "where-object where ? foreach-object foreach % format-table ft format-list fl group-object";

pub struct Twin {
    pub words: Vec<String>,
    pub redirection: Option<String>,
}

/// Whether a program's name shows that its line is for PowerShell.
pub fn is_cmdlet(name: &str) -> bool {
    let verbs = "add clear copy foreach format get invoke measure move new out pop push remove \
        rename select set sort start tee test where write";
    let lower = name.to_lowercase();
    let is_known = || {
        RENAMED.iter().any(|(_, names)| is_in(names, &lower))
            || is_in("select-object select-string get-content remove-item out-null", &lower)
    };
    match name.split_once('-') {
        Some((verb, noun)) => {
            is_in(verbs, &verb.to_lowercase())
                && (noun.starts_with(char::is_uppercase) || is_known())
        }
        None => name == "gci",
    }
}

/// `name` is in lower case, and `values` are those of `words`. `None` for any other program.
pub fn twin(name: &str, words: &[Word], values: &[String], syntax: Syntax) -> Option<Twin> {
    let given = Arguments::new(words, values, syntax);
    let files = || given.values_of(&["path", "literalpath", "filepath", "destination"], 0);
    let with = |start: &[&str], rest: Vec<String>| {
        start.iter().map(|word| (*word).to_owned()).chain(rest).collect()
    };
    let count = |names| given.named(names).next().cloned();
    let limited = |files: Vec<String>| {
        let (program, lines) = match count(&["first", "head", "totalcount"]) {
            Some(lines) => ("head", lines),
            None => ("tail", count(&["last", "tail"])?),
        };
        Some(with(&[program, "-n", &lines], files))
    };
    let renamed = RENAMED.iter().find(|(_, names)| is_in(names, name));
    let mut redirection = None;
    let words = match name {
        "findstr" | "findstr.exe" => findstr(values),
        "rem" if syntax == Syntax::Cmd => with(&[":"], Vec::new()),
        "get-content" | "gc" | "cat" | "type" => {
            limited(files()).unwrap_or(with(&["cat"], files()))
        }
        "echo" | "write-output" | "write-host" | "write" => with(&["echo"], values.to_vec()),
        _ if renamed.is_some() => with(&[renamed?.0], files()),
        _ if syntax == Syntax::Cmd => return None,
        // Elixir's shell has the same name, and is started with `-S`.
        "invoke-expression" | "iex" if !values.iter().any(|it| it == "-S") => {
            with(&["pwsh", "-Command"], given.values_of(&["command"], 0))
        }
        "select-object" | "select" => {
            limited(Vec::new()).filter(|_| values.len() <= 2).unwrap_or(with(&["awk"], Vec::new()))
        }
        "select-string" | "sls" => select_string(&given),
        "out-null" => {
            redirection = Some(">/dev/null".into());
            with(&["cat"], Vec::new())
        }
        "out-file" | "set-content" | "add-content" => {
            let appends = name == "add-content" || given.has("append", 1);
            let file = files().first()?.replace('\\', "/");
            redirection = Some(format!("{}{file}", if appends { ">>" } else { ">" }));
            with(&["cat"], Vec::new())
        }
        "start-process" | "saps" | "start" => {
            let call = [
                given.named(&["filepath"]).cloned().collect(),
                given.values_of(&["argumentlist"], 0),
            ];
            with(&["Start-Process"], call.concat())
        }
        "rm" | "ri" => with(&["Remove-Item"], values.to_vec()),
        _ if is_in(REWRITERS, name) => {
            // This is the usual way to have a program's errors as plain text.
            let block = values.concat().replace(' ', "").to_lowercase();
            let keeps_all = is_in("{\"$_\"} {$_} {$_.tostring()} tostring", &block);
            let is_for_each = name.starts_with(['f', '%']);
            let hidden = values.iter().filter(|it| it.starts_with("$(")).cloned().collect();
            with(&[if keeps_all && is_for_each { "cat" } else { "awk" }], hidden)
        }
        _ => return None,
    };
    Some(Twin { words, redirection })
}

fn select_string(given: &Arguments) -> Vec<String> {
    let mut flags = String::from(if given.has("simplematch", 1) { "-F" } else { "-E" });
    flags.extend((!given.has("casesensitive", 2)).then_some('i'));
    flags.extend(given.has("notmatch", 3).then_some('v'));
    let mut patterns = Vec::from_iter(given.named(&["pattern"]).cloned());
    let is_positional = patterns.is_empty();
    if is_positional {
        patterns.extend(given.operands.first().into_iter().flatten().cloned());
    }
    let files = given.values_of(&["path", "literalpath"], usize::from(is_positional));
    // With these, it puts something before each line or leaves some out, as `grep -n` and `-l` do.
    let marks_lines = given.has("context", 2) || given.has("list", 3) || given.has("quiet", 1);
    flags.extend((marks_lines || !files.is_empty()).then_some('n'));
    let patterns = patterns.into_iter().flat_map(|pattern| ["-e".to_owned(), pattern]);
    ["grep".into(), flags].into_iter().chain(patterns).chain(files).collect()
}

/// Spaces divide its patterns, except in one that follows `/c:`.
fn findstr(values: &[String]) -> Vec<String> {
    let (switches, operands): (Vec<String>, Vec<String>) =
        values.iter().cloned().partition(|word| word.starts_with('/'));
    let whole = switches.iter().filter_map(|it| it.strip_prefix("/c:").or(it.strip_prefix("/C:")));
    let mut patterns = Vec::from_iter(whole.map(str::to_owned));
    let is_fixed = !patterns.is_empty() && !has_switch(&switches, "r");
    let mut operands = operands.into_iter();
    if patterns.is_empty() {
        patterns.extend(operands.next().unwrap_or_default().split_whitespace().map(str::to_owned));
    }
    let letters = switches.iter().filter(|it| !it.contains(':')).map(|it| it.to_lowercase());
    let letters = letters.collect::<String>().replace(['/', 'r'], "").replace(['b', 'e'], "n");
    let flags = format!("-a{letters}{}", if is_fixed { "F" } else { "" });
    let patterns = patterns.into_iter().flat_map(|pattern| ["-e".to_owned(), pattern]);
    ["grep".into(), flags].into_iter().chain(patterns).chain(operands).collect()
}

/// A cmdlet's arguments. Each value is a list.
#[derive(Default)]
struct Arguments {
    parameters: Vec<(String, Vec<String>)>,
    operands: Vec<Vec<String>>,
}

impl Arguments {
    fn new(words: &[Word], values: &[String], syntax: Syntax) -> Self {
        let items = |(word, value): (&Word, &String)| {
            if word.value == *value { word.items() } else { vec![value.clone()] }
        };
        let mut sorted = Self::default();
        let mut rest = words.iter().zip(values);
        while let Some((word, value)) = rest.next() {
            let is_named = word.kind == Kind::Bare && value.len() > 1;
            if is_named && value.starts_with('-') {
                let takes_value =
                    WITH_VALUES.split_whitespace().any(|it| is_parameter(value, it, 1));
                let own = match value.split_once(':') {
                    Some((_, joined)) => vec![joined.to_owned()],
                    None if takes_value => rest.next().map(items).unwrap_or_default(),
                    None => Vec::new(),
                };
                sorted.parameters.push((value.clone(), own));
            } else if syntax == Syntax::PowerShell || !value.starts_with('/') || value.len() > 2 {
                sorted.operands.push(items((word, value)));
            }
        }
        sorted
    }

    fn has(&self, name: &str, shortest: usize) -> bool {
        self.parameters.iter().any(|(word, _)| is_parameter(word, name, shortest))
    }

    fn named(&self, names: &'static [&str]) -> impl Iterator<Item = &String> {
        let is_wanted = move |word: &str| names.iter().any(|name| is_parameter(word, name, 1));
        self.parameters.iter().filter(move |(word, _)| is_wanted(word)).flat_map(|(_, it)| it)
    }

    /// The operands after the first `skipped`, and the values of these parameters.
    fn values_of(&self, names: &'static [&str], skipped: usize) -> Vec<String> {
        self.operands.iter().skip(skipped).flatten().chain(self.named(names)).cloned().collect()
    }
}
