//! The main loop of the init process.

use std::io::{self, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use serde::Serialize;

use super::{Exit, Guards, Init, Request, monitor};
use crate::model::{Breach, Limits};
use crate::process::descendants::{self, Usage};
use crate::process::spawn::{Spawned, spawn};
use crate::process::tracer::{self, Tracer};
use crate::process::{checked, procfs};

/// The least and the most time between two counts of a sandboxed step.
const MONITOR_INTERVAL: [Duration; 2] = [Duration::from_millis(10), Duration::from_millis(100)];

impl Init {
    /// `prepare` runs in the new process, which has these new namespaces. The caller must have a single thread.
    pub fn start(namespaces: i32, prepare: impl FnOnce() -> io::Result<Guards>) -> io::Result<Self> {
        tracer::release();
        let (socket, theirs) = UnixStream::pair()?;
        // CLONE_PARENT makes it the keeper's child, so that it survives when the worker kills its own descendants.
        let flags = libc::CLONE_PARENT | libc::SIGCHLD | namespaces;
        // SAFETY: with no stack given this is a fork, and the only thread holds no lock.
        let pid = checked(unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) })? as i32;
        if pid == 0 {
            let served = Server::new(&theirs, prepare).and_then(Server::serve);
            let _ = descendants::kill_all();
            if let Err(error) = served {
                let _ = reply(&theirs, &Err::<(), _>(crate::util::text::cause(&error)));
            }
            // SAFETY: `_exit` has no preconditions. What the worker owns must not be dropped here.
            unsafe { libc::_exit(0) }
        }
        drop(theirs);
        let init = Self { pid, socket, supervision: Default::default() };
        init.receive().map(|()| init)
    }
}

fn reply<T: Serialize>(mut socket: &UnixStream, message: &Result<T, String>) -> io::Result<()> {
    socket.write_all(&[serde_json::to_vec(message)?, vec![b'\n']].concat())
}

struct Server<'a> {
    socket: &'a UnixStream,
    /// Becomes readable when a child ends.
    child_signals: OwnedFd,
    guards: Guards,
}

impl<'a> Server<'a> {
    fn new(socket: &'a UnixStream, prepare: impl FnOnce() -> io::Result<Guards>) -> io::Result<Self> {
        let null = std::fs::File::open("/dev/null")?;
        let kept = [socket.as_raw_fd(), null.as_raw_fd()];
        for fd in procfs::own_descriptors().into_iter().filter(|fd| !kept.contains(fd)) {
            // SAFETY: their owners are the worker's values, which this process never uses or drops.
            unsafe { if fd > 2 { libc::close(fd) } else { libc::dup2(null.as_raw_fd(), fd) } };
        }
        // SAFETY: the set is initialised by `sigemptyset` before it is read, and the new descriptor has no other owner.
        let child_signals = unsafe {
            let mut signals: libc::sigset_t = std::mem::zeroed();
            libc::sigemptyset(&mut signals);
            libc::sigaddset(&mut signals, libc::SIGCHLD);
            libc::sigprocmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
            OwnedFd::from_raw_fd(checked(libc::signalfd(-1, &signals, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?)
        };
        descendants::adopt_orphans();
        Ok(Self { socket, child_signals, guards: prepare()? })
    }

    fn serve(mut self) -> io::Result<()> {
        reply(self.socket, &Ok(()))?;
        while let Some((request, streams)) = self.next_request()? {
            reply(self.socket, &Ok(self.run_step(&request, streams)?))?;
        }
        Ok(())
    }

    /// None once the worker has hung up.
    fn next_request(&self) -> io::Result<Option<(Request, Vec<OwnedFd>)>> {
        loop {
            let (mut length, mut space) = ([0; 4], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))]);
            let mut attached = RecvAncillaryBuffer::new(&mut space);
            let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::WAITALL;
            if recvmsg(self.socket, &mut [IoSliceMut::new(&mut length)], &mut attached, flags)?.bytes == 0 {
                return Ok(None);
            }
            // A message without streams asked us to stop a step, but the step had already ended.
            if let Some(RecvAncillaryMessage::ScmRights(streams)) = attached.drain().next() {
                let mut body = vec![0; u32::from_ne_bytes(length) as usize];
                (&mut &*self.socket).read_exact(&mut body)?;
                return Ok(Some((serde_json::from_slice(&body)?, streams.collect())));
            }
        }
    }

    fn run_step(&mut self, request: &Request, streams: Vec<OwnedFd>) -> io::Result<Exit> {
        let (mut exit, mut usage) = (Exit::default(), Usage::default());
        let mut spawned = spawn(request, &streams, &self.guards);
        drop(streams);
        match &mut spawned {
            Ok(step) => exit = self.watch(step, request.limits, &mut usage)?,
            Err(error) => exit.start_error = Some(error.raw_os_error().ok_or_else(|| error.to_string())),
        }
        let has_leftovers = usage.reap().is_ok();
        // A step that hit the kernel's cap on processes may have exited before it was first counted.
        if let Some(limits) = request.limits.filter(|_| exit.breach.is_none() && has_leftovers) {
            monitor::check(limits, &mut exit);
        }
        descendants::kill_all_into(&mut usage)?;
        // Check the peak too, since it may have fallen between two counts. A step's peak starts at our own size unless
        // its memory is being measured, so a small figure may not be the step's.
        if let Some(most) = request.limits.map(Limits::memory).filter(|most| usage.peak_memory > most.0) {
            let is_its_own = request.measures_memory || usage.peak_memory > procfs::own_peak_memory() * 9 / 8;
            exit.breach = exit.breach.or(is_its_own.then_some(Breach::Memory(most)));
        }
        let peak_memory = (request.measures_memory && exit.start_error.is_none()).then_some(usage.peak_memory);
        // An interrupted call is reported only once. The tracer asks first, as the job then runs again untraced.
        let trail = spawned.ok().and_then(|step| step.tracer).map(Tracer::finish).transpose()?;
        let supervisor = self.guards.supervisor.as_mut();
        let mut supervision = supervisor.map(|supervisor| supervisor.finish()).transpose()?.unwrap_or_default();
        // Killing a leftover process also interrupts its call, and that says nothing about the step.
        supervision.last_was_interrupted = supervision.was_interrupted && !has_leftovers;
        Ok(Exit { cpu: usage.cpu, peak_memory, trail, supervision, ..exit })
    }

    /// Returns when the step's own process has ended, has passed a limit, or is no longer wanted.
    fn watch(&mut self, step: &mut Spawned, limits: Option<Limits>, usage: &mut Usage) -> io::Result<Exit> {
        let (started, listener) = (step.started, step.listener.as_deref());
        let (mut exit, mut next_count) = (Exit::default(), started + MONITOR_INTERVAL[0]);
        loop {
            let wait = Timespec::try_from(next_count.saturating_duration_since(Instant::now())).ok();
            let sources =
                [self.socket.as_fd(), self.child_signals.as_fd()].into_iter().chain(listener.map(AsFd::as_fd));
            let mut watched: Vec<_> = sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut watched, limits.and(wait.as_ref())))?;
            let now = Instant::now();
            exit.duration = now - started;
            if let Some(listener) = listener {
                let call = if watched[2].revents().contains(PollFlags::IN) { listener.next()? } else { None };
                step.tracer.iter_mut().zip(&call).for_each(|(tracer, call)| tracer.record(call));
                match &mut self.guards.supervisor {
                    Some(supervisor) => supervisor.handle(call)?,
                    None => call.iter().try_for_each(|call| listener.allow(call))?,
                }
            }
            if !watched[1].revents().is_empty() {
                let _ = rustix::io::read(&self.child_signals, &mut [0; size_of::<libc::signalfd_siginfo>()]);
            }
            while let Some((child, status)) = usage.reap()? {
                if child == step.pid {
                    return Ok(Exit { status, ..exit });
                }
                // A step that keeps making orphans must not delay the next count.
                if limits.is_some() && Instant::now() > next_count {
                    break;
                }
            }
            if !watched[0].revents().is_empty() {
                return Ok(exit);
            }
            if let Some(limits) = limits.filter(|_| now >= next_count) {
                monitor::check(limits, &mut exit);
                if exit.breach.is_some() {
                    return Ok(exit);
                }
                next_count = Instant::now() + (10 * now.elapsed()).clamp(MONITOR_INTERVAL[0], MONITOR_INTERVAL[1]);
            }
        }
    }
}
