//! The scripts of `aictx shell-init`, and the line of a profile that loads one.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::{Result, fs, platform};
use crate::commands::checks::Candidates;

/// A script sets this to the name of its shell.
const ACTIVE: &str = "AICTX_SHELL";

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    /// The user's shell, if it is one of these.
    pub fn from_environment() -> Option<Self> {
        Path::new(&std::env::var_os("SHELL")?).file_name()?.to_str()?.parse().ok()
    }

    /// Whether this process was started from a shell that has loaded its script.
    pub fn is_active() -> bool {
        std::env::var_os(ACTIVE).is_some()
    }

    /// What the user's shell runs a script with, if the script has no `#!` line.
    pub fn default_interpreter() -> &'static str {
        if std::env::var_os(ACTIVE).is_some_and(|name| name == "bash") { "bash" } else { "sh" }
    }

    /// The lists of programs are filled in, so that the shell starts none for other commands.
    pub fn script(self) -> Result<String> {
        let (template, separator) = match self {
            Self::Bash => (include_str!("init.bash"), "|"),
            Self::Zsh => (include_str!("init.zsh"), "|"),
            Self::Fish => (include_str!("init.fish"), " "),
        };
        let pattern = |text: String| if self == Self::Fish { format!("'{text}'") } else { text };
        let Candidates { programs, drivers, words } = Candidates::new();
        let drivers = drivers.into_iter().map(|name| pattern(name.replace("python", "python*")));
        let own = platform::own_program()?.to_string_lossy().into_owned();
        // Inside single quotes, only fish reads a backslash.
        let own = if self == Self::Fish { own.replace('\\', r"\\") } else { own };
        Ok(template
            .replace("@PROGRAMS@", &programs.join(separator))
            .replace("@DRIVERS@", &drivers.format(separator).to_string())
            .replace("@WORDS@", &words.iter().map(|it| pattern(format!("*{it}*"))).join(separator))
            .replace("@AICTX@", &format!("'{}'", own.replace('\'', r"'\''"))))
    }

    /// Whether a script has had the shell start us in place of the program with this name.
    pub fn stands_in_for(name: &str) -> bool {
        let is_candidate = || {
            let Candidates { programs, drivers, .. } = Candidates::new();
            programs.contains(&name) || drivers.contains(&name) || name.starts_with("python")
        };
        !name.contains("aictx") && !name.contains('/') && is_candidate()
    }

    /// The line that a profile needs.
    pub fn line(self) -> String {
        match self {
            Self::Fish => "aictx shell-init fish | source".into(),
            shell => format!("eval \"$(aictx shell-init {shell})\""),
        }
    }

    /// The file that each new terminal reads.
    pub fn profile(self, home: &Path) -> PathBuf {
        let folder =
            |variable| std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
        match self {
            Self::Bash => home.join(".bashrc"),
            Self::Zsh => folder("ZDOTDIR").unwrap_or(home.into()).join(".zshrc"),
            Self::Fish => {
                folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("fish/config.fish")
            }
        }
    }

    pub fn is_in_profile(self, home: &Path) -> bool {
        // A profile is often a link into a repository of such files.
        let profile = self.profile(home).canonicalize().ok();
        let text = profile.and_then(|path| fs::read_text(&path)).unwrap_or_default();
        let mut commands = text.lines().filter_map(|line| line.split('#').next());
        commands.any(|line| line.contains("aictx") && line.contains("shell-init"))
    }

    /// What to tell a user whose runs are not seen yet.
    pub fn advice(self, home: &Path) -> String {
        let profile = self.profile(home);
        let shown =
            profile.strip_prefix(home).map_or(profile.clone(), |it| Path::new("~").join(it));
        format!("add this line to {}: {}", shown.display(), self.line())
    }
}
