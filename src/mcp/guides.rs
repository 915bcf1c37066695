//! The guides: how to call the tools, and those pages of the manual that an agent can use.

use serde::Serialize;

/// The catalogue. Each guide is below it, under its name.
pub const URI: &str = "aictx://guides";

/// A page of Markdown that is built into the program.
pub struct Guide {
    pub name: &'static str,
    pub description: &'static str,
    pub text: &'static str,
}

pub const CALLER: Guide = Guide {
    name: "caller",
    description: "How to use aictx, with examples",
    text: include_str!("guide.md"),
};

macro_rules! from_manual {
    ($name:literal, $description:literal) => {
        Guide {
            name: $name,
            description: $description,
            text: include_str!(concat!("../../docs/", $name, ".md")),
        }
    };
}

const GUIDES: &[Guide] = &[
    CALLER,
    from_manual!("records", "What is remembered, and how to add, find and forget it"),
    from_manual!("failures", "How failures and their fixes are recorded"),
    from_manual!("map", "Finding code, its callers and its tests"),
    from_manual!("tasks", "Keeping work that outlasts a conversation"),
    from_manual!("think", "Reasoning in steps, with evidence that is checked"),
    from_manual!("sessions", "Beginning work with one agent, and going on with another"),
    from_manual!("jobs", "Unattended jobs, recipes and providers"),
];

impl Guide {
    pub fn uri(&self) -> String {
        format!("{URI}/{}", self.name)
    }

    /// The pages link to each other as `NAME.md#SECTION`, so that form is found too.
    pub fn from_uri(uri: &str) -> Option<&'static Self> {
        let name = uri.strip_prefix(URI)?.strip_prefix('/')?.split('#').next()?;
        GUIDES.iter().find(|guide| guide.name == name.trim_end_matches(".md"))
    }
}

#[derive(Serialize)]
pub struct Catalog {
    guides: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    uri: String,
    description: &'static str,
}

pub fn catalog() -> Catalog {
    let entry = |guide: &Guide| Entry {
        name: guide.name,
        uri: guide.uri(),
        description: guide.description,
    };
    Catalog { guides: GUIDES.iter().map(entry).collect() }
}
