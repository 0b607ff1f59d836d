//! Git's packet lines, and the bodies of requests that hold them.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use flate2::read::GzDecoder;
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::Incoming;
use hyper::header::CONTENT_ENCODING;
use reins_protocol::Problem;
use tokio::io::AsyncWriteExt;

use super::process::blocking;
use crate::files::Context;

pub(super) const FLUSH: &[u8] = b"0000";
pub(super) const DATA_BAND: u8 = 1;
pub(super) const MESSAGE_BAND: u8 = 2;

const LONGEST_PAYLOAD: usize = 65516;
const LARGEST_BODY: u64 = 4 << 30;
/// Of the lines before a pack, which are held in memory.
const LARGEST_SECTION: usize = 64 << 20;

pub(super) fn packet(payload: impl AsRef<[u8]>) -> Vec<u8> {
    let payload = payload.as_ref();
    let payload = &payload[..payload.len().min(LONGEST_PAYLOAD)];
    [format!("{:04x}", payload.len() + 4).as_bytes(), payload].concat()
}

pub(super) fn on_band(band: u8, bytes: &[u8]) -> Vec<u8> {
    let pieces = bytes.chunks(LONGEST_PAYLOAD - 1);
    pieces.flat_map(|piece| packet([&[band], piece].concat())).collect()
}

/// The lines up to the next flush. It reads no further, so a pack that follows is left in place.
pub(super) fn read_section(reader: &mut impl Read) -> Result<Vec<String>, Problem> {
    let (mut lines, mut total) = (Vec::new(), 0);
    while total <= LARGEST_SECTION {
        let mut header = [0; 4];
        reader.read_exact(&mut header).map_err(|_| malformed())?;
        let length = str::from_utf8(&header).ok().and_then(|it| usize::from_str_radix(it, 16).ok());
        match length.ok_or_else(malformed)? {
            0 => return Ok(lines),
            1..4 => {}
            length => {
                let mut line = vec![0; length - 4];
                reader.read_exact(&mut line).map_err(|_| malformed())?;
                line.pop_if(|last| *last == b'\n');
                lines.push(String::from_utf8(line).map_err(|_| malformed())?);
                total += length;
            }
        }
    }
    Err(Problem::new("The request names more than 64 MB of refs and objects."))
}

pub(super) fn malformed() -> Problem {
    Problem::new("The request is not in git's protocol, or names a ref that is not UTF-8.")
}

/// The body of a request, decompressed, as a nameless file in `folder`.
pub(super) async fn save_body(request: Request<Incoming>, folder: &Path) -> Result<File, Problem> {
    let is_compressed = request.headers().contains_key(CONTENT_ENCODING);
    let too_large =
        || Problem::new("The request is larger than 4 GB.").hint("Push fewer commits at a time.");
    let file = tempfile::tempfile_in(folder).context("write in", folder)?;
    let (mut file, mut body, mut size) = (tokio::fs::File::from_std(file), request.into_body(), 0);
    while let Some(frame) = body.frame().await {
        let Ok(bytes) = frame.map_err(|_| malformed())?.into_data() else { continue };
        size += bytes.len() as u64;
        if size > LARGEST_BODY {
            return Err(too_large());
        }
        file.write_all(&bytes).await.context("write in", folder)?;
    }
    file.flush().await.context("write in", folder)?;
    let (mut file, folder) = (file.into_std().await, folder.to_owned());
    file.rewind().context("read in", &folder)?;
    if !is_compressed {
        return Ok(file);
    }
    blocking(move || {
        let mut plain = tempfile::tempfile_in(&folder).context("write in", &folder)?;
        let size = io::copy(&mut GzDecoder::new(file).take(LARGEST_BODY + 1), &mut plain);
        if size.context("unpack the request in", &folder)? > LARGEST_BODY {
            return Err(too_large());
        }
        plain.rewind().context("read in", &folder)?;
        Ok(plain)
    })
    .await
}
