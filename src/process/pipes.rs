//! A step's three streams. Nothing here blocks.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio};

use crate::blob::{Blob, CHUNK};

/// Writes a step's input as fast as the step reads it.
pub struct Feed<'a> {
    pipe: Option<PipeWriter>,
    input: &'a Blob,
    sent: u64,
}

impl<'a> Feed<'a> {
    pub fn new(input: &'a Blob) -> io::Result<(Self, OwnedFd)> {
        let (theirs, ours) = io::pipe()?;
        let pipe = (input.size() > 0).then_some(ours);
        if let Some(pipe) = &pipe {
            ioctl_fionbio(pipe, true)?;
        }
        Ok((Self { pipe, input, sent: 0 }, theirs.into()))
    }

    pub fn watched(&self) -> Option<PollFd<'_>> {
        self.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT))
    }

    pub fn advance(&mut self) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        match pipe.write(&self.input.read(self.sent, CHUNK)?) {
            Ok(count) => self.sent += count as u64,
            // A program need not read its input.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.sent = self.input.size(),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
        if self.sent == self.input.size() {
            self.pipe = None;
        }
        Ok(())
    }
}

/// Collects one output stream.
pub struct Capture {
    pipe: Option<PipeReader>,
    pub bytes: Blob,
}

impl Capture {
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = io::pipe()?;
        ioctl_fionbio(&ours, true)?;
        Ok((Self { pipe: Some(ours), bytes: Blob::default() }, theirs.into()))
    }

    pub fn watched(&self) -> Option<PollFd<'_>> {
        self.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN))
    }

    /// Reads once, and says whether there may be more to read now.
    pub fn advance(&mut self, buffer: &mut [MaybeUninit<u8>]) -> io::Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        match rustix::io::read(pipe, buffer) {
            Ok(([], _)) => self.pipe = None,
            Ok((bytes, _)) => self.bytes.append(bytes)?,
            Err(Errno::AGAIN) => return Ok(false),
            Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(self.pipe.is_some())
    }
}
