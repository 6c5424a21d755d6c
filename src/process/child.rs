//! A step's process, which is a child of the worker or of the init process.

use std::io;
#[cfg(target_os = "linux")]
use std::os::fd::AsFd;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::init::{Exit, Init, Request};
use super::{clock, descendants};
#[cfg(target_os = "linux")]
use super::{descendants::Usage, lifeline, spawn::Spawned, spawn::spawn, tracer::Tracer};

pub enum Child<'a> {
    /// With its pidfd.
    #[cfg(target_os = "linux")]
    Own(Spawned, OwnedFd),
    /// For systems without pidfds.
    Portable {
        process: std::process::Child,
        started: Instant,
        cpu_before: Duration,
    },
    UnderInit(&'a Init),
}

impl<'a> Child<'a> {
    pub fn start(request: &Request, streams: [OwnedFd; 3], init: Option<&'a Init>) -> io::Result<Self> {
        if let Some(init) = init {
            return init.start_step(request, &streams).map(|()| Self::UnderInit(init));
        }
        #[cfg(target_os = "linux")]
        if *lifeline::HAS_PIDFDS {
            let spawned = spawn(request, &streams, &Default::default()).and_then(|step| {
                let pidfd = lifeline::pidfd(step.pid as u32).ok_or(rustix::io::Errno::MFILE)?;
                Ok(Self::Own(step, pidfd))
            });
            return spawned.inspect_err(|_| drop(descendants::kill_all()));
        }
        let ([stdin, stdout, stderr], cpu_before, started) = (streams, clock::reaped_cpu(), Instant::now());
        let mut command = Command::new(&request.words[0]);
        if request.limits.is_some() {
            command.env_clear();
        }
        let process = command
            .args(&request.words[1..])
            .envs(request.env.iter().map(|(name, value)| (name, value)))
            .current_dir(&request.cwd)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0)
            .spawn()?;
        Ok(Self::Portable { process, started, cpu_before })
    }

    /// The process whose descendants are exactly the step's processes.
    pub fn ancestor(&self) -> i32 {
        match self {
            Self::UnderInit(init) => init.pid,
            _ => std::process::id() as i32,
        }
    }

    /// Becomes readable when the step has ended.
    pub fn exit_fd(&self) -> Option<BorrowedFd<'_>> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own(_, pidfd) => Some(pidfd.as_fd()),
            Self::Portable { .. } => None,
            Self::UnderInit(init) => Some(init.exit_fd()),
        }
    }

    /// Becomes readable when the step has made a call that the worker must `answer`.
    pub fn listener_fd(&self) -> Option<BorrowedFd<'_>> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own(Spawned { tracer: Some(tracer), .. }, _) => Some(tracer.listener.as_fd()),
            _ => None,
        }
    }

    pub fn answer(&mut self) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own(Spawned { tracer: Some(tracer), .. }, _) => tracer.answer(),
            _ => Ok(()),
        }
    }

    /// For a child without an `exit_fd`.
    pub fn exits_within(&mut self, longest: Duration) -> io::Result<bool> {
        let Self::Portable { process, .. } = self else { return Ok(false) };
        Ok(process.wait_timeout(longest)?.is_some())
    }

    /// Ends whatever is left of the step.
    pub fn end(&mut self, has_exited: bool) -> io::Result<Exit> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own(Spawned { pid, started, tracer, .. }, _) => {
                let (duration, mut usage) = (started.elapsed(), Usage::default());
                descendants::kill_group(*pid);
                if !has_exited {
                    // It may have moved to another group.
                    descendants::kill(*pid);
                }
                let status = usage.wait_for(*pid)?;
                descendants::kill_all_into(&mut usage)?;
                let trail = tracer.take().map(Tracer::finish).transpose()?;
                Ok(Exit { status, duration, cpu: usage.cpu, trail, ..Exit::default() })
            }
            Self::Portable { process, started, cpu_before } => {
                let duration = started.elapsed();
                descendants::kill_group(process.id() as i32);
                if !has_exited {
                    process.kill()?;
                }
                let status = process.wait()?.into_raw();
                descendants::kill_all()?;
                Ok(Exit { status, duration, cpu: clock::reaped_cpu() - *cpu_before, ..Exit::default() })
            }
            Self::UnderInit(init) if has_exited => init.wait(),
            Self::UnderInit(init) => init.stop_step().and_then(|()| init.wait()),
        }
    }
}
