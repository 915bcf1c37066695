//! Reads and writes JSON-RPC messages with their `Content-Length` headers. A bad message is
//! answered with an error, and reading goes on after it.

use std::io;
use std::io::{BufRead, Read, Write};

use serde::Serialize;
use serde_json::Value;
use tower_lsp::jsonrpc;
use tower_lsp::jsonrpc::{ErrorCode, Id, Request, Response};

use super::convert;
use crate::base::{json, limits};

const LONGEST_HEADER: u64 = 8192;

/// What the server's loop receives.
pub enum Incoming {
    Request(Request),
    Response(Response),
    /// A message that was neither, with the error that answers it.
    Invalid(Response),
    /// The editor has gone.
    End,
}

/// Writes one message to standard output.
pub fn write(message: &impl Serialize) {
    let body = serde_json::to_string(message).unwrap_or_default();
    let mut out = io::stdout().lock();
    // If the editor has stopped listening, the end of its input follows.
    let _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

/// Reads until the input ends or `deliver` returns false.
pub fn read_all(input: &mut impl BufRead, mut deliver: impl FnMut(Incoming) -> bool) {
    while let Some(length) = next_length(input) {
        let mut frame = input.take(length);
        let mut body = Vec::new();
        let message = match limits::check("the message", length as usize, limits::MESSAGE) {
            Err(error) => invalid(Id::Null, ErrorCode::InvalidRequest, error.to_string()),
            Ok(()) if frame.read_to_end(&mut body).is_err() || frame.limit() > 0 => return,
            Ok(()) => decode(&body),
        };
        // A message over the limit is answered first, then skipped without being stored.
        if !deliver(message) || io::copy(&mut frame, &mut io::sink()).is_err() {
            return;
        }
    }
}

/// Reads up to the end of the next header that gives a length. The name is looked for anywhere in
/// a line, so that the next message is found after garbage.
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
    let mut message: Value = match json::parse(body) {
        Ok(message) => message,
        Err(cause) => {
            return invalid(
                Id::Null,
                ErrorCode::ParseError,
                format!("the message is not JSON: {cause}"),
            );
        }
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let decoded = match message["method"].as_str().map(str::to_owned) {
        // tower-lsp would take it for a notification, and leave the client waiting.
        Some(method) if method.starts_with("$/") && id != Id::Null => {
            return invalid(id, ErrorCode::MethodNotFound, format!("there is no request {method}"));
        }
        Some(method) => {
            normalise_parameters(&method, &mut message);
            serde_json::from_value(message).map(Incoming::Request)
        }
        None => serde_json::from_value(message).map(Incoming::Response),
    };
    decoded.unwrap_or_else(|cause| {
        invalid(id, ErrorCode::InvalidRequest, format!("the message is not JSON-RPC: {cause}"))
    })
}

/// Clients differ in how they write "no parameters", and tower-lsp accepts only one way. They also send
/// other servers' diagnostics with a code action, and a link in one of those may not parse.
fn normalise_parameters(method: &str, message: &mut Value) {
    let is_empty = convert::is_empty_parameters(&message["params"]);
    if method == "textDocument/codeAction" {
        let diagnostics =
            message.pointer_mut("/params/context/diagnostics").and_then(Value::as_array_mut);
        for fields in diagnostics.into_iter().flatten().filter_map(Value::as_object_mut) {
            fields.retain(|name, _| name != "codeDescription" && name != "relatedInformation");
        }
    } else if method == "shutdown" {
        if let Some(fields) = message.as_object_mut() {
            fields.remove("params");
        }
    } else if is_empty && (method.starts_with("aictx/") || method == "initialized") {
        message["params"] = json::value(json::Empty {});
    }
}

fn invalid(id: Id, code: ErrorCode, message: String) -> Incoming {
    Incoming::Invalid(Response::from_error(
        id,
        jsonrpc::Error { code, message: message.into(), data: None },
    ))
}
