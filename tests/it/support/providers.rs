//! Providers that are shell scripts, for faults and counts that a real agent cannot be made to show.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{IS_WINDOWS, Repo, symlink};

impl Repo {
    /// Each script gets the prompt on its standard input. No other provider is fallen back on.
    pub fn with_providers(self, scripts: &[(&str, &str)], mut settings: Value) -> Self {
        for (name, script) in scripts {
            settings["providers"][name] = json!({"command": ["sh", "-c", script]});
        }
        (settings["default_provider"], settings["fallback_providers"]) =
            (json!(scripts[0].0), scripts.iter().map(|(name, _)| *name).collect());
        self.beside("home").write(".aictx/config.json", settings.to_string());
        self
    }

    /// A `PATH` that holds no agent: only the folder `bin`, and these programs.
    pub fn with_only_programs(&self, bin: &Path, programs: impl Iterator<Item = PathBuf>) -> Self {
        let mut folders = vec![bin.to_owned()];
        for program in programs {
            // On Windows a program finds its own parts only from its real place.
            match IS_WINDOWS {
                true => folders.push(program.parent().unwrap().to_owned()),
                false => symlink(&program, bin.join(program.file_name().unwrap())),
            }
        }
        self.env("PATH", std::env::join_paths(folders).unwrap().to_str().unwrap())
    }

    /// The reply of a command that exits with this status.
    #[track_caller]
    pub fn json_with_status(&self, line: &str, status: i32) -> Value {
        let output = self.aictx(&format!("--json {line}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}
