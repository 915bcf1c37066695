//! Passwords after the short flags of well-known programs, such as `mysql -p…`.

use std::ops::Range;

use super::value::{Value, is_placeholder};

/// Where the password stands, for one flag.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Joined to the flag. Alone, the flag asks for the password.
    Joined,
    /// Joined to the flag, or in the next word.
    Value,
    /// In the flag's value, after a user's name and this character.
    AfterUser(char),
}

/// The names of some programs, their flags, and where the password stands.
const PROGRAMS: &[(&[&str], &[&str], Place)] = &[
    (
        &["curl"],
        &["--user", "--proxy-user", "-u", "-U", "-su", "-sSu", "-fsSu"],
        Place::AfterUser(':'),
    ),
    (&["http", "https", "xh"], &["--auth", "-a"], Place::AfterUser(':')),
    (&["smbclient"], &["--user", "-U"], Place::AfterUser('%')),
    (&["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlsh"], &["-p"], Place::Joined),
    (&["mariadb", "mariadb-dump", "mariadb-admin", "7z", "7za", "unrar"], &["-p"], Place::Joined),
    // `login` is that of docker, podman, helm, az and oc.
    (&["sshpass", "login", "twine", "cqlsh"], &["-p"], Place::Value),
    (&["mongo", "mongosh", "mongodump", "mongorestore"], &["-p"], Place::Value),
    (&["redis-cli", "valkey-cli"], &["-a"], Place::Value),
    (&["sqlcmd", "zip", "unzip", "mosquitto_pub", "mosquitto_sub"], &["-P"], Place::Value),
    (&["ldapsearch", "ldapmodify", "ldapadd", "ldapwhoami"], &["-w"], Place::Value),
    (&["ssh-keygen"], &["-N", "-P"], Place::Value),
    (&["nuget"], &["-k"], Place::Value),
    (&["openssl"], &["pass:"], Place::Joined),
];

/// A text with such a program has one of these in it, in either case.
pub const CLUES: &[&str] = &[
    "curl",
    "http ",
    "https ",
    "xh ",
    "smbclient",
    "mysql",
    "mariadb",
    "7z",
    "unrar",
    "sshpass",
    "login",
    "twine",
    "cqlsh",
    "mongo",
    "-cli",
    "sqlcmd",
    "zip",
    "mosquitto",
    "ldap",
    "ssh-keygen",
    "nuget",
    "openssl",
];

/// The places of the passwords, in order. Quotes and commas count as spaces, so that the list of
/// arguments in an error message is read too.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_gap = |byte: &u8| b" \t\r\n\"'`,[](|;".contains(byte);
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut program = None;
    let (mut at, mut previous, mut is_in_string) = (0, "", false);
    while let Some(skipped) = bytes[at..].iter().position(|byte| !is_gap(byte)) {
        let start = at + skipped;
        let is_continued = text[..at].ends_with('\\');
        let gap = &text[at..start];
        let mut ends_command = false;
        at = start + bytes[start..].iter().take_while(|byte| !is_gap(byte)).count();
        let word = &text[start..at];
        // In `mysql -e "select 1;" -p…` and `curl -H "a; b" -u…` the `;` is in a string.
        for piece in gap.split_inclusive(['"', '\'', '\n']) {
            ends_command |= !is_in_string && piece.contains(['|', ';']);
            is_in_string = program.is_some()
                && !piece.ends_with('\n')
                && (is_in_string != piece.ends_with(['"', '\'']));
        }
        if word == "&&" || ends_command || (gap.contains('\n') && !is_continued) {
            program = None;
        }
        let secret = program.and_then(|(flags, place)| password(text, start..at, flags, place));
        if let Some(secret) = secret {
            at = secret.end;
            // The later flags of `sshpass -p … ssh -p 22` are those of another program.
            program = program.filter(|(_, place)| matches!(place, Place::AfterUser(_)));
            found.extend((!is_placeholder(&text[secret.clone()])).then_some(secret));
        } else {
            program = program_named(previous, word).or(program);
        }
        previous = word;
    }
    found
}

/// A package or a test may have a program's name, as in `go test ./mysql` or `pytest -k login`.
fn program_named(previous: &str, word: &str) -> Option<(&'static [&'static str], Place)> {
    // A backslash before a name gets past a shell's alias, and starts a command in a chat.
    let path = word.rsplit('=').next()?.trim_start_matches('\\');
    let (folder, name) = path.rsplit_once('/').unwrap_or(("bin", path));
    let (_, flags, place) = PROGRAMS.iter().find(|(names, ..)| names.contains(&name))?;
    let is_program = match name {
        "login" => {
            ["docker", "podman", "registry", "az", "oc"].iter().any(|it| previous.ends_with(it))
        }
        _ => {
            folder.ends_with("bin")
                && !["-p", "-k", "-u", "-f", "-name", "--name", "--package"].contains(&previous)
        }
    };
    is_program.then_some((flags, *place))
}

fn password(text: &str, word: Range<usize>, flags: &[&str], place: Place) -> Option<Range<usize>> {
    let flag = flags.iter().find(|flag| text[word.clone()].starts_with(*flag))?;
    let rest = &text[word.start + flag.len()..];
    if flag.starts_with("--") && !rest.starts_with([' ', '=', '"', '\'']) {
        return None;
    }
    let next_item = ["', ", "\", ", "\",", "',"].iter().find_map(|gap| rest.strip_prefix(gap));
    let value = match place {
        Place::Joined if next_item.is_some() => return None,
        Place::Joined => rest,
        _ => next_item.unwrap_or(rest.strip_prefix('=').unwrap_or(rest).trim_start_matches(' ')),
    };
    let value = Value::at(text, text.len() - value.len())?;
    let head = value.head();
    // `docker run --name mongo -p 27017:27017` publishes a port.
    let is_port =
        head.contains(':') && head.bytes().all(|b| b.is_ascii_digit() || b":.".contains(&b));
    let skipped = match place {
        _ if is_port || head.starts_with('-') => return None,
        Place::AfterUser(separator) => head.find(separator)? + 1,
        _ => 0,
    };
    let range = value.range();
    Some(range.start + skipped..range.end).filter(|range| !range.is_empty())
}
