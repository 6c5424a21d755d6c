//! The `#!` line of a script.

use super::blob::Blob;

/// What follows `#!` on the file's first line, or None if it is not a script.
///
/// This reads the line as the kernel does: it stops after 256 bytes, and keeps the `\r` of a Windows line ending.
pub fn shebang(file: &Blob) -> Option<Vec<u8>> {
    let start = file.read(0, 256).ok()?;
    Some(start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?.to_vec())
}
