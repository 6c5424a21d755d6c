//! The lines of a cram transcript, and the script that runs its commands.

use super::Transcript;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Line<'a> {
    Prose,
    Command(&'a [u8]),
    Continuation(&'a [u8]),
    Output(&'a [u8]),
}

impl Transcript {
    /// The folder in the scratch folder that `$TMPDIR` names.
    pub const TEMPORARY: &str = "tmp";

    /// Each line without its end, and what it is.
    pub fn lines(&self) -> impl Iterator<Item = (&[u8], Line<'_>)> {
        self.text.0.split_inclusive(|byte| *byte == b'\n').map(|line| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let indented = line.split_at_checked(self.indent).filter(|(start, _)| start.iter().all(|it| *it == b' '));
            let kind = match indented {
                None => Line::Prose,
                Some((_, [b'$', b' ', rest @ ..])) => Line::Command(rest),
                Some((_, [b'>', b' ', rest @ ..])) => Line::Continuation(rest),
                Some((_, rest)) => Line::Output(rest),
            };
            (line, kind)
        })
    }

    pub fn commands(&self) -> impl Iterator<Item = &[u8]> {
        self.lines().filter_map(|(_, kind)| match kind {
            Line::Command(text) | Line::Continuation(text) => Some(text),
            _ => None,
        })
    }

    /// The word that parts one command's output from the next. As a hash of the commands, it is in none of them.
    pub fn separator(&self) -> String {
        let hash = blake3::hash(&self.commands().collect::<Vec<_>>().join(&b'\n'));
        format!("CRAM{}", &hash.to_hex()[..16])
    }

    /// Each command follows a line that prints the separator, a count, and the status of the command before it.
    /// `prelude` shares the first line, so that a shell's errors have the line numbers that they have under cram.
    pub fn script(&self, prelude: &str) -> Vec<u8> {
        let (mut script, separator, mut counts) = (prelude.as_bytes().to_vec(), self.separator(), 0..);
        let mut mark = || format!("echo {separator} {} $?\n", counts.next().unwrap_or_default()).into_bytes();
        for (_, kind) in self.lines() {
            match kind {
                Line::Command(text) => script.extend([&mark(), text, b"\n"].concat()),
                Line::Continuation(text) => script.extend([text, b"\n"].concat()),
                _ => {}
            }
        }
        script.extend(mark());
        script
    }
}
