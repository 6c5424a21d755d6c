//! Replacing what varies from run to run, before outputs are compared.

use std::io;

use regex::bytes::NoExpand;

use crate::blob::Blob;
use crate::model::Redaction;

pub fn redacted(output: &Blob, redactions: &[Redaction]) -> io::Result<Blob> {
    let replace = |bytes: Vec<u8>, Redaction { pattern, with }: &Redaction| {
        pattern.replace_all(&bytes, NoExpand(with.as_bytes())).into_owned()
    };
    Ok(Blob::Held(redactions.iter().fold(output.read_all()?.into_owned(), replace)))
}
