//! The system calls that a step is refused, unless its supervisor allows them.

#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]

use std::ffi::c_long;
use std::io;

use libc::*;

use super::supervisor;
use crate::model::Profile;
use crate::process::seccomp::{self, Listener, Test, Test::*};
use crate::process::tracer;

/// A call's number, its numbers on 32-bit x86, when it is refused, and with which error.
type Refusal = (c_long, &'static [u32], Option<Test>, c_int);

/// On 32-bit x86, these two calls can do the work of all the socket calls and all the IPC calls.
const SOCKETCALL: u32 = 102;
const IPC: u32 = 117;
/// Calls from 424 on have one number everywhere, and libc does not name these two yet.
const SETXATTRAT: c_long = 463;
const FILE_SETATTR: c_long = 469;
#[cfg(target_arch = "x86_64")]
const OPEN: c_long = SYS_open;
/// Arm has no such call, and no call has this number.
#[cfg(not(target_arch = "x86_64"))]
const OPEN: c_long = -1;
/// The mode with both bits opens a file for neither reading nor writing.
const MODE: u32 = 3;
const TRUNCATES: u32 = O_TRUNC as u32;

/// Other processors lack some of these calls. `seccomp::install` fails on them, so they need no list.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ALWAYS: &[Refusal] = &[];
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const ALWAYS: &[Refusal] = &[
    // Sockets. A pair of streams reaches nothing, but a datagram, whose type has bit 1, can go to any address.
    (SYS_socket, &[359, SOCKETCALL], None, EACCES),
    (SYS_bind, &[361], None, EACCES),
    (SYS_connect, &[362], None, EACCES),
    (SYS_socketpair, &[360], Some(HasAny(1, SOCK_DGRAM as u32)), EACCES),
    (SYS_io_uring_setup, &[425], None, ENOSYS),
    // These make objects that outlast the job, or that hold memory which counts against no process.
    (SYS_shmget, &[395, IPC], None, ENOSYS),
    (SYS_shmat, &[397], None, ENOSYS),
    (SYS_shmctl, &[396], None, ENOSYS),
    (SYS_msgget, &[399], None, ENOSYS),
    (SYS_msgsnd, &[400], None, ENOSYS),
    (SYS_msgrcv, &[401], None, ENOSYS),
    (SYS_msgctl, &[402], None, ENOSYS),
    (SYS_semget, &[393], None, ENOSYS),
    (SYS_semop, &[], None, ENOSYS),
    (SYS_semtimedop, &[420], None, ENOSYS),
    (SYS_semctl, &[394], None, ENOSYS),
    (SYS_mq_open, &[277], None, ENOSYS),
    (SYS_mq_unlink, &[278], None, ENOSYS),
    (SYS_add_key, &[286], None, ENOSYS),
    (SYS_request_key, &[287], None, ENOSYS),
    (SYS_keyctl, &[288], None, ENOSYS),
    (SYS_memfd_create, &[356], None, ENOSYS),
    (SYS_memfd_secret, &[447], None, ENOSYS),
    // Attributes of a folder, such as a default ACL, would survive its emptying.
    (SYS_setxattr, &[226], None, EOPNOTSUPP),
    (SYS_lsetxattr, &[227], None, EOPNOTSUPP),
    (SYS_fsetxattr, &[228], None, EOPNOTSUPP),
    (SETXATTRAT, &[463], None, EOPNOTSUPP),
    (FILE_SETATTR, &[469], None, EOPNOTSUPP),
    (SYS_ioctl, &[54], Some(Is(1, FS_IOC_SETFLAGS as u32)), EOPNOTSUPP),
    (SYS_ioctl, &[54], Some(Is(1, FS_IOC32_SETFLAGS as u32)), EOPNOTSUPP),
    (SYS_ioctl, &[54], Some(Is(1, rustix::ioctl::opcode::write::<[u32; 7]>(b'X', 32) as u32)), EOPNOTSUPP),
    // A lease stalls whoever else opens the file, and any process may lower the limits of another of its user's.
    (SYS_fcntl, &[55, 221], Some(Is(1, F_SETLEASE as u32)), EACCES),
    (SYS_prlimit64, &[340], Some(IsNot(0, 0)), EPERM),
    // This takes disk faster than it can be measured. The C library writes zeroes instead.
    (SYS_fallocate, &[324], None, EOPNOTSUPP),
    // A user namespace would give privileges back. A filter cannot see the flags of `clone3`, and libc falls back to
    // `clone`.
    (SYS_unshare, &[310], Some(HasAny(0, CLONE_NEWUSER as u32)), EPERM),
    (SYS_clone, &[120], Some(HasAny(0, CLONE_NEWUSER as u32)), EPERM),
    (SYS_clone3, &[435], None, ENOSYS),
    // With a listener of its own, a step could answer its own calls once the supervisor had died.
    (SYS_seccomp, &[354], Some(HasAny(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as u32)), EBUSY),
    // Ways into the kernel that no test needs.
    (SYS_bpf, &[357], None, EPERM),
    (SYS_perf_event_open, &[336], None, EPERM),
    (SYS_syslog, &[103], None, EPERM),
    (SYS_userfaultfd, &[374], None, EPERM),
];

/// Ways to slow or end the user's other processes, which a PID namespace puts out of reach.
const WITHOUT_NAMESPACES: &[Refusal] = &[
    (SYS_kill, &[37], Some(Is(0, u32::MAX)), EPERM),
    (SYS_setpriority, &[97], Some(IsNot(0, 0)), EPERM),
    (SYS_setpriority, &[97], Some(IsNot(1, 0)), EPERM),
    (SYS_ioprio_set, &[289], None, EPERM),
    (SYS_sched_setaffinity, &[241], Some(IsNot(0, 0)), EPERM),
    (SYS_sched_setattr, &[351], Some(IsNot(0, 0)), EPERM),
    (SYS_sched_setparam, &[154], Some(IsNot(0, 0)), EPERM),
    (SYS_sched_setscheduler, &[156], Some(IsNot(0, 0)), EPERM),
];

/// Before its third version, Landlock lets a file be emptied by a call that does not open it for writing.
const TRUNCATING_OPENS: &[Refusal] = &[
    (SYS_openat, &[295], Some(Masked(2, TRUNCATES | MODE, TRUNCATES)), EACCES),
    (SYS_openat, &[295], Some(Masked(2, TRUNCATES | MODE, TRUNCATES | MODE)), EACCES),
    (OPEN, &[5], Some(Masked(1, TRUNCATES | MODE, TRUNCATES)), EACCES),
    (OPEN, &[5], Some(Masked(1, TRUNCATES | MODE, TRUNCATES | MODE)), EACCES),
    // A filter cannot see its flags.
    (SYS_openat2, &[437], None, ENOSYS),
];
const TRUNCATE: Refusal = (SYS_truncate, &[92, 193], None, EACCES);

/// Filters the steps that the caller starts. The caller must have given up new privileges.
///
/// A process can have only one listener, so the tracer's rules go in the same filter, after every refusal. If we cannot
/// have a listener, the calls that the supervisor would judge are refused.
pub fn install(profile: &Profile, traces: bool) -> io::Result<Option<Listener>> {
    let (layers, refuse) = (profile.layers, |error: c_int| SECCOMP_RET_ERRNO | error as u32);
    let rule = |&(number, on_i386, test, error): &Refusal| (number, on_i386, test, refuse(error));
    let truncates = layers.is_landlock_alone() && layers.landlock < 3;
    let first = TRUNCATING_OPENS.iter().filter(|_| truncates).map(rule);
    let last = ALWAYS.iter().chain(if layers.namespaces { &[] } else { WITHOUT_NAMESPACES });
    let last = last.chain(truncates.then_some(&TRUNCATE)).map(rule);
    let of_tracer = tracer::rules().filter(|_| traces);
    match Listener::new(first.clone().chain(supervisor::rules(profile)).chain(last.clone()).chain(of_tracer)) {
        Ok(listener) => Ok(Some(listener)),
        Err(_) => seccomp::install(first.chain(last), refuse(ENOSYS), 0).map(|_| None),
    }
}
