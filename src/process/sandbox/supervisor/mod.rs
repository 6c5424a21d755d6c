//! Answers the system calls that a filter cannot judge, because they point to memory or to other processes.
//!
//! A step can change its memory after we have read it. So we either carry out a call here, on our own copy of its
//! arguments, or pass it to the kernel, whose own checks must then be enough.

#![allow(non_upper_case_globals)]

mod files;
mod paths;
mod sockets;

use std::ffi::c_long;
use std::io;
use std::os::fd::OwnedFd;
use std::rc::Rc;

use libc::*;
use rustix::io::Errno;

use super::rules::Rules;
use super::supervision::Supervision;
use crate::model::Profile;
use crate::process::procfs;
use crate::process::scratch::Scratch;
use crate::process::seccomp::{self, Call, Listener, NATIVE, Rule, Test::*, file_calls};
use paths::Paths;
use sockets::Sockets;

/// The first argument of each is a thread's id.
const SCHEDULING: [c_long; 4] = [SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler];

enum Answer {
    /// The kernel decides.
    Allow,
    Return(i64),
    /// The call would block, so it is tried again later.
    Later,
    /// Namespaces would allow the call, but we cannot make it for the step. The text says what the step tried to do.
    Unsupported(String),
}

pub struct Supervisor {
    pub listener: Rc<Listener>,
    rules: Vec<Rule>,
    paths: Paths,
    sockets: Sockets,
    redirects_tmp: bool,
    postponed: Vec<Call>,
    report: Supervision,
}

/// The calls to intercept. In a filter, these rules go before the refusals that they make exceptions to.
pub fn rules(profile: &Profile) -> Vec<Rule> {
    let (layers, mut calls) = (profile.layers, vec![(SYS_connect, None)]);
    if !layers.namespaces {
        calls.extend([(SYS_bind, None), (SYS_setpriority, Some(IsNot(1, 0)))]);
        calls.extend(SCHEDULING.map(|call| (call, Some(IsNot(0, 0)))));
    }
    if profile.redirects_tmp() {
        calls.extend(file_calls::supervised().map(file_calls::rule).map(|(call, _, test, _)| (call, test)));
    } else if layers.is_landlock_alone() && layers.landlock < 3 {
        calls.push((SYS_truncate, None));
    }
    calls.into_iter().map(|(call, test)| (call, &[][..], test, SECCOMP_RET_USER_NOTIF)).chain(sockets::RULES).collect()
}

impl Supervisor {
    /// The listener's filter must include `rules`. `ruleset` is the Landlock ruleset that confines the steps.
    pub fn new(
        listener: Listener,
        profile: &Profile,
        path_rules: &Rules,
        scratch: &Scratch,
        ruleset: Option<&OwnedFd>,
    ) -> io::Result<Self> {
        Ok(Self {
            listener: listener.into(),
            rules: rules(profile),
            paths: Paths::new(profile, path_rules, scratch),
            sockets: Sockets::new(profile.layers, ruleset)?,
            redirects_tmp: profile.redirects_tmp(),
            postponed: Vec::new(),
            report: Supervision::default(),
        })
    }

    /// Answers `call`, and tries the postponed calls again.
    pub fn handle(&mut self, call: Option<Call>) -> io::Result<()> {
        for call in std::mem::take(&mut self.postponed).into_iter().chain(call) {
            match self.judge(&call) {
                Ok(Answer::Allow) => self.listener.allow(&call)?,
                Ok(Answer::Return(value)) => self.listener.answer(&call, Ok(value))?,
                Ok(Answer::Later) => self.postponed.push(call),
                Ok(Answer::Unsupported(what)) => {
                    self.report.unmet.get_or_insert(what);
                    self.listener.answer(&call, Err(Errno::ACCESS.into()))?
                }
                Err(error) => self.listener.answer(&call, Err(error))?,
            }
        }
        Ok(())
    }

    /// Call once nothing is left of a step.
    pub fn finish(&mut self) -> io::Result<Supervision> {
        self.postponed.clear();
        self.report.was_interrupted = self.redirects_tmp && self.listener.was_interrupted()?;
        Ok(std::mem::take(&mut self.report))
    }

    fn judge(&mut self, call: &Call) -> io::Result<Answer> {
        let (number, [first, second, ..]) = (c_long::from(call.data.nr), call.data.args.map(|it| it as i32));
        let applies =
            |(call_number, _, test, _): &Rule| *call_number == number && test.is_none_or(|it| it.holds(&call.data));
        let if_own = |thread| match procfs::descends_from(thread, std::process::id() as i32) {
            true => Ok(Answer::Allow),
            false => Err(Errno::PERM.into()),
        };
        match number {
            _ if seccomp::is_foreign(&call.data) => Err(Errno::NOSYS.into()),
            // Only the tracer asked for this call. Its rules come last, so no refusal applies.
            _ if Some(call.data.arch) != NATIVE || !self.rules.iter().any(applies) => Ok(Answer::Allow),
            SYS_connect => self.sockets.connect(&self.listener, call, &self.paths),
            SYS_bind => self.sockets.bind(&self.listener, call, &self.paths),
            SYS_setpriority if first == 0 => if_own(second),
            SYS_setpriority => Err(Errno::PERM.into()),
            _ if SCHEDULING.contains(&number) => if_own(first),
            _ => {
                let answer = files::answer(&self.listener, call, &self.paths);
                self.report.has_helped |= !matches!(answer, Ok(Answer::Allow));
                self.report.calls = self.report.calls.saturating_add(1);
                answer
            }
        }
    }
}
