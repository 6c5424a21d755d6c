//! Answering the system calls that a filter cannot judge, because their meaning lies in memory or in other processes.
//!
//! A step can change its memory while we look. So a call is either carried out here, on our own copy of its arguments,
//! or let through to a kernel that would have been left to judge it anyway.

#![allow(non_upper_case_globals)]

mod calls;
mod files;
mod places;
mod sockets;

use std::cell::RefCell;
use std::ffi::c_long;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::rc::Rc;

use libc::*;
use rustix::io::Errno;

use super::rules::Rules;
use super::supervision::Supervision;
use crate::model::Profile;
use crate::process::notify::{Call, Listener};
use crate::process::procfs;
use crate::process::scratch::Scratch;
use crate::process::seccomp::{self, NATIVE, Rule, Test::*};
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
    /// Namespaces would allow it, but we cannot do it in the step's place. With what it tried.
    Unmet(String),
}

pub struct Supervisor {
    listener: Rc<Listener>,
    rules: Vec<Rule>,
    places: Places,
    sockets: Sockets,
    hears_files: bool,
    postponed: RefCell<Vec<Call>>,
    report: RefCell<Supervision>,
}

/// What it must hear of. These rules go before the refusals that they make exceptions to.
pub fn rules(profile: &Profile) -> Vec<Rule> {
    let mut heard = vec![(SYS_connect, None)];
    if !profile.layers.namespaces {
        heard.extend([(SYS_bind, None), (SYS_setpriority, Some(IsNot(1, 0)))]);
        heard.extend(SCHEDULING.map(|call| (call, Some(IsNot(0, 0)))));
    }
    heard.extend(calls::heard(profile));
    let heard = heard.into_iter().map(|(call, test)| (call, &[][..], test, SECCOMP_RET_USER_NOTIF));
    heard.chain(sockets::RULES).collect()
}

impl Supervisor {
    /// The listener's filter must have our `rules`. `ruleset` is the steps' own.
    pub fn new(
        listener: Listener,
        profile: &Profile,
        paths: &Rules,
        scratch: &Scratch,
        ruleset: Option<&OwnedFd>,
    ) -> io::Result<Self> {
        Ok(Self {
            listener: listener.into(),
            rules: rules(profile),
            places: Places::new(profile, paths, scratch),
            sockets: Sockets::new(profile.layers, ruleset)?,
            hears_files: profile.has_stand_ins(),
            postponed: RefCell::default(),
            report: RefCell::default(),
        })
    }

    pub fn listener(&self) -> &Rc<Listener> {
        &self.listener
    }

    /// Answers `call`, and those that had to wait.
    pub fn attend(&self, call: Option<Call>) -> io::Result<()> {
        let listener = &self.listener;
        for call in self.postponed.take().into_iter().chain(call) {
            let result = match self.judge(&call) {
                Ok(Answer::Allow) => {
                    listener.allow(&call)?;
                    continue;
                }
                Ok(Answer::Later) => {
                    self.postponed.borrow_mut().push(call);
                    continue;
                }
                Ok(Answer::Unmet(what)) => {
                    self.report.borrow_mut().unmet.get_or_insert(what);
                    Err(Errno::ACCESS.into())
                }
                Ok(Answer::Return(value)) => Ok(value),
                Ok(Answer::File(file, closes)) => listener.give(&call, &file, None, closes),
                Ok(Answer::Replace(at, file, closes)) => listener.give(&call, &file, Some(at), closes).map(|_| 0),
                Err(error) => Err(error),
            };
            listener.answer(&call, result)?;
        }
        Ok(())
    }

    /// Call once nothing is left of a step.
    pub fn conclude(&self) -> io::Result<Supervision> {
        self.postponed.take();
        Ok(Supervision { was_interrupted: self.hears_files && self.listener.was_interrupted()?, ..self.report.take() })
    }

    fn judge(&self, call: &Call) -> io::Result<Answer> {
        let (number, [first, second, ..]) = (c_long::from(call.data.nr), call.data.args.map(|it| it as i32));
        let is_for_it = |(heard, _, test, _): &Rule| *heard == number && test.is_none_or(|it| it.holds(&call.data));
        let if_own = |thread| match procfs::descends_from(thread, std::process::id() as i32) {
            true => Ok(Answer::Allow),
            false => Err(Errno::PERM.into()),
        };
        match number {
            _ if seccomp::is_foreign(&call.data) => Err(Errno::NOSYS.into()),
            // Only a tracer asked for it, so the filter has no refusal for it.
            _ if Some(call.data.arch) != NATIVE || !self.rules.iter().any(is_for_it) => Ok(Answer::Allow),
            SYS_connect => self.sockets.connect(&self.listener, call, &self.places),
            SYS_bind => self.sockets.bind(&self.listener, call, &self.places),
            SYS_setpriority if first == 0 => if_own(second),
            SYS_setpriority => Err(Errno::PERM.into()),
            _ if SCHEDULING.contains(&number) => if_own(first),
            _ => {
                let answer = files::answer(&self.listener, call, &self.places);
                let mut report = self.report.borrow_mut();
                report.has_helped |= !matches!(answer, Ok(Answer::Allow));
                report.calls = report.calls.saturating_add(1);
                answer
            }
        }
    }
}
