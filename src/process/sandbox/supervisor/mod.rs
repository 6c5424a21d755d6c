//! Answering the system calls that a filter cannot judge, because their meaning lies in memory or in other processes.
//!
//! A step can change its memory while we look. So a call is either carried out here, on our own copy of its arguments,
//! or let through to a kernel that would have been left to judge it anyway.

#![allow(non_upper_case_globals)]

mod files;
mod places;
mod sockets;

use std::cell::{Cell, RefCell};
use std::ffi::c_long;
use std::io;
use std::os::fd::{OwnedFd, RawFd};

use libc::*;
use rustix::io::Errno;

use super::rules::Rules;
use crate::model::Policy;
use crate::process::notify::{Call, Listener};
use crate::process::procfs;
use crate::process::scratch::Scratch;
use crate::process::seccomp::{NATIVE, Rule, Test::*};
use places::Places;
use sockets::Sockets;

/// Each takes a thread's id first.
const SCHEDULING: [c_long; 4] = [SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler];

enum Answer {
    /// The kernel decides.
    Allow,
    Return(i64),
    /// A new descriptor, and whether it closes on exec.
    File(OwnedFd, bool),
    /// The same, to take the place of the one with this number.
    Replace(RawFd, OwnedFd, bool),
    /// It would block.
    Later,
    NeedsOwnTmp,
}

pub struct Supervisor {
    places: Places,
    sockets: Sockets,
    hears_files: bool,
    postponed: RefCell<Vec<Call>>,
    needs_own_tmp: Cell<bool>,
}

/// What it must hear of. These rules go before the refusals that they make exceptions to.
pub fn rules(policy: &Policy) -> Vec<Rule> {
    let mut heard = vec![(SYS_connect, None)];
    if !policy.layers.namespaces {
        heard.extend([(SYS_bind, None), (SYS_setpriority, Some(IsNot(1, 0)))]);
        heard.extend(SCHEDULING.map(|call| (call, Some(IsNot(0, 0)))));
    }
    heard.extend(files::heard(policy));
    let heard = heard.into_iter().map(|(call, test)| (call, &[][..], test, SECCOMP_RET_USER_NOTIF));
    heard.chain(sockets::RULES).collect()
}

impl Supervisor {
    /// `ruleset` is the steps' own.
    pub fn new(policy: &Policy, rules: &Rules, scratch: &Scratch, ruleset: Option<&OwnedFd>) -> io::Result<Self> {
        Ok(Self {
            places: Places::new(policy, rules, scratch),
            sockets: Sockets::new(policy.layers, ruleset)?,
            hears_files: policy.layers.is_landlock_alone(),
            postponed: RefCell::default(),
            needs_own_tmp: Cell::new(false),
        })
    }

    /// Answers `call`, and those that had to wait. False if the step cannot go on without a `/tmp` of its own.
    pub fn attend(&self, listener: &Listener, call: Option<Call>) -> io::Result<bool> {
        for call in self.postponed.take().into_iter().chain(call) {
            let result = match self.judge(listener, &call) {
                Ok(Answer::Allow) => {
                    listener.allow(&call)?;
                    continue;
                }
                Ok(Answer::Later) => {
                    self.postponed.borrow_mut().push(call);
                    continue;
                }
                Ok(Answer::NeedsOwnTmp) => {
                    self.needs_own_tmp.set(true);
                    return Ok(false);
                }
                Ok(Answer::Return(value)) => Ok(value),
                Ok(Answer::File(file, closes)) => listener.give(&call, &file, None, closes),
                Ok(Answer::Replace(at, file, closes)) => listener.give(&call, &file, Some(at), closes).map(|_| 0),
                Err(error) => Err(error),
            };
            listener.answer(&call, result)?;
        }
        Ok(true)
    }

    /// Call once nothing is left of a step. Says whether it needed a `/tmp`, and whether a signal cut a call short.
    pub fn conclude(&self, listener: &Listener) -> io::Result<(bool, bool)> {
        self.postponed.take();
        Ok((self.needs_own_tmp.take(), self.hears_files && listener.was_interrupted()?))
    }

    fn judge(&self, listener: &Listener, call: &Call) -> io::Result<Answer> {
        let [first, second, ..] = call.data.args.map(|argument| argument as i32);
        let if_own = |thread| match procfs::descends_from(thread, std::process::id() as i32) {
            true => Ok(Answer::Allow),
            false => Err(Errno::PERM.into()),
        };
        match c_long::from(call.data.nr) {
            _ if Some(call.data.arch) != NATIVE => Err(Errno::NOSYS.into()),
            SYS_connect => self.sockets.connect(listener, call, &self.places),
            SYS_bind => self.sockets.bind(listener, call, &self.places),
            SYS_setpriority if first == 0 => if_own(second),
            SYS_setpriority => Err(Errno::PERM.into()),
            number if SCHEDULING.contains(&number) => if_own(first),
            _ => files::answer(listener, call, &self.places),
        }
    }
}
