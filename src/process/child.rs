//! A step's process: the worker's own child, or a warden's.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

#[cfg(target_os = "linux")]
use super::descendants::Usage;
#[cfg(target_os = "linux")]
use super::lifeline::{exit_notice, has_exit_notices};
#[cfg(target_os = "linux")]
use super::tracer::Tracer;
use super::warden::{Order, Remains, Warden};
use super::{clock, descendants};

pub enum Child<'a> {
    #[cfg(target_os = "linux")]
    Own {
        pid: i32,
        exit_notice: OwnedFd,
        started: Instant,
        tracer: Option<Tracer>,
    },
    /// Where the system has no exit notices.
    Portable {
        process: std::process::Child,
        started: Instant,
        cpu_before: Duration,
    },
    Warded(&'a Warden),
}

impl<'a> Child<'a> {
    pub fn start(order: &Order, streams: [OwnedFd; 3], warden: Option<&'a Warden>) -> io::Result<Self> {
        if let Some(warden) = warden {
            return warden.begin(order, &streams).map(|()| Self::Warded(warden));
        }
        #[cfg(target_os = "linux")]
        if has_exit_notices() {
            let mut tracer = order.traces.as_deref().and_then(Tracer::new);
            let spawned = super::spawn::spawn(order, &streams, &Default::default(), tracer.as_mut()).and_then(
                |(pid, started)| {
                    let exit_notice = exit_notice(pid as u32).ok_or(rustix::io::Errno::MFILE)?;
                    Ok(Self::Own { pid, exit_notice, started, tracer })
                },
            );
            return spawned.inspect_err(|_| drop(descendants::sweep()));
        }
        let ([stdin, stdout, stderr], cpu_before, started) = (streams, clock::reaped_cpu(), Instant::now());
        let mut command = Command::new(&order.words[0]);
        if order.limits.is_some() {
            command.env_clear();
        }
        let process = command
            .args(&order.words[1..])
            .envs(order.env.iter().map(|(name, value)| (name, value)))
            .current_dir(&order.cwd)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0)
            .spawn()?;
        Ok(Self::Portable { process, started, cpu_before })
    }

    /// The process that all of the step's descend from, and that has no others.
    pub fn ancestor(&self) -> i32 {
        match self {
            Self::Warded(warden) => warden.pid,
            _ => std::process::id() as i32,
        }
    }

    pub fn exit_notice(&self) -> Option<BorrowedFd<'_>> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own { exit_notice, .. } => Some(exit_notice.as_fd()),
            Self::Portable { .. } => None,
            Self::Warded(warden) => Some(warden.exit_notice()),
        }
    }

    /// Becomes readable when it is for us to `answer` a call of the step's.
    pub fn call_notice(&self) -> Option<BorrowedFd<'_>> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own { tracer: Some(tracer), .. } => Some(tracer.listener.as_fd()),
            _ => None,
        }
    }

    pub fn answer(&mut self) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own { tracer: Some(tracer), .. } => tracer.answer(),
            _ => Ok(()),
        }
    }

    /// For a child without an exit notice.
    pub fn exits_within(&mut self, longest: Duration) -> io::Result<bool> {
        let Self::Portable { process, .. } = self else { return Ok(false) };
        Ok(process.wait_timeout(longest)?.is_some())
    }

    /// Ends whatever is left of the step.
    pub fn end(&mut self, has_exited: bool) -> io::Result<Remains> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Own { pid, started, tracer, .. } => {
                let (duration, mut usage) = (started.elapsed(), Usage::default());
                descendants::kill_group(*pid);
                if !has_exited {
                    // It may have moved to another group.
                    descendants::kill(*pid);
                }
                let status = usage.wait_for(*pid)?;
                descendants::sweep_into(&mut usage)?;
                let trail = tracer.take().map(Tracer::finish).transpose()?;
                Ok(Remains { status, duration, cpu: usage.cpu, trail, ..Remains::default() })
            }
            Self::Portable { process, started, cpu_before } => {
                let duration = started.elapsed();
                descendants::kill_group(process.id() as i32);
                if !has_exited {
                    process.kill()?;
                }
                let status = process.wait()?.into_raw();
                descendants::sweep()?;
                Ok(Remains { status, duration, cpu: clock::reaped_cpu() - *cpu_before, ..Remains::default() })
            }
            Self::Warded(warden) if has_exited => warden.remains(),
            Self::Warded(warden) => warden.stop_step().and_then(|()| warden.remains()),
        }
    }
}
