//! The pages that `aictx serve` shows in a browser: plain HTML with no script. `maud` escapes every
//! text that goes into one, and `render` words the records. Start with `routes.rs`.
//!
//! A list may shorten an item, with a mark and a link. The item's own page shows all of it.
//!
//! - `routes.rs`: which page a path has, and the header and document around it.
//! - `overview.rs`, `timeline.rs` and `search.rs`: the pages of those names.
//! - `record.rs`: one record, and one incident.
//! - `tasks.rs`: the tasks, and one task.
//! - `folder.rs`: a folder of the map, as a table and a picture.
//! - `file.rs`: a source file with its records.
//! - `symbol.rs`: a function with its records, callers, tests and commits.
//! - `runs.rs`: the lists of sessions and jobs.
//! - `session.rs`, `job.rs` and `usage.rs`: one session, one job, and token use.
//!
//! The pages are made of these:
//!
//! - `visit.rs`: one request for a page, and the links that it makes.
//! - `paging.rs`: one page of a long list.
//! - `cards.rs`: records as the items of a list.
//! - `code.rs`: highlighted code and diffs.
//! - `events.rs`: the events of a session or a job.
//! - `markdown.rs`: an agent's answer.
//! - `times.rs`: times in the reader's zone.
//! - `parts.rs`: smaller pieces of HTML.
//! - `treemap.rs`: the layout of a folder's picture.
//! - `style.css`: the style sheet.

mod cards;
mod code;
mod events;
mod file;
mod folder;
mod job;
mod markdown;
mod overview;
mod paging;
mod parts;
mod record;
mod routes;
mod runs;
mod search;
mod session;
mod symbol;
mod tasks;
mod timeline;
mod times;
mod treemap;
mod usage;
mod visit;

pub use self::routes::{STYLE, error_file, job_file};
pub use self::visit::{PASTED, Visit};
