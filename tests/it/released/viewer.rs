//! The viewer's pages, and the HTTP API's streams and errors.

use super::jobs::FINDS;
use super::scenario::snapshot;
use super::sessions::{EDITS, set_providers, settle_usage};
use crate::serve::Server;
use crate::support::MONEY;

#[test]
fn pages() {
    snapshot("viewer", |s| {
        s.populate();
        set_providers(s, &[("edits", EDITS), ("finds", FINDS)]);
        s.prepare("job run --wait Add zero");
        let solo = s.newest_job();
        s.prepare("session run --name first Add zero");
        s.prepare("session checklist first --add 'Cover zero'");
        s.prepare("job run --wait --mode review --provider finds Check it");
        let (review, fixed) = (s.newest_job(), s.record_id("--status resolved"));
        settle_usage(s);
        let server = Server::start(&s.tick().env("TZ", "UTC0"), "serve --port 0");
        for line in [
            "GET /",
            "GET /tasks",
            "GET /timeline",
            "GET /search?q=sign",
            &format!("GET /record?id={fixed}"),
            "GET /map",
            &format!("GET /file?path={MONEY}"),
            &format!("GET /symbol?path={MONEY}&name=parse_amount"),
            "GET /runs",
            "GET /session?id=first",
            &format!("GET /job?id={solo}"),
            &format!("GET /job?id={review}"),
            "GET /usage",
            "GET /nothing",
            &format!("GET /v1/jobs/{solo}/events"),
            "GET /v1/sessions/first/events",
            "POST /v1/task_list",
            "POST /v1/resume",
            "POST /v1/job_run",
        ] {
            let (status, body) = server.send(line, &server.headers(), "{}");
            // A line break between tags makes the diff of a page readable.
            s.record(line, &format!("{status}\n{}\n", body.replace("><", ">\n<")));
        }
        s.mask(&server.token, "<token>");
    });
}
