//! Tests that parse whole files. The sample of each language is tested in `language/tests.rs`.

mod fingerprints;
mod outlines;
mod skim;
