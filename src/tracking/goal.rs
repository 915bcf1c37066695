//! Telling a prompt that states a goal from one that only lets the agent go on.

use super::preamble;
use crate::base::words::is_in;
use crate::base::{limits, redact, text};

/// Words with which a prompt answers the agent, or corrects it.
const REPLIES: &str = "yes yeah yep yup y ok okay k sure no nope n not but also and actually instead still try \
    again wait hmm right fine good great perfect nice cool thanks thank thx lgtm sounds looks that this it \
    go continue proceed carry keep si sí ja oui да";
/// Words that say nothing of what the work is about.
const FILLERS: &str = "a an the i you we me my our your is are was be do does did don t s m ll re can could would \
    should will let lets please pls now then so to of on in for with at as all any both them those these there \
    here what why how ahead going next step steps rest plan way one first second last option approach done \
    work works working run rerun test tests fix finish commit push apply implement make change changes \
    suggested said proposed like want just too more up out off if when they pass passes see get agreed approved \
    much very well job idea weiter continúa continua sigue";
/// Words that may come before a correction.
const HESITATIONS: &str = "hmm hm wait oh actually stop sorry please ok okay";
const OPENERS: [&str; 8] = ["ok", "okay", "thanks", "great", "now", "next", "then", "please"];

/// What a prompt asks for.
pub struct Goal {
    pub title: String,
    /// Whether it is worded as an answer, so that work under way goes on.
    pub follows_up: bool,
}

/// The first sentence of a prompt that names some work, if there is one.
pub fn goal_of(prompt: &str) -> Option<Goal> {
    // A tag opens what the agent's own program sends; a command's arguments may be a goal.
    let unquoted = prompt.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let prompt = match unquoted.unwrap_or(prompt).trim() {
        tagged if preamble::starts_with_tag(tagged) => return None,
        command if command.starts_with('/') => command.split_once(char::is_whitespace)?.1,
        prompt => prompt,
    };
    let first = words(prompt).next()?;
    // "Implement the following plan:" leaves it to the plan's heading to name the work.
    let mut lines = prompt.lines().map(str::trim).filter(|line| !line.is_empty());
    let heading = lines.next().filter(|line| line.ends_with(':')).and(lines.next());
    let heading = heading.filter(|line| line.starts_with("# "));
    let stated = (heading.map(|line| line.trim_start_matches("# Plan:")).into_iter())
        .chain(prompt.lines())
        .flat_map(|line| line.split_inclusive(['!', '。']))
        .find(|part| names_work(part))?;
    let mut title = stated.trim().trim_start_matches(['#', '-', '*', ' ']);
    while let Some((word, rest)) = title.split_once([' ', ',', '.'])
        && (word.is_empty() || OPENERS.contains(&word.to_lowercase().as_str()))
    {
        title = rest;
    }
    // The first sentence is enough, if it names the work by itself.
    let sentence = title.split_once(". ").map(|(first, _)| first).filter(|first| names_work(first));
    let title =
        text::line(&redact::text(sentence.unwrap_or(title).trim_end_matches('.')), limits::ECHO);
    let follows_up = is_in(REPLIES, &first)
        && !words(prompt).take(3).any(|word| word == "now" || word == "next");
    Some(Goal { title, follows_up })
}

/// Whether a prompt rejects what the agent has just done.
pub fn is_correction(prompt: &str) -> bool {
    let words = Vec::from_iter(words(prompt).take(60));
    let start = Vec::from_iter(
        words.iter().map(String::as_str).skip_while(|word| is_in(HESITATIONS, word)).take(3),
    );
    let rejects = match start[..] {
        ["no", next, ..] => !is_in("problem worries need matter", next),
        ["no" | "nope" | "wrong" | "nein" | "non" | "нет", ..] => true,
        ["not", "that" | "this" | "like" | "what" | "quite", ..] => true,
        ["that" | "this" | "it", "s" | "is", "wrong" | "not"]
        | ["that" | "this" | "it", "isn", "t"] => true,
        _ => false,
    };
    let is_about_the_edit = |word: &String| is_in("it that this those these your them", word);
    let undoes =
        words.windows(3).chain(words.len().checked_sub(2).map(|at| &words[at..])).any(|part| {
            match part {
                [verb, object, ..] if is_in("revert undo", verb) => is_about_the_edit(object),
                [verb, object, last] if is_in("take put roll change", verb) => {
                    is_about_the_edit(object) && last == "back"
                }
                [first, second, last] if is_in("don dont", first) && second == "t" => {
                    start.first() == Some(&"don") && is_in("do use", last)
                }
                _ => false,
            }
        });
    !prompt.trim_start().starts_with('<') && (rejects || undoes)
}

fn names_work(text: &str) -> bool {
    let all = Vec::from_iter(words(text).take(200));
    let content =
        Vec::from_iter(all.iter().filter(|word| !is_in(REPLIES, word) && !is_in(FILLERS, word)));
    match content[..] {
        [] => false,
        // A name from the code, or a sentence in a script without spaces.
        [word] if word.contains('_') || (!word.is_ascii() && word.len() > 15) => true,
        [_] => all.len() > 2 && !is_in(REPLIES, &all[0]),
        _ => true,
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let is_break = |c: char| !c.is_alphanumeric() && c != '_';
    text.split(is_break).filter(|word| word.contains(char::is_alphabetic)).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::goal_of;

    #[test]
    fn a_correction_rejects_the_agent_s_edit_and_a_new_task_does_not() {
        for prompt in [
            "No, never use the length there.",
            "wait, that's wrong",
            "Please revert that",
            "Take it back and fix the parser",
            "Don't use a regex",
        ] {
            assert!(super::is_correction(prompt), "{prompt}");
        }
        for prompt in [
            "No problem, now add a footer",
            "Add an undo button",
            "Revert commit abc123",
            "Nothing is shown on the page",
        ] {
            assert!(!super::is_correction(prompt), "{prompt}");
        }
    }

    #[test]
    fn only_a_prompt_that_names_work_has_a_goal() {
        for prompt in [
            "yes, go on",
            "OK",
            "Looks good, please continue!",
            "option 2",
            "run the tests again",
            "继续",
            "/compact",
            "<task-notification>x y z",
            "",
        ] {
            assert!(goal_of(prompt).is_none(), "{prompt}");
        }
        for (prompt, title, follows_up) in [
            ("Fix parse_amount", "Fix parse_amount", false),
            ("Fix the failing test", "Fix the failing test", false),
            ("Thanks! Now add CSV export. Use commas.", "add CSV export", false),
            ("no, use Decimal rather than float", "no, use Decimal rather than float", true),
            ("/plan Round half up\n\nDetails follow", "Round half up", false),
            ("Implement the following plan:\n\n# Plan: Add a footer", "Add a footer", false),
            ("<Button> ignores its label", "<Button> ignores its label", false),
            ("修复金额解析丢失负号的问题", "修复金额解析丢失负号的问题", false),
        ] {
            let goal = goal_of(prompt).unwrap();
            assert_eq!((goal.title.as_str(), goal.follows_up), (title, follows_up));
        }
    }
}
