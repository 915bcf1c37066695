//! Random edits over the protocol give the symbols of a fresh parse.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, REPORT, Repo};

const PIECES: [&str; 12] = [
    "x",
    "é",
    "😀",
    "\n",
    "\r\n",
    " ",
    "(",
    "}",
    "\"",
    "#",
    "\ndef added():\n    pass\n",
    "\nfn added() {}\n",
];

/// The line, and the column in UTF-16.
fn position(text: &str, offset: usize) -> (u32, u32) {
    let line = text[..offset].rsplit('\n').next().unwrap();
    (text[..offset].matches('\n').count() as u32, line.encode_utf16().count() as u32)
}

fn symbols(hits: Value) -> Vec<Value> {
    hits.as_array()
        .unwrap()
        .iter()
        .map(|hit| json!([hit["path"], hit["symbols"], hit["metadata"]]))
        .collect()
}

#[test]
fn random_edits_give_the_symbols_of_a_fresh_parse() {
    let names = regex::Regex::new(r"(?:def|fn|class|struct) (\w+)").unwrap();
    let mut random = fastrand::Rng::with_seed(10);
    for path in [MONEY, REPORT, "native/src/lib.rs"] {
        let sample = Repo::ledger().read(path);
        let [edited, fresh] = [(); 2].map(|()| Repo::with(&[(path, &sample)]));
        edited.text("init");
        let (mut client, mut text) = (Client::start(&edited), sample.clone());
        client.open(path);
        let mut compared = 0;
        for _ in 0..15 {
            for _ in 0..3 {
                let bound = |at: usize| {
                    let at = text.floor_char_boundary(at);
                    at - usize::from(text[..at].ends_with('\r'))
                };
                let start = bound(random.usize(..=text.len()));
                let (end, piece) =
                    (bound(start + random.usize(..4)).max(start), random.choice(PIECES).unwrap());
                client.edit(path, position(&text, start), position(&text, end), piece);
                text.replace_range(start..end, piece);
            }
            fresh.write(path, &text);
            for name in names.captures_iter(&text) {
                let live = symbols(client.request("aictx/mapQuery", json!({"query": name[1]})));
                assert_eq!(live, symbols(fresh.json(&format!("map query {}", &name[1]))), "{text}");
                compared += live.len();
            }
        }
        assert!(compared > 15);
    }
}
