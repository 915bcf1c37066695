//! Judges whether the latest execution opened too many files, or the same files too often.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::base::RepoPath;
use crate::store::EXECUTION_LOG;
use crate::store::fields::Fields;
use crate::store::python::execution_totals::{MOST_OPENED, MOST_REOPENED};
use crate::work::conversation::Conversation;
use crate::workspace::Context;

const MOST_ENTRY_POINTS: usize = 3;
const NO_READS: &str = "not evaluated: no file was seen or reported to be read";

/// The reply of `reflect`.
#[derive(Serialize)]
pub struct Reflection {
    possible_issue: Issue,
    reason: &'static str,
    suggested_next_action: &'static str,
    opened_files_count: usize,
    reopened_files: Vec<String>,
    recommended_entry_points: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Issue {
    LoopingOnSameFiles,
    TooMuchExploration,
    None,
}

impl Issue {
    fn reason(self) -> &'static str {
        match self {
            Self::LoopingOnSameFiles => "several files were opened more than once",
            Self::TooMuchExploration => "many files were opened",
            Self::None => "few files were opened, and few of them twice",
        }
    }

    fn next_action(self) -> &'static str {
        match self {
            Self::LoopingOnSameFiles => "write down a hypothesis, and test it",
            Self::TooMuchExploration => "narrow the search with `aictx map query`",
            Self::None => "continue",
        }
    }
}

/// The files that one execution used.
#[derive(Default)]
struct FileActivity {
    timestamp: String,
    opened: Vec<String>,
    reopened: Vec<String>,
    edited: Vec<String>,
}

impl FileActivity {
    fn from_row(row: &Value) -> Self {
        let fields = Fields(row);
        Self {
            timestamp: fields.text("timestamp"),
            opened: fields.texts("files_opened"),
            reopened: fields.texts("files_reopened"),
            edited: fields.texts("files_edited"),
        }
    }

    fn from_conversation(conversation: &Conversation) -> Self {
        let names = |paths: &[RepoPath]| {
            paths
                .iter()
                .filter(|path| !path.trim().is_empty())
                .map(|it| String::from(&**it))
                .collect()
        };
        Self {
            timestamp: conversation.touched.to_string(),
            opened: names(&conversation.task.opened),
            reopened: names(&conversation.task.reopened),
            edited: names(&conversation.task.edited),
        }
    }
}

impl Reflection {
    /// About the last logged execution, or about the conversation in progress if that is later.
    pub fn load(context: &Context) -> Self {
        let ongoing = Conversation::load(context)
            .or_else(|| Conversation::all(context).into_iter().next())
            .filter(|conversation| !conversation.task.opened.is_empty())
            .map(|conversation| FileActivity::from_conversation(&conversation));
        let logged =
            context.store.last_metric(EXECUTION_LOG).map(|row| FileActivity::from_row(&row));
        let latest = logged.into_iter().chain(ongoing).max_by(|a, b| a.timestamp.cmp(&b.timestamp));
        Self::from_activity(latest.unwrap_or_default())
    }

    fn from_activity(activity: FileActivity) -> Self {
        let FileActivity { opened, reopened, edited, .. } = activity;
        let issue = if reopened.len() > MOST_REOPENED {
            Issue::LoopingOnSameFiles
        } else if opened.len() > MOST_OPENED {
            Issue::TooMuchExploration
        } else {
            Issue::None
        };
        let files = edited.iter().chain(&reopened).chain(&opened).unique();
        Self {
            possible_issue: issue,
            reason: if opened.is_empty() && reopened.is_empty() {
                NO_READS
            } else {
                issue.reason()
            },
            suggested_next_action: issue.next_action(),
            opened_files_count: opened.len(),
            recommended_entry_points: files.take(MOST_ENTRY_POINTS).cloned().collect(),
            reopened_files: reopened,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reopening_three_files_is_a_loop_and_edited_files_are_recommended_first() {
        let names = |list: &str| list.split(' ').map(String::from).collect();
        let reflection = Reflection::from_activity(FileActivity {
            opened: names("a b c d"),
            reopened: names("b c d"),
            edited: names("c"),
            ..FileActivity::default()
        });
        assert_eq!(reflection.possible_issue, Issue::LoopingOnSameFiles);
        assert_eq!(reflection.recommended_entry_points, ["c", "b", "d"]);
    }
}
