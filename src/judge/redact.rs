//! Replacing what varies from run to run, before outputs are compared.

use std::io;

use regex::bytes::NoExpand;

use crate::model::Redaction;
use crate::util::blob::Blob;

pub fn redacted(output: &Blob, redactions: &[Redaction]) -> io::Result<Blob> {
    Ok(Blob::Held(apply(&output.read_all()?, redactions)))
}

pub fn apply(output: &[u8], redactions: &[Redaction]) -> Vec<u8> {
    let replace = |bytes: Vec<u8>, Redaction { pattern, with }: &Redaction| {
        pattern.replace_all(&bytes, NoExpand(with.as_bytes())).into_owned()
    };
    redactions.iter().fold(output.into(), replace)
}
