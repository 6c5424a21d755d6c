//! Whether a program is linked in a way that hides its heap from valgrind, which then reports no leak at all.

use std::borrow::Cow;
use std::path::Path;

use memchr::memmem;

use crate::blob::Blob;

const PT_INTERP: u64 = 3;
const SHT_SYMTAB: u64 = 2;
const SHT_DYNSYM: u64 = 11;
const MOST_READ: u64 = 16 << 20;
/// A symbol of each sanitizer that has an allocator of its own.
const SANITIZERS: [&str; 4] = ["__asan_init", "__lsan_init", "__msan_init", "__tsan_init"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hidden {
    Static,
    /// Except on Alpine, musl's library has no name for valgrind to know it by.
    Musl,
    Sanitizer,
    /// Its file is gone, and nothing else shows that its heap was watched.
    Perhaps,
}

/// None also for what is no ELF file, such as a script.
pub fn hidden_heap(program: &Path) -> Option<Hidden> {
    let elf = Elf::open(program)?;
    let holds = |text: &[u8], word: &str| memmem::find(text, word.as_bytes()).is_some();
    let Some(loader) = elf.loader() else {
        // One that is known to have no allocator, as in plain assembly, has no heap to hide.
        let has_none = elf.names(SHT_SYMTAB).is_some_and(|names| !holds(&names.to_ascii_lowercase(), "alloc"));
        return (!has_none).then_some(Hidden::Static);
    };
    let names = [SHT_DYNSYM, SHT_SYMTAB].map(|kind| elf.names(kind).unwrap_or_default()).concat();
    if SANITIZERS.iter().any(|name| holds(&names, &format!("{name}\0"))) {
        return Some(Hidden::Sanitizer);
    }
    (holds(&loader, "ld-musl") && !holds(&names, "libc.musl")).then_some(Hidden::Musl)
}

/// Only this machine's byte order can run under valgrind.
struct Elf {
    file: Blob,
    /// The size of an address, on which the places of most fields depend.
    word: u64,
}

impl Elf {
    fn open(path: &Path) -> Option<Self> {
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

    /// Where each segment's header is, for table 0, or each section's, for table 1.
    fn headers(&self, table: u64) -> Option<Vec<u64>> {
        let start = self.number(24 + (1 + table) * self.word, self.word).filter(|start| *start < self.file.size())?;
        let sizes = 30 + 3 * self.word + 4 * table;
        let (size, count) = (self.number(sizes, 2)?, self.number(sizes + 2, 2)?);
        Some((0..count).map(|index| start + index * size).collect())
    }

    /// The bytes whose offset and length stand at these two places.
    fn part(&self, offset: u64, length: u64) -> Option<Cow<'_, [u8]>> {
        self.bytes(self.number(offset, self.word)?, self.number(length, self.word)?)
    }

    /// The path of its dynamic loader.
    fn loader(&self) -> Option<Cow<'_, [u8]>> {
        let header = self.headers(0)?.into_iter().find(|at| self.number(*at, 4) == Some(PT_INTERP))?;
        self.part(header + self.word, header + 4 * self.word)
    }

    /// The names in its symbol table of this kind.
    fn names(&self, kind: u64) -> Option<Cow<'_, [u8]>> {
        let sections = self.headers(1)?;
        let symbols = sections.iter().find(|at| self.number(**at + 4, 4) == Some(kind))?;
        let strings = sections.get(self.number(symbols + 8 + 4 * self.word, 4)? as usize)?;
        self.part(strings + 8 + 2 * self.word, strings + 8 + 3 * self.word)
    }
}
