//! The sizes of a `resume` reply, and how much of each text and list fits in one.

use crate::base::{limits, text};
use crate::render::task::Detail;

/// The size that the caller asks for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    Brief,
    Default,
    Full,
}

impl Size {
    /// The budget of the JSON.
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Brief => 2000,
            Self::Default => 8000,
            Self::Full => usize::MAX,
        }
    }
}

/// How a capsule is shortened to its size.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub size: Size,
    /// The bytes of any one text.
    pub text_bytes: usize,
    /// The items of any one list inside a record or a task.
    pub list_items: usize,
    /// How many records, entry points and warnings were left out.
    pub dropped: usize,
}

impl Fit {
    pub fn new(size: Size) -> Self {
        let (text_bytes, list_items) = match size {
            Size::Brief => (120, 1),
            Size::Default => (limits::ECHO, 3),
            Size::Full => (usize::MAX, usize::MAX),
        };
        Self { size, text_bytes, list_items, dropped: 0 }
    }

    pub fn is_brief(&self) -> bool {
        self.size == Size::Brief
    }

    /// Makes the keys that the brief form leaves out, because another key says the same.
    pub fn unless_brief<T>(&self, make: impl FnOnce() -> T) -> Option<T> {
        (!self.is_brief()).then(make)
    }

    pub fn cut(&self, text: &str) -> String {
        if self.size == Size::Full { text.to_owned() } else { text::line(text, self.text_bytes) }
    }

    pub fn cut_all(&self, texts: &[String]) -> Vec<String> {
        texts.iter().map(|text| self.cut(text)).collect()
    }

    /// The newest items of one of a task's lists.
    pub fn latest(&self, all: &[impl AsRef<str>]) -> Vec<String> {
        self.with_detail(|detail| detail.latest(all))
    }

    pub fn with_detail<T>(&self, show: impl FnOnce(&Detail) -> T) -> T {
        let cut = |text: &str| self.cut(text);
        show(&Detail { cut: &cut, most: self.list_items })
    }

    /// The warning that items were left out, if any were.
    pub fn dropped_warning(&self) -> Option<String> {
        (self.dropped > 0).then(|| {
            format!("{} left out; --full shows everything", text::counted(self.dropped, "item"))
        })
    }
}
