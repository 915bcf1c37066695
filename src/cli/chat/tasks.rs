//! `/tasks` in a chat. A saved task is a recipe.

use serde_json::json;

use super::input::first_word;
use super::state::{Chat, note};
use super::turn;
use crate::base::{Error, Result};
use crate::runner::recipes::{Catalog, Recipe};

/// The start of the names that new tasks get.
const NAME_START: &str = "task-";
/// Fewer words are more likely a mistyped command than a description.
const FEWEST_WORDS: usize = 3;

pub fn run(chat: &mut Chat, text: &str) -> Result<()> {
    let recipes = chat.with_context(|context| Ok(Catalog::load(context).recipes))?;
    let is_taken = |name: &str| recipes.iter().any(|recipe| recipe.name == name);
    let is_name = |word: &str| {
        is_taken(word) || word.rsplit_once('-').is_some_and(|(_, end)| end.parse::<u32>().is_ok())
    };
    let free_name =
        || (1..).map(|number| format!("{NAME_START}{number}")).find(|name| !is_taken(name));
    let words = Vec::from_iter(text.split_whitespace());
    // A description may begin with a verb of ours, as in "delete unused imports".
    let is_description = words.len() >= FEWEST_WORDS && !words.iter().take(2).any(|it| is_name(it));
    match first_word(text) {
        ("new" | "create", description) if !description.is_empty() => {
            create(chat, free_name(), description)
        }
        _ if is_description => create(chat, free_name(), text),
        ("" | "list" | "ls", _) => {
            chat.call("recipe list", json!({"limit": recipes.len()}))?;
            note("/tasks NAME ARG… runs one, and /tasks DESCRIPTION saves another.")
        }
        (verb @ ("delete" | "remove" | "rm" | "show" | "run" | "new" | "create"), "") => {
            Err(Error::usage(format!("nothing follows /tasks {verb}"), "/tasks lists the names"))
        }
        (verb @ ("delete" | "remove" | "rm" | "show"), _) => {
            let operation = if verb == "show" { "recipe show" } else { "recipe delete" };
            words[1..].iter().try_for_each(|name| chat.call(operation, json!({"id": name})))
        }
        ("run", rest) => start(chat, rest),
        (word, _) if is_name(word) => start(chat, text),
        (word, _) => Err(Error::not_found(
            format!("there is no task `{word}`"),
            format!("/tasks lists them; to save a new one, type /tasks new {text}"),
        )),
    }
}

/// Has the provider write a prompt from a description, and saves it.
fn create(chat: &Chat, name: Option<String>, description: &str) -> Result<()> {
    let name = name.unwrap_or_default();
    let (provider, model) = (&chat.provider.name, &chat.model);
    let parameters =
        json!({"id": name, "describe": description, "provider": provider, "model": model});
    chat.call("recipe add", parameters)?;
    let recipe = chat.with_context(|context| Recipe::find(context, &name, None))?;
    let arguments: String =
        (1..=recipe.argument_count()).map(|number| format!(" ARG{number}")).collect();
    note(&format!("Saved. /tasks {name}{arguments} runs it."))
}

/// `text` is a task's name and its arguments. A plain prompt is sent as a message. Any other recipe
/// runs as a job, which enforces its mode and its needs.
fn start(chat: &mut Chat, text: &str) -> Result<()> {
    let (name, rest) = first_word(text);
    let recipe = chat.with_context(|context| Recipe::find(context, name, None))?;
    let arguments = split_arguments(rest, recipe.argument_count());
    if !recipe.is_plain_prompt() {
        let (provider, model) = (&chat.provider.name, &chat.model);
        let parameters = json!({
            "id": name, "arguments": arguments, "provider": provider, "model": model, "wait": true,
        });
        return chat.call("recipe run", parameters);
    }
    let prompt = recipe.prompt_with(&arguments)?;
    note(&prompt)?;
    turn::send(chat, &prompt)
}

/// Quotes around words group them. A backslash and an apostrophe stay, unlike in a shell. A task
/// with one argument takes all the words.
fn split_arguments(text: &str, wanted: usize) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let quoted =
            ['"', '\''].into_iter().find_map(|mark| rest.strip_prefix(mark)?.split_once(mark));
        let (word, after) = quoted.unwrap_or_else(|| first_word(rest));
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    if wanted == 1 && words.len() > 1 { vec![text.into()] } else { words }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_split_as_people_type_them() {
        assert_eq!(
            split_arguments(r#"src\a.py "two words" #3"#, 3),
            [r"src\a.py", "two words", "#3"]
        );
        assert_eq!(split_arguments("Ann's Bob's", 2), ["Ann's", "Bob's"]);
        assert_eq!(split_arguments("why it's slow", 1), ["why it's slow"]);
        assert_eq!(split_arguments("'one thing'", 1), ["one thing"]);
        assert_eq!(split_arguments(r"'a\b #1' c", 2), [r"a\b #1", "c"]);
        assert!(split_arguments("", 1).is_empty());
    }
}
