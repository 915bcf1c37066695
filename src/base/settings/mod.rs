//! Settings. Each of these wins over those before it: the defaults, the user's file, the repository's,
//! which may say little, a file that the caller names, and the environment.

mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::file::Entry;
use super::json::merged;
use super::root::Root;
use super::{Error, Result, fs, path, store_dir, text};

pub const FILE: &str = "config.json";
/// Holds the value of `--config-file`, so that jobs and hooks inherit it.
pub const NAMED_FILE: &str = "AICTX_CONFIG_FILE";
/// A repository's file comes from strangers, so it names no program and no source of one.
const REPOSITORY_KEYS: [&str; 3] = ["mode", "job_concurrency", "server_port"];

/// The settings of aictx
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
    /// Providers of your own, by name, each as `{"command": [PROGRAM, ARGUMENT…]}`
    pub providers: BTreeMap<String, Program>,
    /// The folder, file or URL that `aictx upgrade` takes releases from
    pub upgrade_source: Option<String>,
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
            upgrade_source: None,
        }
    }
}

impl Settings {
    pub fn of(root: &Root) -> Result<Self> {
        serde_json::from_value(Layered::of(root)?.values).map_err(Error::internal)
    }

    pub fn schema() -> Value {
        let mut schema = schemars::schema_for!(Self).to_value();
        schema["properties"]["$schema"] = json!({"type": "string"});
        schema["additionalProperties"] = json!(false);
        schema
    }
}

/// The settings as JSON, with where each came from.
pub struct Layered {
    pub values: Value,
    sources: BTreeMap<String, Source>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Source {
    /// `default`, `user`, `repo`, `config_file` or `environment`.
    pub source: &'static str,
    /// The file with its line and column, or the variable.
    pub origin: String,
}

impl Layered {
    pub fn of(root: &Root) -> Result<Self> {
        let mut all = Self {
            values: json!(Settings::default()),
            sources: BTreeMap::new(),
            warnings: Vec::new(),
        };
        let files = [
            (
                "user",
                root.home
                    .as_ref()
                    .map(|home| path::resolve(&store_dir::path(home, FILE)))
                    .filter(|path| path.exists()),
            ),
            (
                "repo",
                store_dir::existing(&root.path, FILE)
                    .filter(|path| !root.is_home() && path.exists()),
            ),
            (
                "config_file",
                std::env::var_os(NAMED_FILE)
                    .filter(|path| !path.is_empty())
                    .map(|path| path::resolve(&PathBuf::from(path))),
            ),
        ];
        for (source, path) in files {
            let Some(path) = path else { continue };
            for entry in file::read(&path)? {
                all.take(source, anchored(entry, fs::folder_of(&path)))?;
            }
        }
        let variables = Vec::from_iter(all.keys().filter_map(|key| from_environment(key)));
        variables
            .into_iter()
            .try_for_each(|entry| all.take("environment", anchored(entry, ".".as_ref())))?;
        Ok(all)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.values.as_object().into_iter().flat_map(|values| values.keys())
    }

    pub fn source(&self, key: &str) -> Source {
        self.sources
            .get(key)
            .cloned()
            .unwrap_or(Source { source: "default", origin: String::new() })
    }

    fn take(&mut self, source: &'static str, Entry { key, value, origin }: Entry) -> Result<()> {
        if key == "$schema" || (value.is_null() && self.values.get(&key).is_some()) {
            return Ok(());
        }
        if let Some(reason) = self.reason_to_ignore(source, &key, &value) {
            self.warnings
                .push(format!("{origin}: `{}` is ignored: {reason}", text::line(&key, 60)));
            return Ok(());
        }
        if let Some(fault) = fault_of(&key, &value) {
            return Err(Error::invalid(
                format!("{origin}: `{key}` is wrong: {fault}"),
                "correct it; `aictx config schema` says what each key takes",
            ));
        }
        for (name, program) in value.as_object().into_iter().flatten() {
            let others = program
                .as_object()
                .into_iter()
                .flat_map(|all| all.keys())
                .filter(|other| *other != "command");
            self.warnings.extend(others.map(|other| {
                let other = text::line(&format!("{key}.{name}.{other}"), 60);
                format!("{origin}: `{other}` is ignored: a provider has only `command`")
            }));
        }
        // Providers add to those of the files before.
        self.values[&key] =
            if value.is_object() { merged(self.values[&key].take(), value) } else { value };
        self.sources.insert(key, Source { source, origin });
        Ok(())
    }

    fn reason_to_ignore(&self, source: &str, key: &str, value: &Value) -> Option<String> {
        if self.values.get(key).is_none() {
            let nearest = text::nearest(key, self.keys().map(String::as_str))?;
            Some(format!("there is no such key; the nearest is `{nearest}`"))
        } else if source == "repo" && !REPOSITORY_KEYS.contains(&key) {
            Some("a repository cannot set it; put it in ~/.aictx/config.json".into())
        } else {
            (source == "repo" && key == "mode" && value == "standard")
                .then(|| "a repository cannot loosen it".into())
        }
    }
}

fn fault_of(key: &str, value: &Value) -> Option<String> {
    const PLAIN_WORDS: [(&str, &str); 5] = [
        ("expected u16", "expected a whole number up to 65535"),
        ("a nonzero usize", "a whole number above 0"),
        ("a sequence", "a list"),
        ("a map", "an object"),
        ("struct Program", "an object with `command`"),
    ];
    match Settings::deserialize(json!({key: value})) {
        Ok(settings) => {
            let (name, _) = settings
                .providers
                .iter()
                .find(|(_, program)| program.command.first().is_none_or(String::is_empty))?;
            Some(format!("the command of {name} names no program"))
        }
        Err(cause) => Some(
            PLAIN_WORDS
                .iter()
                .fold(cause.to_string(), |text, (rust, plain)| text.replace(rust, plain)),
        ),
    }
}

/// Makes its paths absolute, since a job or a hook reads them from another folder.
fn anchored(mut entry: Entry, folder: &Path) -> Entry {
    let paths: Vec<&mut Value> = match (entry.key.as_str(), &mut entry.value) {
        ("upgrade_source", source) if source.as_str().is_some_and(|text| !text.contains("://")) => {
            vec![source]
        }
        ("providers", Value::Object(all)) => all
            .values_mut()
            .filter_map(|program| program.pointer_mut("/command/0"))
            .filter(|word| word.as_str().is_some_and(|word| word.contains('/')))
            .collect(),
        _ => Vec::new(),
    };
    for value in paths {
        let given = value.as_str().unwrap_or_default();
        let in_home =
            given.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| folder.join(given));
        *value = json!(std::path::absolute(&path).unwrap_or(path).to_string_lossy());
    }
    entry
}

/// `AICTX_MODE` for `mode`. The value is JSON, a string, or a list with commas: the first that fits.
fn from_environment(key: &str) -> Option<Entry> {
    let origin = format!("AICTX_{}", key.to_uppercase());
    let given = std::env::var(&origin).ok().filter(|text| !text.trim().is_empty())?;
    let first = serde_json::from_str(&given).unwrap_or(json!(given.trim()));
    let readings = [first.clone(), json!(given.trim()), given.split(',').map(str::trim).collect()];
    let value =
        readings.into_iter().find(|value| value.is_null() || fault_of(key, value).is_none());
    Some(Entry { key: key.into(), value: value.unwrap_or(first), origin })
}
