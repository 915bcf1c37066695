//! Where the JSON that the Python tool reads and writes differs from the standard.

/// The Python tool splits a log into lines at three characters that JSON allows inside strings, so
/// those are escaped.
pub fn escape_line_separators(json: &str) -> String {
    json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029").replace('\u{85}', "\\u0085")
}

/// Python writes numbers that JSON does not have. This replaces them with `null`.
pub fn null_for_nan_and_infinity(mut json: String) -> String {
    for number in ["NaN", "Infinity", "-Infinity"] {
        json = json
            .replace(&format!("\": {number}"), "\": null")
            .replace(&format!("\":{number}"), "\":null");
    }
    json
}
