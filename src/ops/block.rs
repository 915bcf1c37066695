//! The parts of a reply for a person. They say what a part is; a terminal decides how it looks.

use console::{Alignment, measure_text_width, pad_str, truncate_str};

use crate::base::{RepoPath, limits, text};

const GAP: usize = 2;
/// No column is cut to less.
const NARROWEST: usize = 8;

#[derive(Clone)]
pub enum Block {
    /// Our own wording, and records' text as it is.
    Text(String),
    /// Neither wrapped nor coloured.
    Verbatim(String),
    Markdown(String),
    Diff(String),
    Table(Table),
    /// The first lines of the symbol on a line. A pipe gets none of it.
    Excerpt {
        path: RepoPath,
        line: u32,
        most_lines: u32,
    },
}

impl Block {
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

#[derive(Clone)]
pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<const N: usize>(
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let row = |cells: [String; N]| cells.map(|cell| text::line(&cell, limits::ECHO)).into();
        Self { head: head.map(str::to_uppercase).into(), rows: rows.into_iter().map(row).collect() }
    }

    /// The widest columns are cut until it fits. The first holds an id to copy, so it stays whole.
    pub fn to_text(&self, width: usize) -> String {
        let all = || std::iter::once(&self.head).chain(&self.rows);
        let widest =
            |column: usize| all().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        let mut widths = Vec::from_iter((0..self.head.len()).map(widest));
        while widths.iter().map(|column| column + GAP).sum::<usize>() - GAP > width {
            let count = widths.len();
            match widths.iter_mut().skip(1).max().filter(|column| **column > NARROWEST) {
                Some(column) => *column -= 1,
                None if count > 2 => drop(widths.pop()),
                None => break,
            }
        }
        let cell = |(cell, width): (&String, &usize)| {
            let cell = if measure_text_width(cell) > *width {
                truncate_str(cell, *width, "…")
            } else {
                cell.into()
            };
            pad_str(&cell, width + GAP, Alignment::Left, None).into_owned()
        };
        all()
            .map(|row| {
                row.iter().zip(&widths).map(cell).collect::<String>().trim_end().to_owned() + "\n"
            })
            .collect()
    }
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
