//! A step's process: the worker's own child, or a warden's.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::lifeline::exit_notice;
use super::warden::{Order, Remains, Warden};
use super::{clock, descendants};

pub enum Child<'a> {
    Own { process: std::process::Child, exit_notice: Option<OwnedFd>, started: Instant, cpu_before: Duration },
    Warded(&'a Warden),
}

impl<'a> Child<'a> {
    pub fn start(order: &Order, streams: [OwnedFd; 3], warden: Option<&'a Warden>) -> io::Result<Self> {
        if let Some(warden) = warden {
            return warden.begin(order, &streams).map(|()| Self::Warded(warden));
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
        Ok(Self::Own { exit_notice: exit_notice(process.id()), process, started, cpu_before })
    }

    /// The process that all of the step's descend from, and that has no others.
    pub fn ancestor(&self) -> i32 {
        match self {
            Self::Own { .. } => std::process::id() as i32,
            Self::Warded(warden) => warden.pid,
        }
    }

    pub fn exit_notice(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Own { exit_notice, .. } => exit_notice.as_ref().map(AsFd::as_fd),
            Self::Warded(warden) => Some(warden.exit_notice()),
        }
    }

    /// For a child without an exit notice.
    pub fn exits_within(&mut self, longest: Duration) -> io::Result<bool> {
        let Self::Own { process, .. } = self else { return Ok(false) };
        Ok(process.wait_timeout(longest)?.is_some())
    }

    /// Ends whatever is left of the step.
    pub fn end(&mut self, has_exited: bool) -> io::Result<Remains> {
        match self {
            Self::Own { process, started, cpu_before, .. } => {
                let duration = started.elapsed();
                descendants::kill_group(process.id() as i32);
                if !has_exited {
                    // It may have moved to another group.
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
