//! `run` passes its command's streams and status through unchanged.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::{MONEY, Repo, places};

#[test]
fn streams_and_status_pass_through_even_with_no_store() {
    let repo = Repo::ledger();
    let output = repo
        .aictx(r#"run -- sh -c 'printf "out\377\0"; printf "err\n" >&2; exit 3' --json"#)
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..], &output.stderr[..]),
        (Some(3), &b"out\xff\0"[..], &b"err\n"[..])
    );
    repo.remove(".aictx");
    repo.write(".aictx", "a file in the way");
    let output = repo.aictx("run -- sh -c 'exit 4'").output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("aictx: nothing was recorded"));
}

#[test]
fn a_reader_that_leaves_ends_the_command_and_a_straggler_does_not_hold_us() {
    let repo = Repo::ledger();
    let mut child = repo.aictx("run -- yes").stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(141));

    // The straggler lives until its input, which only this test holds, is closed.
    let mut child =
        repo.aictx("run -- sh -c 'exec 3<&0; cat <&3 &'").stdin(Stdio::piped()).spawn().unwrap();
    let _held = child.stdin.take();
    assert!(child.wait().unwrap().success());
}

#[test]
fn an_endless_line_passes_through_whole() {
    let repo = Repo::ledger();
    repo.write("../zeros", vec![0; 50_000_000]);
    let mut child = repo.aictx("run -- cat ../zeros").stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(
        std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap(),
        50_000_000
    );
    assert!(child.wait().unwrap().success());
}

#[test]
fn answers_and_typos_are_not_failures() {
    let repo = Repo::ledger();
    for (command, status) in [
        ("no-such-program", 127),
        ("sh -c no-such-program", 127),
        ("grep zebra README.md", 1),
        ("diff README.md pyproject.toml", 1),
        ("sh -c 'ls && test -e missing'", 1),
        ("sh -c 'exit 130'", 130),
        if crate::support::IS_WINDOWS { ("no-such-compiler", 127) } else { ("cc", 1) },
    ] {
        assert_eq!(
            repo.aictx(&format!("run -- {command}")).output().unwrap().status.code(),
            Some(status),
            "{command}"
        );
    }
    repo.write("../unclear.log", "something went wrong at src/ledger/money.py:5\n");
    assert_eq!(repo.json("observe --command make --output ../unclear.log")["recorded"], json!([]));
    assert!(repo.records("").is_empty());
}

#[test]
fn unknown_output_falls_back_to_its_places_and_last_lines() {
    let repo = Repo::ledger();
    repo.write("check.sh", format!("grep -q mended {MONEY} && exit\necho /usr/lib/money.py:3: warning\necho {MONEY}:6: bad rounding, password=swordfish\nexit 2\n"));
    assert!(!repo.run("sh check.sh").0);
    let failure = repo.records("").remove(0);
    assert!(failure["summary"].as_str().unwrap().contains("bad rounding, password=[redacted"));
    assert_eq!(places(&failure), ["fresh src/ledger/money.py:4 parse_amount"]);
    repo.replace(MONEY, "    return sign", "    mended = True\n    return sign");
    assert!(repo.inside("src").run("true").0 && repo.run("sh check.sh").0);
    assert_eq!(repo.records("")[0]["fix"]["excerpt"], "+ mended = True");
}
