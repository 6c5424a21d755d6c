//! Carries bytes between a step and its interactor, and keeps a transcript. Nothing here blocks.
//!
//! Neither party holds a pipe of the other's. So neither gets SIGPIPE, and each reads the end of its input only when we
//! choose, whatever the other has closed.

use std::io::{self, PipeWriter};
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use super::streams::Capture;
use crate::util::blob::{Blob, CHUNK};

/// One direction of a conversation.
pub struct Relay {
    source: Capture,
    sink: Option<PipeWriter>,
    /// How many of the source's bytes have been passed on.
    sent: u64,
    /// Without this, bytes are dropped once they are passed on, and a writer waits for its reader.
    keeps_all: bool,
}

impl Relay {
    /// Also returns the writer's stdout and the reader's stdin.
    pub fn new(keeps_all: bool) -> io::Result<(Self, OwnedFd, OwnedFd)> {
        let ((source, stdout), (stdin, sink)) = (Capture::small()?, io::pipe()?);
        ioctl_fionbio(&sink, true)?;
        Ok((Self { source, sink: Some(sink), sent: 0, keeps_all }, stdout, stdin.into()))
    }

    /// Whether some bytes do not fit in the reader's pipe.
    pub fn is_backed_up(&self) -> bool {
        self.sent < self.source.bytes.size()
    }

    fn takes_more(&self) -> bool {
        self.keeps_all || !self.is_backed_up()
    }

    pub fn watched(&self) -> impl Iterator<Item = PollFd<'_>> {
        let sink = self.sink.as_ref().filter(|_| self.is_backed_up()).map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        self.source.watched().filter(|_| self.takes_more()).into_iter().chain(sink)
    }

    /// Reads once, shows `note` what came, and passes on what fits. Says whether anything came.
    pub fn pump(&mut self, note: impl FnOnce(&[u8])) -> io::Result<bool> {
        if !self.keeps_all && !self.is_backed_up() {
            (self.source.bytes, self.sent) = (Blob::default(), 0);
        }
        let before = self.source.bytes.size();
        if self.takes_more() {
            self.source.read_some()?;
        }
        let has_come = self.source.bytes.size() > before;
        if has_come {
            note(&self.source.bytes.read(before, CHUNK)?);
        }
        if let Some(sink) = self.sink.as_ref().filter(|_| self.is_backed_up()) {
            match rustix::io::write(sink, &self.source.bytes.read(self.sent, CHUNK)?) {
                Ok(written) => self.sent += written as u64,
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(Errno::PIPE) => self.close(),
                Err(error) => return Err(error.into()),
            }
        }
        if self.sink.is_none() {
            self.sent = self.source.bytes.size();
        }
        Ok(has_come)
    }

    /// Ends the reader's input. Whatever comes later is dropped.
    pub fn close(&mut self) {
        self.sink = None;
    }

    /// Whether all that was written has been passed on, and no more can come.
    pub fn is_spent(&self) -> bool {
        self.source.watched().is_none() && !self.is_backed_up()
    }

    /// Takes no more from the writer.
    pub fn cut(&mut self) {
        self.source.close();
    }

    /// How many bytes the reader has yet to read.
    pub fn unread(&self) -> u64 {
        let in_pipe = self.sink.as_ref().and_then(|pipe| ioctl_fionread(pipe).ok()).unwrap_or(0);
        self.source.bytes.size() - self.sent + in_pipe
    }

    /// The inode of the reader's pipe.
    pub fn pipe(&self) -> Option<u64> {
        Some(rustix::fs::fstat(self.sink.as_ref()?).ok()?.st_ino as _)
    }

    pub fn kept(&self) -> &Blob {
        &self.source.bytes
    }
}

/// The start and the end of a conversation. As in Kattis's samples, `>` marks the program's lines and `<` the others.
#[derive(Default)]
pub struct Transcript {
    bytes: Vec<u8>,
    /// Who wrote each byte. Lines are found only at the end, so that a flood costs little.
    marks: Vec<u8>,
    has_gap: bool,
}

impl Transcript {
    /// Of each end.
    const KEPT: usize = 2 << 10;

    pub fn add(&mut self, mark: u8, said: &[u8]) {
        self.bytes.extend_from_slice(said);
        self.marks.extend_from_slice(&[mark].repeat(said.len()));
        if self.bytes.len() > 2 * Self::KEPT {
            let middle = Self::KEPT..self.bytes.len() - Self::KEPT;
            self.bytes.drain(middle.clone());
            self.marks.drain(middle);
            self.has_gap = true;
        }
    }

    pub fn text(&self) -> Vec<u8> {
        let (mut text, mut open) = (Vec::new(), None);
        for (at, (&byte, &mark)) in self.bytes.iter().zip(&self.marks).enumerate() {
            if self.has_gap && at == Self::KEPT {
                text.extend(open.take().map(|_| b'\n'));
                text.extend("[…]\n".as_bytes());
            }
            if open != Some(mark) {
                text.extend(open.map(|_| b'\n'));
                text.extend([mark, b' ']);
            }
            text.push(byte);
            open = (byte != b'\n').then_some(mark);
        }
        text
    }
}
