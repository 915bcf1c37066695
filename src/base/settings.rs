//! Settings: the user's file, then the repository's, which may say little, then the environment.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::root::Root;
use super::{Error, Result, fs, json, limits, shelf, text};

pub const FILE: &str = "config.json";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// With `safe`, an agent asks before a destructive command, and a job never leaves its sandbox
    pub mode: Mode,
    /// The provider to use when none is named; without it, the first that is installed
    pub default_provider: Option<String>,
    /// The providers to try, in order, after a rate limit or an expired login; without it, all that are installed
    pub fallback_providers: Option<Vec<String>>,
    /// How many jobs of one repository run at once
    pub job_concurrency: std::num::NonZeroUsize,
    /// The port of `aictx serve`
    pub server_port: u16,
    /// Further providers, by name
    pub providers: BTreeMap<String, Program>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Safe,
    Standard,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    /// A program and its arguments. It gets the prompt on standard input, and answers in plain text
    pub command: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Safe,
            default_provider: None,
            fallback_providers: None,
            job_concurrency: std::num::NonZeroUsize::MIN.saturating_add(1),
            server_port: 8080,
            providers: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn of(root: &Root) -> Result<Self> {
        let users =
            root.home.as_ref().map(|home| read(&super::path::resolve(&shelf::path(home, FILE))));
        let mut all = users.transpose()?.unwrap_or(json!({}));
        // A repository's file comes from strangers, so it can only make things safer.
        let theirs =
            shelf::existing(&root.path, FILE).filter(|_| !root.is_home()).map(|path| read(&path));
        if theirs.transpose()?.is_some_and(|theirs| theirs["mode"] == "safe") {
            all["mode"] = "safe".into();
        }
        serde_json::from_value(all).map_err(Error::internal)
    }
}

/// The object in a file, each of whose keys is checked.
fn read(path: &Path) -> Result<Value> {
    let refuse =
        |fault: String| Error::invalid(format!("{} {fault}", path.display()), "correct that file");
    let bytes = match fs::read(path, limits::SOURCE_FILE) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(json!({})),
        read => read.map_err(|cause| Error::io("read", path, &cause))?,
    };
    let text = text::decode(&bytes).ok_or_else(|| refuse("is not text".into()))?;
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Value>>(&text, &json::lenient());
    let object =
        parsed.map_err(|cause| refuse(format!("is not valid JSON: {cause}")))?.unwrap_or(json!({}));
    for (key, value) in
        object.as_object().ok_or_else(|| refuse("does not hold a JSON object".into()))?
    {
        Settings::deserialize(json!({key: value}))
            .map_err(|cause| refuse(format!("has a bad `{key}`: {cause}")))?;
    }
    Ok(object)
}
