//! `config show`, `get`, `set`, `unset` and `schema`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::block::{Block, Table};
use super::reply::Output;
use super::{Reply, Request};
use crate::base::settings::{Key, Layer, Layered, Settings, SettingsFile, Source, named_file};
use crate::base::{Error, Result, redact, text};
use crate::runner::provider::Provider;
use crate::workspace::Context;

/// Show each setting, and where its value came from
#[derive(Deserialize, JsonSchema)]
pub struct Show {}

#[derive(Serialize)]
struct ShowReply {
    #[serde(serialize_with = "by_key")]
    settings: Vec<Setting>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Setting {
    #[serde(skip)]
    key: String,
    /// As the user wrote it, with secrets removed.
    value: Value,
    #[serde(flatten)]
    source: Source,
}

/// Writes the settings as one object, in their own order.
fn by_key<S: Serializer>(settings: &[Setting], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(settings.iter().map(|setting| (&setting.key, setting)))
}

impl Request for Show {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut layered = Layered::load(context.root)?;
        redact::json(&mut layered.values);
        let setting = |key: &String| Setting {
            key: key.clone(),
            value: layered.values[key].clone(),
            source: layered.source(key),
        };
        let settings = Vec::from_iter(layered.keys().map(setting));
        let row = |Setting { key, value, source }: &Setting| {
            [key.clone(), value.to_string(), source.source.to_string(), source.origin.clone()]
        };
        let table = Table::new(["key", "value", "from", "at"], settings.iter().map(row));
        let reply = ShowReply { settings, warnings: layered.warnings.clone() };
        Ok(Output { warnings: layered.warnings, ..Output::table(reply, table, "") })
    }
}

/// Print the value of one setting
#[derive(Deserialize, JsonSchema)]
pub struct Get {
    /// The setting, such as server_port or providers.NAME
    key: String,
}

#[derive(Serialize)]
struct GetReply {
    key: String,
    value: Value,
    #[serde(flatten)]
    source: Source,
}

impl Request for Get {
    const POSITIONAL: Option<&'static str> = Some("key");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let key = Key::parse(&self.key)?;
        let layered = Layered::load(context.root)?;
        let value = shown_value(&key, layered.values.get(key.setting()).cloned());
        let line = match &value {
            Value::Null => String::new(),
            Value::String(text) => format!("{text}\n"),
            other => format!("{other}\n"),
        };
        let source = layered.source(key.setting());
        let reply = GetReply { key: key.to_string(), value, source };
        Ok(Output { blocks: vec![Block::Verbatim(line.clone())], ..Output::new(reply, line) })
    }
}

/// A key's part of a setting's value, with secrets removed.
fn shown_value(key: &Key, setting: Option<Value>) -> Value {
    let mut setting = setting.unwrap_or_default();
    redact::json(&mut setting);
    key.within(&setting).cloned().unwrap_or_default()
}

/// Change one setting; the file keeps its comments and layout
#[derive(Deserialize, JsonSchema)]
pub struct Set {
    /// The setting, such as server_port or providers.NAME
    key: String,
    /// Plain text, JSON, or the items of a list; put `--` before a command that has flags
    #[serde(default)]
    value: Vec<String>,
    /// Whose file to change [default: that of --config-file, else user]
    scope: Option<FileScope>,
}

// Whose file of settings is changed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FileScope {
    User,
    Repo,
}

/// The reply of `config set` and `config unset`. A value is null where the file has none.
#[derive(Serialize)]
struct ChangeReply {
    key: String,
    value: Value,
    previous: Value,
    changed: bool,
    path: String,
    warnings: Vec<String>,
}

impl Request for Set {
    const POSITIONAL: Option<&'static str> = Some("key");
    const TRAILING: Option<&'static str> = Some("value");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (key, mut words) = (self.key.as_str(), self.value);
        let (key, attached) = key.split_once('=').unwrap_or((key, ""));
        if !attached.is_empty() {
            words.insert(0, attached.into());
        } else if words.first().is_some_and(|word| word == "=") {
            words.remove(0);
        }
        let key = Key::parse(key)?;
        if words.is_empty() {
            let hint = format!("add one; `aictx config unset {key}` goes back to the default");
            return Err(Error::usage(format!("`{key}` needs a value"), hint));
        }
        change_file(context, self.scope, &key, |file| {
            file.set(key.setting(), key.readings(&words))?;
            check_provider_names(context, key.setting(), file.value(key.setting()))
        })
    }
}

/// Remove one setting from a file, so that its default applies again
#[derive(Deserialize, JsonSchema)]
pub struct Unset {
    /// The setting, such as server_port or providers.NAME
    key: String,
    /// Whose file to change [default: that of --config-file, else user]
    scope: Option<FileScope>,
}

impl Request for Unset {
    const POSITIONAL: Option<&'static str> = Some("key");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let key = Key::parse(&self.key)?;
        change_file(context, self.scope, &key, |file| file.unset(&key))
    }
}

fn change_file(
    context: &Context,
    scope: Option<FileScope>,
    key: &Key,
    change: impl FnOnce(&mut SettingsFile) -> Result<()>,
) -> Result<Output<ChangeReply>> {
    // Settings name the programs that aictx runs.
    if context.is_automatic {
        let hint = "run `aictx config set` in a terminal";
        return Err(Error::usage("only the command line may change settings", hint));
    }
    let layer = match scope {
        Some(FileScope::Repo) => Layer::Repo,
        None if named_file().is_some() => Layer::ConfigFile,
        Some(FileScope::User) | None => Layer::User,
    };
    let mut file = SettingsFile::open(context.root, layer)?;
    let previous = shown_value(key, file.value(key.setting()));
    change(&mut file)?;
    let changed = file.save()?;
    let value = shown_value(key, file.value(key.setting()));
    let removed = |comment: &String| {
        format!("this comment was removed with its value: {}", redact::text(comment))
    };
    let mut warnings = Vec::from_iter(file.removed_comments().iter().map(removed));
    warnings.extend(what_hides(context, key, layer));
    let path = file.path.display().to_string();
    let text = match (&previous, &value) {
        (Value::Null, Value::Null) => format!("{key} is not set in {path}.\n"),
        (_, Value::Null) => format!("Removed {key} from {path}. It was {previous}.\n"),
        _ if previous == value => format!("{key} is already {value} in {path}.\n"),
        (Value::Null, _) => format!("Set {key} to {value} in {path}.\n"),
        _ => format!("Set {key} to {value} in {path}. It was {previous}.\n"),
    };
    let key = key.to_string();
    let reply = ChangeReply { key, value, previous, changed, path, warnings: warnings.clone() };
    Ok(Output { warnings, ..Output::new(reply, text) })
}

/// Why a change to the file of this layer has no effect here, if that is so.
fn what_hides(context: &Context, key: &Key, layer: Layer) -> Option<String> {
    let layered = match Layered::load(context.root) {
        Ok(layered) => layered,
        Err(error) => return Some(error.message),
    };
    let Source { source, origin } = layered.source(key.setting());
    // Objects add to each other.
    let is_hidden = source as u8 > layer as u8 && !layered.values[key.setting()].is_object();
    is_hidden.then(|| format!("{origin} also sets `{key}`, and wins over this file"))
}

/// Fails if a setting that names providers names one that does not exist.
fn check_provider_names(context: &Context, setting: &str, value: Option<Value>) -> Result<()> {
    let names = match (setting, value) {
        ("default_provider", Some(name)) => vec![name],
        ("fallback_providers", Some(Value::Array(names))) => names,
        _ => return Ok(()),
    };
    // While some setting is wrong, nobody knows which providers there are.
    let Ok(settings) = Settings::load(context.root) else { return Ok(()) };
    let known = Vec::from_iter(Provider::all(&settings).into_iter().map(|it| it.name));
    let mut names = names.iter().filter_map(Value::as_str);
    match names.find(|name| !known.iter().any(|it| it == name)) {
        None => Ok(()),
        Some(name) => Err(Error::not_found(
            format!("there is no provider `{}`", text::line(name, 60)),
            format!(
                "use one of {}, or add yours first with `aictx config set providers.NAME PROGRAM`",
                known.join(", ")
            ),
        )),
    }
}

/// Print the JSON Schema of a file of settings
#[derive(Deserialize, JsonSchema)]
pub struct Schema {}

impl Request for Schema {
    fn run(self, _: &Context) -> Result<impl Reply + 'static> {
        let schema = Settings::schema();
        let pretty = format!("{schema:#}\n");
        let mut reply = Output::new(schema, String::new());
        reply.push(Block::Verbatim(pretty));
        Ok(reply)
    }
}
