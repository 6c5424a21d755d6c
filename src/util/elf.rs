//! Reads the name of an ELF program's loader and the names of its symbols.

use std::borrow::Cow;
use std::path::Path;

use crate::util::blob::Blob;

const PT_INTERP: u64 = 3;
pub const SHT_SYMTAB: u64 = 2;
pub const SHT_DYNSYM: u64 = 11;
const MOST_READ: u64 = 16 << 20;

/// Only this machine's byte order is read, since no other can run here.
pub struct Elf {
    file: Blob,
    /// The size of an address. The offsets of most fields depend on it.
    word: u64,
}

impl Elf {
    pub fn open(path: &Path) -> Option<Self> {
        let file = Blob::open(path).ok()?;
        let word = match &*file.read(0, 5).ok()? {
            b"\x7fELF\x01" => 4,
            b"\x7fELF\x02" => 8,
            _ => return None,
        };
        Some(Self { file, word })
    }

    fn bytes(&self, at: u64, length: u64) -> Option<Cow<'_, [u8]>> {
        let length = (length <= MOST_READ).then_some(length as usize)?;
        self.file.read(at, length).ok().filter(|bytes| bytes.len() == length)
    }

    fn number(&self, at: u64, length: u64) -> Option<u64> {
        let mut bytes = self.bytes(at, length)?.into_owned();
        if cfg!(target_endian = "little") {
            bytes.reverse();
        }
        Some(bytes.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    /// The offsets of the program headers if `table` is 0, or of the section headers if it is 1.
    fn headers(&self, table: u64) -> Option<Vec<u64>> {
        let start = self.number(24 + (1 + table) * self.word, self.word).filter(|start| *start < self.file.size())?;
        let sizes = 30 + 3 * self.word + 4 * table;
        let (size, count) = (self.number(sizes, 2)?, self.number(sizes + 2, 2)?);
        Some((0..count).map(|index| start + index * size).collect())
    }

    /// Reads an offset and a length from these two fields, and returns the bytes that they describe.
    fn part(&self, offset: u64, length: u64) -> Option<Cow<'_, [u8]>> {
        self.bytes(self.number(offset, self.word)?, self.number(length, self.word)?)
    }

    /// The path of its dynamic loader.
    pub fn loader(&self) -> Option<Cow<'_, [u8]>> {
        let header = self.headers(0)?.into_iter().find(|at| self.number(*at, 4) == Some(PT_INTERP))?;
        self.part(header + self.word, header + 4 * self.word)
    }

    /// The string table of its symbol table of this kind.
    pub fn names(&self, kind: u64) -> Option<Cow<'_, [u8]>> {
        let sections = self.headers(1)?;
        let symbols = sections.iter().find(|at| self.number(**at + 4, 4) == Some(kind))?;
        let strings = sections.get(self.number(symbols + 8 + 4 * self.word, 4)? as usize)?;
        self.part(strings + 8 + 2 * self.word, strings + 8 + 3 * self.word)
    }
}
