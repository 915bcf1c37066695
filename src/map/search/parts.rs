//! The parts of a query that are scored apart: its title, its prose and the whole.

/// A part of a query.
#[derive(Clone, Copy)]
pub enum Part {
    /// The first line, which in a bug report is its title.
    Title,
    Whole,
    /// The sentences, without code blocks, traces and logs.
    Prose,
}

/// One number for each `Part`.
#[derive(Clone, Copy, Default)]
pub struct ByPart(pub [f32; 3]);

impl ByPart {
    pub fn add_scaled(&mut self, other: Self, factor: f32) {
        self.0 = std::array::from_fn(|part| self.0[part] + other.0[part] * factor);
    }

    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part].max(other.0[part])))
    }
}

impl std::ops::Index<Part> for ByPart {
    type Output = f32;

    fn index(&self, part: Part) -> &f32 {
        &self.0[part as usize]
    }
}

/// One line of a query.
pub struct Line<'a> {
    pub text: &'a str,
    /// `Title`, `Prose`, or `Whole` for a line of code or output.
    pub part: Part,
}

/// Leaves out the HTML comments with which a report's template instructs its author.
pub fn classify_lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut is_fenced = false;
    let mut is_comment = false;
    for (number, text) in text.lines().enumerate() {
        let start = text.trim_start();
        is_fenced ^= start.starts_with("```") && start.matches("```").count() == 1;
        is_comment |= number > 0 && !is_fenced && start.starts_with("<!--");
        if is_comment {
            is_comment = !text.contains("-->");
            continue;
        }
        let part = match number {
            0 => Part::Title,
            _ if !is_fenced && is_sentence(text) => Part::Prose,
            _ => Part::Whole,
        };
        lines.push(Line { text, part });
    }
    lines
}

fn is_sentence(line: &str) -> bool {
    let is_plain = |word: &&str| {
        word.trim_end_matches(['.', ',', ':', '?', '!']).chars().all(char::is_alphabetic)
    };
    let plain = line.split_whitespace().filter(is_plain).count();
    let is_indented = line.starts_with("    ") || line.starts_with('\t');
    !is_indented && plain >= 4 && plain * 2 > line.split_whitespace().count()
}
