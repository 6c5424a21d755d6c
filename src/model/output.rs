//! Bytes that programs read and write, in a form that survives JSON.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::util::blob::Blob;

/// Written as `{"text": ...}` when it is UTF-8, and as `{"base64": ...}` when not.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bytes(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoded<'a> {
    Text(Cow<'a, str>),
    Base64(String),
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match std::str::from_utf8(&self.0) {
            Ok(text) => Encoded::Text(text.into()),
            Err(_) => Encoded::Base64(BASE64_STANDARD.encode(&self.0)),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Encoded::deserialize(deserializer)? {
            Encoded::Text(text) => Ok(Self(text.into_owned().into_bytes())),
            Encoded::Base64(code) => BASE64_STANDARD.decode(code).map(Self).map_err(serde::de::Error::custom),
        }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

/// A test's input or expected output. A file is left on disk until a worker needs it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Payload {
    Inline(Bytes),
    File(PathBuf),
}

impl Payload {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl Default for Payload {
    fn default() -> Self {
        Self::Inline(Bytes::default())
    }
}

/// The part of an output that a result keeps: `content` starts `offset` bytes into `size`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub size: u64,
    pub offset: u64,
    #[serde(flatten)]
    pub content: Bytes,
}

impl Excerpt {
    /// The most that a result keeps of the expected output, and of the actual one.
    pub const OF_RESULT: usize = 64 << 10;
    /// The most that a result keeps of each stream of each step.
    pub const OF_STEP: usize = 16 << 10;
    /// The most that a failure keeps of its input.
    pub const OF_INPUT: usize = 4 << 10;
    /// As `OF_STEP`, for a posted test, whose author cannot run it again to see more.
    pub const OF_POSTED_STEP: usize = 256 << 10;

    /// The start of `bytes`.
    pub fn of(bytes: &[u8], most: usize) -> Self {
        Self { size: bytes.len() as u64, offset: 0, content: bytes[..bytes.len().min(most)].to_vec().into() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.content.0
    }

    pub fn reaches_end(&self) -> bool {
        self.offset.saturating_add(self.bytes().len() as u64) >= self.size
    }
}

impl Blob {
    pub fn of(payload: &Payload) -> io::Result<Self> {
        match payload {
            Payload::Inline(bytes) => Ok(Self::Held(bytes.0.clone())),
            Payload::File(path) => {
                Self::open(path).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
            }
        }
    }

    /// The end of what a `head` of this length leaves out, if anything.
    pub fn tail_after(&self, head: usize) -> io::Result<Option<Excerpt>> {
        let offset = self.size().saturating_sub(head as u64 / 4).max(head as u64);
        (offset < self.size()).then(|| self.excerpt(offset, head)).transpose()
    }

    pub fn head(&self, most: usize) -> io::Result<Excerpt> {
        self.excerpt(0, most)
    }

    pub fn excerpt(&self, offset: u64, most: usize) -> io::Result<Excerpt> {
        Ok(Excerpt { size: self.size(), offset, content: self.read(offset, most)?.into_owned().into() })
    }
}

/// Where two outputs first differ: a count of bytes from 0, and a line from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    pub line: u64,
}
