//! The coding agents that we can set up, track and run.

use std::path::{Path, PathBuf};

use strum::{EnumString, IntoStaticStr, VariantArray};

/// A coding agent. Its name in flags and settings is the variant's, in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// The folder of the user's own settings and transcripts.
    pub fn user_folder(self, home: &Path) -> PathBuf {
        let elsewhere = match self {
            Self::Claude => path_from_env("CLAUDE_CONFIG_DIR"),
            Self::Codex => path_from_env("CODEX_HOME"),
            Self::Copilot => path_from_env("COPILOT_HOME"),
            Self::Gemini => path_from_env("GEMINI_CLI_HOME").map(|home| home.join(".gemini")),
            Self::Opencode => Some(
                path_from_env("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode"),
            ),
            Self::Cursor => None,
        };
        elsewhere.unwrap_or_else(|| home.join(format!(".{}", self.name())))
    }
}

/// A relative path is ignored.
pub fn path_from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}
