//! The standard input, with each line mended. A model's text may end in half an emoji, and a request
//! that does not parse would get no reply.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

use crate::base::text;

const BUFFER_BYTES: usize = 64 << 10;

/// It must be called inside the runtime.
pub fn mended() -> impl AsyncRead + Send + Unpin + 'static {
    let (reader, mut writer) = tokio::io::duplex(BUFFER_BYTES);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let line = String::from_utf8_lossy(&line);
            let is_valid = serde_json::from_str::<serde_json::Value>(&line).is_ok();
            let line = if is_valid { line.into_owned() } else { text::mend_json_escapes(&line) };
            if writer.write_all((line + "\n").as_bytes()).await.is_err() {
                break;
            }
        }
    });
    reader
}
