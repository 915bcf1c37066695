//! Messages on the wire. A bad one is answered with an error, and reading goes on after it.

use std::io;
use std::io::{BufRead, Read, Write};

use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;
use tower_lsp::jsonrpc::{ErrorCode, Id, Request, Response};

use crate::base::limits;

const LONGEST_HEADER: u64 = 8192;

pub enum Incoming {
    Request(Request),
    Response(Response),
    /// Our answer to something that was neither.
    Refusal(Response),
    /// The editor has gone.
    End,
}

pub fn write(message: &impl Serialize) {
    let body = serde_json::to_string(message).unwrap_or_default();
    let mut out = io::stdout().lock();
    // If the editor has stopped listening, the end of its input follows.
    let _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

/// Reads until the input ends or `deliver` says no.
pub fn read_all(input: &mut impl BufRead, mut deliver: impl FnMut(Incoming) -> bool) {
    while let Some(length) = next_length(input) {
        let mut frame = input.take(length);
        let mut body = Vec::new();
        let message = match limits::check("the message", length as usize, limits::MESSAGE) {
            Err(error) => refusal(Id::Null, ErrorCode::InvalidRequest, error.to_string()),
            Ok(()) if frame.read_to_end(&mut body).is_err() || frame.limit() > 0 => return,
            Ok(()) => decode(&body),
        };
        // A message over the limit is refused first, then passed over without being kept.
        if !deliver(message) || io::copy(&mut frame, &mut io::sink()).is_err() {
            return;
        }
    }
}

/// Reads up to the end of the next header that gives a length. The name is looked for anywhere in
/// a line, which finds the way back in step after garbage.
fn next_length(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        input.take(LONGEST_HEADER).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty() && length.is_some() {
            return length;
        }
    }
}

fn decode(body: &[u8]) -> Incoming {
    // Dropping an edit over one bad character would leave the document wrong from then on.
    let mut message: Value = match crate::base::json::parse(body) {
        Ok(message) => message,
        Err(cause) => {
            return refusal(
                Id::Null,
                ErrorCode::ParseError,
                format!("the message is not JSON: {cause}"),
            );
        }
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let decoded = match message["method"].as_str().map(str::to_owned) {
        Some(method) => {
            mend_parameters(&method, &mut message);
            serde_json::from_value(message).map(Incoming::Request)
        }
        None => serde_json::from_value(message).map(Incoming::Response),
    };
    decoded.unwrap_or_else(|cause| {
        refusal(id, ErrorCode::InvalidRequest, format!("the message is not JSON-RPC: {cause}"))
    })
}

/// Clients differ in how they write "no parameters", and tower-lsp accepts only one way.
fn mend_parameters(method: &str, message: &mut Value) {
    let is_empty = message["params"].is_null() || message["params"] == json!([]);
    if method == "shutdown" {
        message.as_object_mut().map(|fields| fields.remove("params"));
    } else if is_empty && (method.starts_with("aictx/") || method == "initialized") {
        message["params"] = json!({});
    }
}

fn refusal(id: Id, code: ErrorCode, message: String) -> Incoming {
    Incoming::Refusal(Response::from_error(
        id,
        jsonrpc::Error { code, message: message.into(), data: None },
    ))
}
