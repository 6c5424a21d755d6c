//! Making a seccomp filter from a list of system calls.
//!
//! It is written out here because it must also cover 32-bit x86, which compiler courses target, and where every call
//! has another number.

use std::ffi::{c_long, c_ulong};
use std::io;
use std::mem::offset_of;

use libc::*;

use Test::*;

/// What must hold of the low 32 bits of the argument at this place.
#[derive(Clone, Copy)]
pub enum Test {
    Is(usize, u32),
    IsNot(usize, u32),
    HasAny(usize, u32),
    /// Its bits in the mask have the value that comes last.
    Masked(usize, u32, u32),
}

impl Test {
    /// As the filter would find.
    pub fn holds(self, call: &seccomp_data) -> bool {
        let argument = |place: usize| call.args[place] as u32;
        match self {
            Is(place, value) => argument(place) == value,
            IsNot(place, value) => argument(place) != value,
            HasAny(place, bits) => argument(place) & bits != 0,
            Masked(place, mask, value) => argument(place) & mask == value,
        }
    }
}

/// A call's number here, its numbers on 32-bit x86, when the rule holds, and the `SECCOMP_RET_` action. The first rule
/// that holds decides, and a call with none is allowed.
pub type Rule = (c_long, &'static [u32], Option<Test>, u32);

/// The `AUDIT_ARCH_` numbers of linux/audit.h.
pub const I386: u32 = 0x4000_0003;
pub const NATIVE: Option<u32> = match (cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64")) {
    (true, _) => Some(0xc000_003e),
    (_, true) => Some(0xc000_00b7),
    _ => None,
};
/// Calls of the x32 ABI pass for native ones, but have this bit in their numbers.
const X32: u32 = 0x4000_0000;

/// Whether it is of an ABI that no rule covers.
pub fn is_foreign(call: &seccomp_data) -> bool {
    if Some(call.arch) == NATIVE { call.nr as u32 >= X32 } else { call.arch != I386 }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

/// `then`, if the comparison of the value at `offset` with `k` comes out as `wanted`.
fn when(offset: usize, (comparison, k, wanted): (u32, u32, bool), then: Vec<sock_filter>) -> Vec<sock_filter> {
    let test = sock_filter { jt: wanted.into(), jf: (!wanted).into(), ..statement(BPF_JMP | comparison, k) };
    [vec![load(offset), test, statement(BPF_JMP | BPF_JA, then.len() as u32)], then].concat()
}

fn rule(number: u32, test: Option<Test>, action: u32) -> Vec<sock_filter> {
    let (argument, act) = (|place| offset_of!(seccomp_data, args) + 8 * place, vec![statement(BPF_RET, action)]);
    let then = match test {
        None => act,
        Some(Is(place, value)) => when(argument(place), (BPF_JEQ, value, true), act),
        Some(IsNot(place, value)) => when(argument(place), (BPF_JEQ, value, false), act),
        Some(HasAny(place, bits)) => when(argument(place), (BPF_JSET, bits, true), act),
        Some(Masked(place, mask, value)) => {
            let mut steps = when(argument(place), (BPF_JEQ, value, true), act);
            steps.insert(1, statement(BPF_ALU | BPF_AND | BPF_K, mask));
            steps
        }
    };
    when(offset_of!(seccomp_data, nr), (BPF_JEQ, number, true), then)
}

/// Filters the calling thread, which must have given up new privileges, and returns what seccomp(2) does. `foreign` is
/// the action for every call of an ABI that the rules do not cover.
pub fn install(rules: impl IntoIterator<Item = Rule>, foreign: u32, flags: c_ulong) -> io::Result<c_long> {
    let mut native = when(offset_of!(seccomp_data, nr), (BPF_JGE, X32, true), vec![statement(BPF_RET, foreign)]);
    let mut i386 = Vec::new();
    for (number, numbers_on_i386, test, action) in rules {
        native.extend(rule(number as u32, test, action));
        i386.extend(numbers_on_i386.iter().flat_map(|number| rule(*number, test, action)));
    }
    let mut program = Vec::new();
    for (architecture, mut part) in [(NATIVE.ok_or(io::ErrorKind::Unsupported)?, native), (I386, i386)] {
        part.push(statement(BPF_RET, SECCOMP_RET_ALLOW));
        program.extend(when(offset_of!(seccomp_data, arch), (BPF_JEQ, architecture, true), part));
    }
    program.push(statement(BPF_RET, foreign));
    let program = sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    // Without the flag, older kernels slow a filtered process down with mitigations.
    // SAFETY: the call only reads the program, which lives until it returns.
    match unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}
