//! No acknowledged write is lost to parallel calls or to a kill.

use std::process::Stdio;
use std::time::Instant;

use crate::support::{MONEY, Repo, strings};

#[test]
fn forty_parallel_calls_leave_forty_handoffs() {
    let repo = Repo::ledger();
    repo.append(MONEY, "X = 1\n");
    let start = |n| {
        repo.aictx(&format!("finalize --status success --summary 'Run {n}'"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..40).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(repo.records("--kind handoff").len(), 40);
    let rows = repo.read(".aictx/continuity/handoffs.jsonl");
    assert_eq!(
        rows.lines().filter(|row| serde_json::from_str::<serde_json::Value>(row).is_ok()).count(),
        40
    );
}

#[test]
fn a_kill_at_any_moment_loses_nothing_acknowledged() {
    let repo = Repo::ledger();
    let finalize = |n: u32| {
        repo.append(MONEY, format!("X{n} = {n}\n"));
        repo.aictx(&format!("finalize --status success --summary 'Run {n}'"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    // One call is timed, only so that the kills below are spread over the whole of a call.
    let start = Instant::now();
    assert!(finalize(0).wait().unwrap().success());
    let span = start.elapsed();
    let mut acknowledged = vec!["Run 0".to_owned()];
    for n in 1..=80 {
        let mut child = finalize(n);
        if n % 8 != 0 {
            std::thread::sleep(span * n / 70);
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        assert!(
            status.success() || crate::support::was_killed(status),
            "a kill broke the call after it"
        );
        acknowledged.extend(status.success().then(|| format!("Run {n}")));
    }
    let list = repo.json("memory list --limit 1000");
    let kept = strings(&list["records"], "summary");
    assert!(acknowledged.iter().all(|summary| kept.contains(summary)), "{acknowledged:?} {kept:?}");
    repo.remove(".aictx/cache");
    assert_eq!(repo.json("memory list --limit 1000"), list);
}
