//! The pages that `aictx serve` shows in a browser: plain HTML with no script. `maud` escapes every
//! text that goes into one, and `render` words the records. Start with `routes.rs`.
//!
//! - `routes.rs`: which page a path has, and the header and document around it.
//! - `records.rs`: the overview, the timeline, search, and the page of one record.
//! - `folder.rs`: a folder of the map, as a table and a picture.
//! - `file.rs`: a source file with its records, and an excerpt of one.
//! - `runs.rs`: sessions, jobs and token use.
//! - `parts.rs`: pieces of HTML that several pages use, such as a record's card.
//! - `visit.rs`: one request for a page, and the links that it makes.
//! - `treemap.rs`: the layout of a folder's picture.
//! - `style.css`: the style sheet.

mod file;
mod folder;
mod parts;
mod records;
mod routes;
mod runs;
mod treemap;
mod visit;

pub use self::routes::{STYLE, job_file};
pub use self::visit::Visit;
