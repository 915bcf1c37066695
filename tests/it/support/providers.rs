//! Providers that are shell scripts, for faults and counts that a real agent cannot be made to show.

use serde_json::{Value, json};

use super::Repo;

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

    /// A pipe in the home folder. Opening it waits for a writer, and reading it for the last one to go.
    pub fn pipe(&self, name: &str) -> std::path::PathBuf {
        assert!(self.program("mkfifo").arg(self.home.join(name)).status().unwrap().success());
        self.home.join(name)
    }

    /// The reply of a command that exits with this status.
    #[track_caller]
    pub fn json_with_status(&self, line: &str, status: i32) -> Value {
        let output = self.aictx(&format!("--json {line}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}
