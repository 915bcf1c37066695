//! The part of a file that an agent has read, or is editing. A record comes only with its own function.

use std::ops::RangeInclusive;

use itertools::Itertools;
use memchr::memmem;

use crate::base::lines::Lines;
use crate::commands::named_files::Target;
use crate::map::Symbol;

/// A text that a file has more often than this does not tell where an edit is.
const MOST_PLACES: usize = 3;
/// A shorter line may be in an output by chance.
const SHORTEST_LINE: usize = 10;
/// A search shows single lines of many functions. One of which it shows this many has been read.
const LINES_OF_A_READ: usize = 3;
/// No model is given more of an output than this.
const MOST_OUTPUT: usize = 64 << 10;

pub enum Focus<'a> {
    /// They count from one.
    Lines(RangeInclusive<u32>),
    /// Where the file has one of these texts, or all of it if none tells a place.
    Texts(Vec<&'a str>),
    /// The same once an edit has written them. The open problems of the whole file matter then, since
    /// the next test will show them.
    Edited(Vec<&'a str>),
    /// The lines that this output of a command has.
    Output(&'a str),
}

impl<'a> Focus<'a> {
    pub const WHOLE: Self = Self::Lines(1..=u32::MAX);

    pub fn of_target(target: &'a Target) -> Self {
        match target {
            Target::Lines(lines) => Self::Lines(lines.clone()),
            Target::Texts(texts) => Self::Texts(texts.iter().map(String::as_str).collect()),
        }
    }

    /// The ranges of lines that it stands for in a file's text.
    pub fn lines(&self, text: &str) -> Vec<RangeInclusive<u32>> {
        match self {
            Self::Lines(lines) => vec![lines.clone()],
            Self::Texts(texts) | Self::Edited(texts) => {
                let index = Lines::new(text);
                let found =
                    texts.iter().flat_map(|part| places_of(part, text, &index)).collect_vec();
                if found.is_empty() { vec![1..=u32::MAX] } else { found }
            }
            Self::Output(output) => {
                let output = &output[..output.floor_char_boundary(MOST_OUTPUT)];
                let counts = text.lines().map(str::trim).counts();
                let is_shown = |line: &str| {
                    line.len() >= SHORTEST_LINE && counts[line] == 1 && output.contains(line)
                };
                let shown = (1..).zip(text.lines()).filter(|(_, line)| is_shown(line.trim()));
                shown.map(|(number, _)| number..=number).collect()
            }
        }
    }

    /// `lines` is what `Self::lines` gave.
    pub fn covers(&self, lines: &[RangeInclusive<u32>], symbol: &Symbol) -> bool {
        let overlaps = |range: &&RangeInclusive<u32>| {
            *range.start() <= symbol.last_line && *range.end() >= symbol.first_line
        };
        let least = match self {
            Self::Output(_) => {
                LINES_OF_A_READ.min(1 + (symbol.last_line - symbol.line) as usize / 2)
            }
            _ => 1,
        };
        lines.iter().filter(overlaps).count() >= least
    }
}

/// A text of several lines is also looked for by its longest, since line ends may differ.
fn places_of(part: &str, text: &str, index: &Lines) -> Vec<RangeInclusive<u32>> {
    let longest = part.lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or_default();
    let line = |offset| index.line_of(offset) as u32 + 1;
    for wanted in [part.trim(), longest].into_iter().filter(|it| !it.is_empty()) {
        let starts = memmem::find_iter(text.as_bytes(), wanted).take(MOST_PLACES + 1).collect_vec();
        if (1..=MOST_PLACES).contains(&starts.len()) {
            return starts.into_iter().map(|at| line(at)..=line(at + wanted.len() - 1)).collect();
        }
    }
    Vec::new()
}
