//! Every front door on one shared store, with kills and switches of branch. It does a few rounds, or
//! goes on for `AICTX_SOAK_SECONDS`.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::support::{Client, FAILED, MONEY, Repo, Session, strings};

const LEAST_ROUNDS: usize = 8;

/// Each round of a writer gives the texts that were acknowledged in it.
type Writer = fn(&Repo, &mut Rng, &str) -> Vec<String>;

fn kill_at_random(child: &mut Child, random: &mut Rng) {
    std::thread::sleep(Duration::from_micros(1 << random.u32(8..19)));
    child.kill().unwrap();
}

fn command_line(repo: &Repo, random: &mut Rng, name: &str) -> Vec<String> {
    let line = random
        .choice([
            "memory add --text",
            "finalize --status success --summary",
            "memory add --kind decision --text",
        ])
        .unwrap();
    let mut child = repo.aictx(&format!("{line} {name}")).stdout(Stdio::null()).spawn().unwrap();
    if random.bool() {
        kill_at_random(&mut child, random);
    }
    let status = child.wait().unwrap();
    assert!(status.success() || crate::support::was_killed(status), "{line}: {status}");
    Vec::from_iter(status.success().then(|| name.to_owned()))
}

fn editor(repo: &Repo, random: &mut Rng, name: &str) -> Vec<String> {
    let (mut client, texts) =
        (Client::start(repo), Vec::from_iter((0..random.u8(1..5)).map(|n| format!("{name}-{n}"))));
    client.open(MONEY);
    for text in &texts {
        client.request("aictx/memoryAdd", json!({"text": text, "at": format!("{MONEY}:5")}));
        client.lenses(MONEY);
    }
    client.begin("aictx/memoryAdd", json!({"text": "cut short"}));
    kill_at_random(&mut client.child, random);
    texts
}

fn agent(repo: &Repo, random: &mut Rng, name: &str) -> Vec<String> {
    let mut session = Session::start(repo, "core");
    assert_eq!(session.call("memory_add", json!({"text": name}))["summary"], name);
    let call = json!({"name": "aictx_finalize", "arguments": {"status": "success", "summary": "cut short"}});
    session.send(
        &json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}).to_string(),
    );
    kill_at_random(&mut session.0, random);
    vec![name.into()]
}

/// A hook acknowledges nothing, so a failure counts once a reader has seen it.
fn hooks(repo: &Repo, random: &mut Rng, name: &str) -> Vec<String> {
    let error = format!(
        "Exit code 1\n{}",
        FAILED
            .replace("150 != -150", name)
            .replace("test_negative", &format!("test_{}", name.replace('-', "_")))
    );
    let payload = json!({"session_id": name, "cwd": repo.root, "tool_name": "Bash", "tool_input": {"command": "python3 -m unittest"}, "error": error});
    let mut child = repo
        .aictx("hook claude PostToolUseFailure")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    if random.bool() {
        kill_at_random(&mut child, random);
    }
    child.wait().unwrap();
    repo.summaries("memory list --kind failure --limit 1")
}

/// Git may refuse while a log changes under it; the writers may not.
fn git(repo: &Repo, random: &mut Rng, _: &str) -> Vec<String> {
    let switch = format!("checkout -qf {}", random.choice(["main", "other"]).unwrap());
    let drop_all = random.choice(["reset -q --hard", "stash -qu", "clean -qfd"]).unwrap();
    for line in ["add -A", "commit -qm More", &switch, drop_all] {
        std::thread::sleep(Duration::from_millis(random.u64(..150)));
        repo.program("git").args(line.split(' ')).output().unwrap();
    }
    Vec::new()
}

#[test]
fn nothing_acknowledged_is_lost() {
    let repo = Repo::ledger();
    repo.text("init --portable-continuity");
    repo.commit("Share");
    repo.git("branch other");
    let seconds = std::env::var("AICTX_SOAK_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    let writers: [Writer; 6] = [command_line, editor, editor, agent, hooks, git];
    let work = |(seed, writer): (u64, Writer)| {
        let (repo, mut random) = (repo.clone(), Rng::with_seed(seed));
        let rounds = (0..).take_while(move |round| *round < LEAST_ROUNDS || Instant::now() < end);
        std::thread::spawn(move || {
            Vec::from_iter(
                rounds.flat_map(|round| writer(&repo, &mut random, &format!("w{seed}-{round}"))),
            )
        })
    };
    let threads = Vec::from_iter((0..).zip(writers).map(work));
    let acknowledged: std::collections::BTreeSet<String> =
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();

    let list = repo.json("memory list --limit 1000000");
    let kept = strings(&list["records"], "summary");
    let lost = Vec::from_iter(acknowledged.iter().filter(|text| !kept.contains(text)));
    assert!(acknowledged.len() > 3 * LEAST_ROUNDS && lost.is_empty(), "{lost:?}");
    repo.remove(".aictx/cache");
    assert_eq!(repo.json("memory list --limit 1000000")["records"], list["records"]);
    eprintln!("{} acknowledged records were kept, of {} in all", acknowledged.len(), kept.len());
}
