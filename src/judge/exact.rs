//! Byte-for-byte comparison, in bounded memory.

use std::io;

use crate::model::{Excerpt, Position};
use crate::util::blob::{Blob, CHUNK};

pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

pub fn count_newlines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

pub fn first_difference(expected: &Blob, actual: &Blob) -> io::Result<Option<Position>> {
    let mut at = Position { offset: 0, line: 1 };
    loop {
        let (wanted, got) = (expected.read(at.offset, CHUNK)?, actual.read(at.offset, CHUNK)?);
        let equal = wanted == got;
        let shared = if equal { wanted.len() } else { common_prefix(&wanted, &got) };
        at = Position { offset: at.offset + shared as u64, line: at.line + count_newlines(&wanted[..shared]) };
        if !equal {
            return Ok(Some(at));
        }
        if shared < CHUNK {
            return Ok(None);
        }
    }
}

/// The parts of two outputs worth keeping: from their start if that shows the difference, or else from just before it.
pub fn excerpts(expected: &Blob, actual: &Blob, difference: Option<Position>) -> io::Result<(Excerpt, Excerpt)> {
    const LEAD: usize = 4 << 10;
    let too_long = expected.size().max(actual.size()) > Excerpt::OF_RESULT as u64;
    let mut offset = 0;
    if let Some(at) = difference.filter(|at| too_long && at.offset > Excerpt::OF_RESULT as u64 / 2) {
        offset = at.offset - LEAD as u64;
        offset += memchr::memchr(b'\n', &expected.read(offset, LEAD)?).map_or(0, |newline| newline as u64 + 1);
    }
    Ok((expected.excerpt(offset, Excerpt::OF_RESULT)?, actual.excerpt(offset, Excerpt::OF_RESULT)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blob(bytes: &[u8]) -> Blob {
        let mut blob = Blob::default();
        bytes.chunks(100_000).for_each(|chunk| blob.append(chunk).unwrap());
        blob
    }

    #[test]
    fn a_difference_is_found_on_either_side_of_every_boundary() {
        let expected: Vec<u8> = b"123456\n".iter().copied().cycle().take((1 << 20) + CHUNK).collect();
        let stored = blob(&expected);
        assert_eq!(first_difference(&stored, &blob(&expected)).unwrap(), None);
        for offset in [0, CHUNK - 1, CHUNK, CHUNK + 1, 1 << 20, expected.len() - 1] {
            let mut changed = expected.clone();
            changed[offset] = b'x';
            for actual in [blob(&changed), blob(&expected[..offset])] {
                let found = first_difference(&stored, &actual).unwrap();
                assert_eq!(found, Some(Position { offset: offset as u64, line: offset as u64 / 7 + 1 }));
                let (kept, other) = excerpts(&stored, &actual, found).unwrap();
                assert_eq!(kept.offset as usize + common_prefix(kept.bytes(), other.bytes()), offset);
            }
        }
    }
}
