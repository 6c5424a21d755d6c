//! The life of a warden process.

use std::io::{self, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use serde::Serialize;

use super::{Order, Remains, Restraints, Warden, census};
use crate::model::{Breach, Limits};
use crate::process::descendants::{self, Usage};
use crate::process::tracer::{self, Tracer};
use crate::process::{procfs, spawn};

/// How often a sandboxed step is counted: at most, and at least.
const CENSUS: [Duration; 2] = [Duration::from_millis(10), Duration::from_millis(100)];

impl Warden {
    /// `prepare` runs in the new process, which has these new namespaces. The caller must have a single thread.
    pub fn start(namespaces: i32, prepare: impl FnOnce() -> io::Result<Restraints>) -> io::Result<Self> {
        tracer::release();
        let (socket, theirs) = UnixStream::pair()?;
        // As the keeper's child, it is spared when the worker sweeps up after a step of its own.
        let flags = libc::CLONE_PARENT | libc::SIGCHLD | namespaces;
        // SAFETY: with no stack given this is a fork, and the only thread holds no lock.
        match unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let served = Duty::new(&theirs, prepare).and_then(|duty| duty.serve());
                let _ = descendants::sweep();
                if let Err(error) = served {
                    let _ = answer(&theirs, &Err::<(), _>(crate::util::text::cause(&error)));
                }
                // SAFETY: `_exit` has no preconditions. What the worker owns must not be dropped here.
                unsafe { libc::_exit(0) }
            }
            pid => {
                drop(theirs);
                let warden = Self { pid: pid as i32, socket, supervision: Default::default() };
                warden.answer().map(|()| warden)
            }
        }
    }
}

fn answer<T: Serialize>(mut socket: &UnixStream, message: &Result<T, String>) -> io::Result<()> {
    socket.write_all(&[serde_json::to_vec(message)?, vec![b'\n']].concat())
}

struct Duty<'a> {
    socket: &'a UnixStream,
    /// Becomes readable when a child ends.
    child_signals: OwnedFd,
    restraints: Restraints,
}

impl<'a> Duty<'a> {
    fn new(socket: &'a UnixStream, prepare: impl FnOnce() -> io::Result<Restraints>) -> io::Result<Self> {
        let null = std::fs::File::open("/dev/null")?;
        for fd in
            procfs::own_descriptors().into_iter().filter(|fd| ![socket.as_raw_fd(), null.as_raw_fd()].contains(fd))
        {
            // SAFETY: their owners are the worker's values, which this process never uses or drops.
            unsafe { if fd > 2 { libc::close(fd) } else { libc::dup2(null.as_raw_fd(), fd) } };
        }
        // SAFETY: the set is initialised by `sigemptyset` before it is read, and the new descriptor has no other owner.
        let child_signals = unsafe {
            let mut signals: libc::sigset_t = std::mem::zeroed();
            libc::sigemptyset(&mut signals);
            libc::sigaddset(&mut signals, libc::SIGCHLD);
            libc::sigprocmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
            match libc::signalfd(-1, &signals, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => return Err(io::Error::last_os_error()),
                fd => OwnedFd::from_raw_fd(fd),
            }
        };
        descendants::adopt_orphans();
        Ok(Self { socket, child_signals, restraints: prepare()? })
    }

    fn serve(&self) -> io::Result<()> {
        answer(self.socket, &Ok(()))?;
        while let Some((order, streams)) = self.next_order()? {
            answer(self.socket, &Ok(self.carry_out(&order, streams)?))?;
        }
        Ok(())
    }

    /// None once the worker has hung up.
    fn next_order(&self) -> io::Result<Option<(Order, Vec<OwnedFd>)>> {
        loop {
            let (mut length, mut space) = ([0; 4], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))]);
            let mut attached = RecvAncillaryBuffer::new(&mut space);
            let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::WAITALL;
            if recvmsg(self.socket, &mut [IoSliceMut::new(&mut length)], &mut attached, flags)?.bytes == 0 {
                return Ok(None);
            }
            // Without streams it was the word to stop a step, which has ended by now.
            if let Some(RecvAncillaryMessage::ScmRights(streams)) = attached.drain().next() {
                let mut body = vec![0; u32::from_ne_bytes(length) as usize];
                (&mut &*self.socket).read_exact(&mut body)?;
                return Ok(Some((serde_json::from_slice(&body)?, streams.collect())));
            }
        }
    }

    fn carry_out(&self, order: &Order, streams: Vec<OwnedFd>) -> io::Result<Remains> {
        let (mut remains, mut usage) = (Remains::default(), Usage::default());
        let supervisor = self.restraints.supervisor.as_ref();
        let mut tracer = order.traces.as_deref().and_then(|home| match supervisor {
            Some(supervisor) => Tracer::sharing(supervisor.listener().clone(), home),
            None => Tracer::new(home),
        });
        let spawned = spawn::spawn(order, &streams, &self.restraints, tracer.as_mut());
        drop(streams);
        match spawned {
            Ok(step) => remains = self.watch(step, order.limits, &mut usage, tracer.as_mut())?,
            Err(error) => remains.refusal = Some(error.raw_os_error().ok_or_else(|| error.to_string())),
        }
        let has_leftovers = usage.reap().is_ok();
        // A step that met the kernel's cap on processes may have ended before its first census.
        if let Some(limits) = order.limits.filter(|_| remains.breach.is_none() && has_leftovers) {
            census::take(limits, &mut remains);
        }
        descendants::sweep_into(&mut usage)?;
        // So that a peak between two counts gets the same verdict. Below our own size, the figure may be ours.
        if let Some(most) = order.limits.map(Limits::memory).filter(|most| usage.peak_memory > most.0) {
            let is_its_own = order.measures_memory || usage.peak_memory > 2 * procfs::memory(std::process::id() as i32);
            remains.breach = remains.breach.or(is_its_own.then_some(Breach::Memory(most)));
        }
        let peak_memory = (order.measures_memory && remains.refusal.is_none()).then_some(usage.peak_memory);
        // Only the first to ask learns of an interrupted call. A traced job that had one runs again untraced.
        let trail = tracer.map(Tracer::finish).transpose()?;
        let mut supervision = supervisor.map(|supervisor| supervisor.conclude()).transpose()?.unwrap_or_default();
        // Our ending a process cuts its call short too.
        supervision.last_was_interrupted = supervision.was_interrupted && !has_leftovers;
        Ok(Remains { cpu: usage.cpu, peak_memory, trail, supervision, ..remains })
    }

    /// Returns when the step's own process has ended, has passed a limit, or is no longer wanted.
    fn watch(
        &self,
        (step, started): (i32, Instant),
        limits: Option<Limits>,
        usage: &mut Usage,
        mut tracer: Option<&mut Tracer>,
    ) -> io::Result<Remains> {
        let (mut remains, mut next_census) = (Remains::default(), started + CENSUS[0]);
        let (listener, supervisor) = (self.restraints.listener(tracer.as_deref()), self.restraints.supervisor.as_ref());
        loop {
            let wait = Timespec::try_from(next_census.saturating_duration_since(Instant::now())).ok();
            let sources =
                [self.socket.as_fd(), self.child_signals.as_fd()].into_iter().chain(listener.as_ref().map(AsFd::as_fd));
            let mut watched: Vec<_> = sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut watched, limits.and(wait.as_ref())))?;
            let now = Instant::now();
            remains.duration = now - started;
            if let Some(listener) = &listener {
                let call = if watched[2].revents().contains(PollFlags::IN) { listener.next()? } else { None };
                tracer.iter_mut().zip(&call).for_each(|(tracer, call)| tracer.hear(call));
                match supervisor {
                    Some(supervisor) => supervisor.attend(call)?,
                    None => call.iter().try_for_each(|call| listener.allow(call))?,
                }
            }
            if !watched[1].revents().is_empty() {
                let _ = rustix::io::read(&self.child_signals, &mut [0; size_of::<libc::signalfd_siginfo>()]);
            }
            while let Some((child, status)) = usage.reap()? {
                if child == step {
                    return Ok(Remains { status, ..remains });
                }
                // A stream of orphans must not put the census off.
                if limits.is_some() && Instant::now() > next_census {
                    break;
                }
            }
            if !watched[0].revents().is_empty() {
                return Ok(remains);
            }
            if let Some(limits) = limits.filter(|_| now >= next_census) {
                census::take(limits, &mut remains);
                if remains.breach.is_some() {
                    return Ok(remains);
                }
                next_census = Instant::now() + (10 * now.elapsed()).clamp(CENSUS[0], CENSUS[1]);
            }
        }
    }
}
