//! Whether a program is linked in a way that hides its heap from valgrind, which then reports no leak at all.

use std::path::Path;

use memchr::memmem;

use crate::util::elf::{Elf, SHT_DYNSYM, SHT_SYMTAB};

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
