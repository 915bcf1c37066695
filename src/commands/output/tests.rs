//! Runs the readers on the real output in `tests/fixtures/output/`. After a change that is meant,
//! run `INSTA_UPDATE=always cargo test --bin aictx output`, and read the diff of the `.snap` files.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use super::*;

/// Each tool's real output, which has its expected reading in a file beside it.
pub fn fixtures() -> Vec<(PathBuf, String)> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/output");
    let files = entries(&root).filter(|path| path.is_dir()).flat_map(|folder| entries(&folder));
    let outputs = files
        .filter(|path| path.extension().unwrap() != "snap" && path.extension().unwrap() != "new");
    outputs.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

pub fn is_of_terminal(path: &Path) -> bool {
    path.to_string_lossy().ends_with("terminal.txt")
}

fn render(reading: &Reading) -> String {
    let title = |test: &Test| {
        let file = test.file.as_deref().unwrap_or("-");
        format!("{file} {:?} {:?} {}", test.scope, test.name, test.case).trim_end().to_owned()
    };
    let Reading { tools, ran, left_out, succeeded, .. } = reading;
    let mut text = format!("{tools:?} ran={ran:?} left_out={left_out} succeeded={succeeded:?}");
    text.extend((reading.failed > 0).then(|| format!(" failed={}", reading.failed)));
    text.extend(reading.names_every_failure().then_some(" names_every_failure"));
    text.extend(reading.is_cut.then_some(" is_cut"));
    text.extend(reading.lists_passes.then_some(" lists_passes"));
    text.extend(reading.stopped_early.then_some(" stopped_early"));
    text.extend(reading.interrupted.then_some(" interrupted"));
    for problem in &reading.problems {
        let what = problem.test.as_ref().map_or(format!("{:?}", problem.class), title);
        write!(text, "\n{}: {what}\n  {}", problem.tool, problem.message).unwrap();
        text.extend(problem.is_cut.then_some(" (cut)"));
        for Frame { path, line, function } in &problem.frames {
            write!(text, "\n  at {path}:{line}").unwrap();
            text.extend(function.iter().map(|name| format!(" in {name}")));
        }
    }
    let flaky = reading.flaky.iter().filter_map(|it| Some((title(it.test.as_ref()?), &it.message)));
    text.extend(flaky.map(|(test, message)| format!("\nflaky {test}\n  {message}")));
    text.extend(reading.unfinished.iter().map(|(_, test)| format!("\nunfinished {}", title(test))));
    text.extend(reading.passed.iter().map(|test| format!("\npassed {}", title(test))));
    text.extend(reading.skipped.iter().map(|test| format!("\nskipped {}", title(test))));
    text.extend(reading.groups.iter().map(|group| format!("\ngroup {group}")));
    text + "\n"
}

#[test]
fn reads_each_fixture_as_expected() {
    for (path, output) in fixtures() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({snapshot_path => path.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, render(&read(&output)));
        });
    }
}

#[test]
fn wrappers_change_nothing() {
    let wrappers = [
        ("", "", "\r\n"),
        ("make[1]: Entering directory '/app'\n\n> shop@1.0.0 test\n> check\n\n", "", "\n"),
        ("", "2026-03-01T10:00:00.1234567Z ", "\n"),
        ("", "test (linux)\tRun tests\t2026-03-01T10:00:00.1234567Z ", "\r\n"),
        ("", "[2026-03-01T10:00:00.123Z] ", "\n"),
        ("", "10:00:00 ", "\n"),
        ("", "\x1b[36mweb-1  | \x1b[0m", "\ndb-1   | ready\n"),
        ("", "2026-03-01T10:00:00.1234567Z #8 1.23 ", "\n"),
        ("packages/web test$ check\n", "packages/web test: ", "\n"),
        ("@shop/web:test: cache miss, executing 1a2b\n", "@shop/web:test: ", "\n"),
    ];
    // A tool that moves the cursor writes to a terminal, not to a wrapper.
    for (path, output) in fixtures().iter().filter(|(path, _)| !is_of_terminal(path)) {
        for (opening, prefix, ending) in wrappers {
            let lines: String = output.lines().flat_map(|line| [prefix, line, ending]).collect();
            assert_eq!(read(&format!("{opening}{lines}")), read(output), "{path:?} {prefix:?}");
        }
    }
}

#[test]
fn output_may_be_cut_anywhere() {
    let mut random = fastrand::Rng::with_seed(1);
    for (_, output) in fixtures() {
        // Every cut of a short output, and an even spread over a long one.
        for (at, _) in output.char_indices().step_by(1 + output.len() / 400) {
            let resumed = output.floor_char_boundary(random.usize(at..output.len()));
            read(&output[..at]);
            guess(&output[at..]);
            read(&format!("{}{}", &output[..at], &output[resumed..]));
        }
    }
}

#[test]
fn a_mention_is_not_a_run() {
    for (path, output) in fixtures().iter().filter(|(path, _)| !is_of_terminal(path)) {
        let found: String = output.lines().flat_map(|line| ["notes.md:7:", line, "\n"]).collect();
        let source: String = output.lines().map(|line| format!("    say({line:?});\n")).collect();
        for mention in [found, source, format!("# Shop\n\n```\n{output}\n```\n")] {
            assert_eq!(read(&mention), Reading::default(), "{path:?}");
        }
    }
}

#[test]
fn a_passing_step_does_not_hide_a_failed_build() {
    assert_eq!(read("All checks passed!\nmake: *** [Makefile:3: all] Error 1\n").succeeded, None);
}

#[test]
fn a_mistyped_command_is_told_from_a_failure() {
    assert!(is_misuse("ERROR: usage: pytest\npytest: error: unrecognized arguments: --bogus"));
    assert!(is_misuse("plugins: rerunfailures-16\n\n=== 2 deselected in 0.01s ==="));
    assert!(!is_misuse(&format!("{}error: unknown option: x", "checking\n".repeat(20))));
    assert_eq!(
        guess("error: no header\n{\n\"failures\": [],\n\"speed\": \"fast\"\n}").message,
        "error: no header"
    );
}

#[test]
fn guesses_from_the_last_lines() {
    let problem = guess(
        "10:30 calling 10.0.0.1:80\nlib/cart.rb:3: cannot divide\n\tfrom bin/shop.rb:9\nbye\n\
         make: *** [rules.mk:2: all] Error 1\n",
    );
    assert_eq!(problem.message, "cannot divide");
    assert_eq!(problem.frames, [Frame::new("bin/shop.rb", 9), Frame::new("lib/cart.rb", 3)]);
}

#[test]
fn lines_may_end_in_a_lone_carriage_return() {
    let plain = fixtures().into_iter().filter(|(_, output)| !output.contains(['\r', '\x1b']));
    for (path, output) in plain {
        assert_eq!(
            render(&read(&output.replace('\n', "\r"))),
            render(&read(&output)),
            "{}",
            path.display()
        );
    }
}

/// The output as Windows would have it: each path of the project with backslashes, and under `root`.
fn on_windows(output: &str, root: &str) -> String {
    let reading = read(output);
    let frames = reading.problems.iter().flat_map(|it| &it.frames).map(|it| &it.path);
    let tests = reading.problems.iter().flat_map(|it| &it.test).chain(&reading.passed);
    let relative = frames.chain(tests.flat_map(|it| &it.file)).filter(|it| !it.starts_with('/'));
    let url = format!("file:///{}", root.replace('\\', "/").replace(' ', "%20"));
    let is_json = output.trim_start().starts_with('{');
    let backslash = if is_json { r"\\" } else { r"\" };
    let mut text = output.replace("file:///home/dev/shop", "\0");
    let paths = relative.map(|path| format!(r"(?:\./)?{}", regex::escape(path)));
    let paths = Vec::from_iter([r"/home/dev/shop[\w./@-]*".to_owned()].into_iter().chain(paths));
    let pattern = regex::Regex::new(&format!(r"\x00[\w./-]*|{}", paths.join("|"))).unwrap();
    let respelled = |found: &regex::Captures| match found[0].strip_prefix('\0') {
        Some(rest) => format!("{url}{rest}"),
        None => {
            found[0].replace("/home/dev/shop", &root.replace('\\', "/")).replace('/', backslash)
        }
    };
    text = pattern.replace_all(&text, respelled).into_owned();
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}

#[test]
fn windows_paths_and_line_ends_change_nothing() {
    let mut different = Vec::new();
    for (path, output) in fixtures().iter().filter(|(path, _)| !is_of_terminal(path)) {
        for root in [r"C:\Users\dev\shop", r"d:\My Work\shop"] {
            let expected = render(&read(output));
            let found = render(&read(&on_windows(output, root)));
            let found = found.replace(&root.replace('\\', "/"), "/home/dev/shop");
            let found =
                found.replace(&root.replace('\\', "/").replace(' ', "%20"), "home/dev/shop");
            let lines = expected.lines().chain([""]).zip(found.lines().chain([""]));
            let first = lines.into_iter().find(|(expected, found)| expected != found);
            different.extend(first.map(|lines| format!("{path:?} {root}: {lines:?}")));
        }
    }
    assert!(different.is_empty(), "{}", different.join("\n"));
}

#[test]
fn a_windows_path_in_a_message_from_another_system_stays() {
    let output = "Traceback (most recent call last):\n  File \"/app/a.py\", line 1, in f\nKeyError: 'C:\\\\data\\\\a.txt'\n";
    assert_eq!(read(output).problems[0].message, r"KeyError: 'C:\\data\\a.txt'");
}

#[test]
fn positions_in_the_form_of_msvc_are_read() {
    let test = "[ RUN      ] Cart.Sum\nC:\\shop\\a.cpp(7): error: Expected equality\n[  FAILED  ] Cart.Sum (0 ms)";
    for (output, message) in [
        (
            r"C:\shop\a.cpp(7,3): error C2065: 'x': undeclared [C:\shop\a.vcxproj]",
            "C2065: 'x': undeclared",
        ),
        (r"C:\shop\a.cpp(7): fatal error C1083: Cannot open", "C1083: Cannot open"),
        (r"C:\shop\a.cpp(7,3): error: unknown type name 'x'", "unknown type name 'x'"),
        (test, "Expected equality"),
    ] {
        let problems = read(output).problems;
        let found = Vec::from_iter(problems.iter().map(|it| (&*it.message, &it.frames[..])));
        assert_eq!(found, [(message, &[Frame::new("C:/shop/a.cpp", 7)][..])]);
    }
}
