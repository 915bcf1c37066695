//! The scripts of `aictx shell-init`, and the line of a profile that loads one.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::base::{Result, fs, path, platform};
use crate::commands::checks::Candidates;

/// A script sets this to the name of its shell.
const ACTIVE: &str = "AICTX_SHELL";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    #[strum(to_string = "powershell", serialize = "pwsh")]
    Pwsh,
}

impl Shell {
    pub const NAMES: [&str; 5] = ["bash", "zsh", "fish", "powershell", "pwsh"];

    /// The user's shell, if it is one of these. Windows has no `SHELL`, and always a `PSModulePath`.
    pub fn from_environment() -> Option<Self> {
        match std::env::var_os("SHELL") {
            Some(program) => Path::new(&program).file_stem()?.to_str()?.parse().ok(),
            None => std::env::var_os("PSModulePath").map(|_| Self::Pwsh),
        }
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
            Self::Pwsh => return powershell_script(),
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
            Self::Pwsh => "aictx shell-init powershell | Out-String | Invoke-Expression".into(),
            shell => format!("eval \"$(aictx shell-init {shell})\""),
        }
    }

    /// The files that a new terminal may read. PowerShell's depends on its version and system.
    fn profiles(self, home: &Path) -> Vec<PathBuf> {
        let folder =
            |variable| std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
        let settings = folder("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
        match self {
            Self::Bash => vec![home.join(".bashrc")],
            Self::Zsh => vec![folder("ZDOTDIR").unwrap_or(home.into()).join(".zshrc")],
            Self::Fish => vec![settings.join("fish/config.fish")],
            Self::Pwsh => [home.to_owned()]
                .into_iter()
                .chain(folder("OneDrive"))
                .cartesian_product(["PowerShell", "WindowsPowerShell"])
                .map(|(base, version)| base.join("Documents").join(version))
                .chain([settings.join("powershell")])
                .cartesian_product(["Microsoft.PowerShell_profile.ps1", "profile.ps1"])
                .map(|(folder, name)| folder.join(name))
                .collect(),
        }
    }

    /// The profile, as its user would name it.
    pub fn shown_profile(self, home: &Path) -> String {
        match &self.profiles(home)[..] {
            [profile] => {
                let from_home = profile.strip_prefix(home).map(|it| Path::new("~").join(it));
                from_home.as_ref().unwrap_or(profile).display().to_string()
            }
            _ => "$PROFILE".into(),
        }
    }

    pub fn is_in_profile(self, home: &Path) -> bool {
        // A profile is often a link into a repository of such files.
        let profiles = self.profiles(home).into_iter().filter_map(|it| path::canonical(it).ok());
        let text = profiles.filter_map(|path| fs::read_text(&path)).join("\n");
        let mut commands = text.lines().filter_map(|line| line.split('#').next());
        commands.any(|line| line.contains("aictx") && line.contains("shell-init"))
    }

    /// What to tell a user whose runs are not seen yet.
    pub fn advice(self, home: &Path) -> String {
        format!("add this line to {}: {}", self.shown_profile(home), self.line())
    }
}

/// It is all ASCII, since PowerShell reads a program's output in the console's code page.
fn powershell_script() -> Result<String> {
    let any_of = |names: &[&str]| names.iter().map(|name| regex::escape(name)).join("|");
    let Candidates { programs, drivers, words } = Candidates::new();
    let own = platform::own_program()?.to_string_lossy().into_owned();
    Ok(include_str!("init.ps1")
        .replace("@PROGRAMS@", &any_of(&programs))
        .replace("@DRIVERS@", &any_of(&drivers).replace("python", "python.*"))
        .replace("@WORDS@", &any_of(&words))
        .replace("@AICTX@", &utf8_percent_encode(&own, NON_ALPHANUMERIC).to_string()))
}
