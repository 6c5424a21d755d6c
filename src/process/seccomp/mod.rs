//! Builds a seccomp filter from a list of rules.
//!
//! No library does this for us, because the filter must also cover 32-bit x86. Compiler courses target it, and every
//! call has another number there.

pub mod file_calls;
mod listener;

use std::ffi::{c_long, c_ulong};
use std::io;
use std::mem::offset_of;

use libc::*;

use super::checked;
use Test::*;
pub use listener::{Call, Listener, SPAWN_MARKER};

/// A condition on the low 32 bits of the argument with this index.
#[derive(Clone, Copy)]
pub enum Test {
    Is(usize, u32),
    IsNot(usize, u32),
    HasAny(usize, u32),
    /// The argument, masked by the first number, equals the second.
    Masked(usize, u32, u32),
}

impl Test {
    /// Evaluates the condition as the filter does.
    pub fn holds(self, call: &seccomp_data) -> bool {
        let argument = |index: usize| call.args[index] as u32;
        match self {
            Is(index, value) => argument(index) == value,
            IsNot(index, value) => argument(index) != value,
            HasAny(index, bits) => argument(index) & bits != 0,
            Masked(index, mask, value) => argument(index) & mask == value,
        }
    }
}

/// A call's number, its numbers on 32-bit x86, a condition, and the `SECCOMP_RET_` action. The first rule that matches
/// decides, and a call that matches none is allowed.
pub type Rule = (c_long, &'static [u32], Option<Test>, u32);

/// The `AUDIT_ARCH_` numbers of linux/audit.h. Other processors have no `NATIVE`, and so get no filter.
const I386: u32 = 0x4000_0003;
pub const NATIVE: Option<u32> = match () {
    _ if cfg!(all(target_arch = "x86_64", target_pointer_width = "64")) => Some(0xc000_003e),
    _ if cfg!(all(target_arch = "aarch64", target_pointer_width = "64")) => Some(0xc000_00b7),
    _ => None,
};
/// Calls of the x32 ABI report the native architecture, but have this bit in their numbers.
const X32: u32 = 0x4000_0000;

/// Whether the call uses an ABI that no rule covers.
pub fn is_foreign(call: &seccomp_data) -> bool {
    if Some(call.arch) == NATIVE { call.nr as u32 >= X32 } else { call.arch != I386 }
}

pub fn is_call(call: &seccomp_data, number: c_long, on_i386: &[u32]) -> bool {
    match call.arch {
        I386 => on_i386.contains(&(call.nr as u32)),
        arch => Some(arch) == NATIVE && number == c_long::from(call.nr),
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Code that runs `then` if comparing the value at `offset` with `k` gives `wanted`.
fn when(offset: usize, (comparison, k, wanted): (u32, u32, bool), then: Vec<sock_filter>) -> Vec<sock_filter> {
    let test = sock_filter { jt: wanted.into(), jf: (!wanted).into(), ..statement(BPF_JMP | comparison, k) };
    let load = statement(BPF_LD | BPF_W | BPF_ABS, offset as u32);
    [vec![load, test, statement(BPF_JMP | BPF_JA, then.len() as u32)], then].concat()
}

fn rule(number: u32, test: Option<Test>, action: u32) -> Vec<sock_filter> {
    let (argument, act) = (|index| offset_of!(seccomp_data, args) + 8 * index, vec![statement(BPF_RET, action)]);
    let then = match test {
        None => act,
        Some(Is(index, value)) => when(argument(index), (BPF_JEQ, value, true), act),
        Some(IsNot(index, value)) => when(argument(index), (BPF_JEQ, value, false), act),
        Some(HasAny(index, bits)) => when(argument(index), (BPF_JSET, bits, true), act),
        Some(Masked(index, mask, value)) => {
            let mut steps = when(argument(index), (BPF_JEQ, value, true), act);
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
    // Without `SPEC_ALLOW`, older kernels slow a filtered process down with Spectre mitigations.
    // SAFETY: the call only reads the program, which lives until it returns.
    checked(unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program) })
}
