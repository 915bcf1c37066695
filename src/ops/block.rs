//! The parts of a reply for a person. A block says what its text is, and the terminal code in `cli`
//! decides how it looks.

use console::{Alignment, measure_text_width, pad_str, truncate_str};

use crate::base::{RepoPath, limits, text};

/// The spaces between two columns.
const GAP: usize = 2;
/// No column is cut to a smaller width.
const NARROWEST: usize = 8;

/// One part of a reply.
#[derive(Clone)]
pub enum Block {
    /// Prose, which a terminal wraps and colours. It may include a record's text.
    Text(String),
    /// Neither wrapped nor coloured.
    Verbatim(String),
    Markdown(String),
    Diff(String),
    Table(Table),
    /// The first lines of the symbol at a line of a file. Only a terminal shows it.
    Excerpt {
        path: RepoPath,
        line: u32,
        most_lines: u32,
    },
}

impl Block {
    /// The block as plain text, for a pipe.
    pub fn to_text(&self) -> String {
        match self {
            Self::Text(text) | Self::Verbatim(text) | Self::Markdown(text) | Self::Diff(text) => {
                text.clone()
            }
            Self::Table(table) => table.to_text(usize::MAX),
            Self::Excerpt { .. } => String::new(),
        }
    }
}

/// Rows of text under column headings.
#[derive(Clone)]
pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Each cell is cut to one line of at most `limits::ECHO`.
    pub fn new<const N: usize>(
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let row = |cells: [String; N]| cells.map(|cell| text::line(&cell, limits::ECHO)).into();
        Self { head: head.map(str::to_uppercase).into(), rows: rows.into_iter().map(row).collect() }
    }

    /// The table with aligned columns, fitted to `width` as far as possible.
    pub fn to_text(&self, width: usize) -> String {
        let widths = self.column_widths(width);
        let mut text = String::new();
        for row in self.head_and_rows() {
            let line: String =
                row.iter().zip(&widths).map(|(cell, width)| padded(cell, *width)).collect();
            text += line.trim_end();
            text.push('\n');
        }
        text
    }

    fn head_and_rows(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.head).chain(&self.rows)
    }

    /// Narrows the widest column until the table fits, and then drops columns from the right, down
    /// to two. The first column holds an id to copy, so it is never narrowed.
    fn column_widths(&self, available: usize) -> Vec<usize> {
        let widest = |column: usize| {
            self.head_and_rows().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
        };
        let mut widths: Vec<usize> = (0..self.head.len()).map(widest).collect();
        while widths.iter().map(|width| width + GAP).sum::<usize>() - GAP > available {
            let count = widths.len();
            match widths.iter_mut().skip(1).max().filter(|width| **width > NARROWEST) {
                Some(width) => *width -= 1,
                None if count > 2 => widths.truncate(count - 1),
                None => break,
            }
        }
        widths
    }
}

/// A cell cut or padded to its column's width, with the gap after it.
fn padded(cell: &str, width: usize) -> String {
    let cell = if measure_text_width(cell) > width {
        truncate_str(cell, width, "…")
    } else {
        cell.into()
    };
    pad_str(&cell, width + GAP, Alignment::Left, None).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_fits_by_columns_on_the_screen_and_keeps_its_ids() {
        let table = Table::new(
            ["id", "task", "age"],
            [["job_0123456789", "金額の符号を保つようにする", "now"].map(Into::into)],
        );
        assert_eq!(
            table.to_text(32),
            "ID              TASK         AGE\njob_0123456789  金額の符号…  now\n"
        );
        assert_eq!(table.to_text(20), "ID              TASK\njob_0123456789  金額の…\n");
    }
}
