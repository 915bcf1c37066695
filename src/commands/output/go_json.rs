//! Turning the events of `go test -json` back into what `go test -v` prints.

use serde::Deserialize;

use super::gap;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
}

/// What one package has printed so far.
#[derive(Default)]
struct Package {
    name: String,
    text: String,
    /// The test that printed last.
    test: String,
}

/// Packages run at once, so each one's lines are held back until it ends. Other lines stay as they are.
pub fn unwrap(text: String) -> String {
    if !text.contains("\"Action\":") {
        return text;
    }
    let mut plain = String::new();
    let mut running: Vec<Package> = Vec::new();
    for line in text.lines() {
        let event = line.starts_with('{').then(|| serde_json::from_str::<Event>(line).ok());
        let Some(event) = event.flatten() else {
            if gap::is_notice(line) {
                plain.extend(running.drain(..).map(|package| package.text));
            }
            plain.extend([line, "\n"]);
            continue;
        };
        if event.action == "build-output" {
            plain.push_str(&event.output);
            continue;
        }
        let index = running.iter().position(|it| it.name == event.package).unwrap_or_else(|| {
            running.push(Package { name: event.package, ..Package::default() });
            running.len() - 1
        });
        let package = &mut running[index];
        if !event.output.is_empty() && event.test != package.test {
            package.test = event.test;
            if !package.test.is_empty() && package.text.ends_with('\n') {
                package.text.extend(["=== NAME  ", &package.test, "\n"]);
            }
        } else if event.test.is_empty() && ["pass", "fail", "skip"].contains(&&*event.action) {
            plain.push_str(&running.remove(index).text);
            continue;
        }
        package.text.push_str(&event.output);
    }
    plain.extend(running.into_iter().map(|package| package.text));
    plain.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}
