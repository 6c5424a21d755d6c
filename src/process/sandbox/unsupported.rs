//! Systems other than Linux have none of the sandbox's layers.

use std::io;
use std::path::Path;

use crate::model::Layers;
use crate::process::scratch::Scratch;

pub fn probe(_: &Scratch) -> (Layers, Option<String>) {
    (Layers::default(), Some("they need Linux".into()))
}

pub enum Tmpfs {}

impl Tmpfs {
    pub fn path(&self) -> &Path {
        match *self {}
    }

    pub fn set_limits(&self, _: Option<(u64, u64)>) -> io::Result<()> {
        match *self {}
    }

    pub fn clear(&self) -> io::Result<bool> {
        match *self {}
    }
}
