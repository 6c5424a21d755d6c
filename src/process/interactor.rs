//! The process that a step talks with, and whose turn it is.
//!
//! It starts from an init process of its own, so that it is none of the step's descendants: each is measured, traced
//! and ended without the other.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use super::clock::{self, Decision};
use super::init::{Exit, Init};
use super::relay::{Relay, Transcript};
use super::sandbox::Sandbox;
use super::step::{End, Finished, Launch};
use super::streams::Capture;
use super::trail::Trail;
use super::waiting::{self, Waiting};
use crate::model::{Ending, Exit as Statuses};
use crate::util::blob::Blob;

/// How often we look at what it is doing.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// After this many messages, a step's speed depends on the worker's.
const MANY_MESSAGES: u64 = 100;

/// How the step came to its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Parting {
    Clean,
    /// It crashed, or exited with a wrong status.
    Failed,
    /// It met a limit, or never started.
    Stopped,
}

pub struct Concluded {
    /// None if it was only waiting for a step that had failed, so that it has no say.
    pub finished: Option<Finished>,
    /// It ended before it could know that the step had.
    pub was_first: bool,
    pub trail: Trail,
    pub transcript: Vec<u8>,
}

pub struct Interactor<'a> {
    /// Its timeout is how long it may go on without reading anything or waiting for the step.
    launch: &'a Launch<'a>,
    accepts: &'a Statuses,
    init: Init,
    from_step: Relay,
    to_step: Relay,
    /// The step's stdin and stdout, until it starts.
    streams: Option<[OwnedFd; 2]>,
    stderr: Capture,
    transcript: Transcript,
    messages: u64,
    /// The worker's CPU seconds when the messages became many.
    relayed_since: Option<f64>,
    ended: Option<(End, Exit)>,
    turns: Turns,
}

/// The time from the step's message to the answer is the interactor's, unless it is seen to wait for more.
struct Turns {
    is_its_turn: bool,
    /// The part of the turn that neither an answer nor a look has confirmed yet.
    unconfirmed: Duration,
    total: Duration,
    /// Since it last read anything, or waited for that.
    stuck: Duration,
    overtime: Duration,
    consumed: u64,
    waiting: Waiting,
    last_pump: Instant,
    next_look: Instant,
}

impl Turns {
    fn confirm(&mut self) {
        let time = std::mem::take(&mut self.unconfirmed);
        self.total += time;
        // A longer gap between two looks means that the machine stood still.
        self.stuck += time.min(10 * LOOK_INTERVAL);
    }
}

impl<'a> Interactor<'a> {
    pub fn start(launch: &'a Launch<'a>, accepts: &'a Statuses) -> io::Result<Self> {
        let init = Sandbox::unconfined_init(launch.scratch)?;
        let ((from_step, steps_stdout, stdin), (to_step, stdout, steps_stdin)) =
            (Relay::new(true)?, Relay::new(false)?);
        let (stderr, their_stderr) = Capture::small()?;
        init.start_step(&launch.request(None), &[stdin, stdout, their_stderr])?;
        let (now, (unconfirmed, total, stuck, overtime, consumed)) = (Instant::now(), Default::default());
        let turns = Turns {
            is_its_turn: true,
            unconfirmed,
            total,
            stuck,
            overtime,
            consumed,
            waiting: Waiting::No,
            last_pump: now,
            next_look: now + LOOK_INTERVAL,
        };
        let (streams, transcript) = (Some([steps_stdin, steps_stdout]), Transcript::default());
        Ok(Self {
            launch,
            accepts,
            init,
            from_step,
            to_step,
            streams,
            stderr,
            transcript,
            messages: 0,
            relayed_since: None,
            ended: None,
            turns,
        })
    }

    pub(super) fn take_streams(&mut self) -> io::Result<[OwnedFd; 2]> {
        self.streams.take().ok_or_else(|| io::Error::other("an interactor talks with one step"))
    }

    pub(super) fn watched(&self) -> impl Iterator<Item = PollFd<'_>> {
        let exit = self.ended.is_none().then(|| PollFd::from_borrowed_fd(self.init.exit_fd(), PollFlags::IN));
        self.from_step.watched().chain(self.to_step.watched()).chain(self.stderr.watched()).chain(exit)
    }

    /// All that the step has written.
    pub(super) fn heard(&self) -> &Blob {
        self.from_step.kept()
    }

    /// The sum of its turns.
    pub(super) fn time_taken(&self) -> Duration {
        self.turns.total + self.turns.unconfirmed
    }

    /// Whether the conversation has gone on for so long that it must be endless, though each answer came in time.
    pub(super) fn is_endless(&self, steps_limit: Duration) -> bool {
        self.turns.total.as_secs_f64() > clock::LONGEST_STRETCH * steps_limit.as_secs_f64() + self.launch.timeout.get()
    }

    pub(super) fn is_talkative(&self) -> bool {
        self.relayed_since.is_some()
    }

    /// What it has cost the worker to pass on many messages.
    pub(super) fn time_relaying(&self) -> Duration {
        Duration::from_secs_f64(self.relayed_since.map_or(0.0, |before| (clock::own_cpu() - before).max(0.0)))
    }

    /// Whether it has ended without accepting, so that nothing that the step does can matter.
    pub(super) fn has_dismissed(&self) -> bool {
        self.ended.as_ref().is_some_and(|(end, _)| !matches!(end, End::Exited(it) if self.accepts.admits(*it)))
    }

    /// Does whatever there is to do. Call it every few milliseconds.
    pub(super) fn pump(&mut self) -> io::Result<()> {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.turns.last_pump, now);
        if self.turns.is_its_turn && self.ended.is_none() {
            self.turns.unconfirmed += gap;
        }
        if self.to_step.pump(|said| self.transcript.add(b'<', said))? {
            self.turns.confirm();
            self.turns.is_its_turn = false;
        }
        self.turns.is_its_turn |= self.hear()?;
        if self.ended.is_some() {
            if self.to_step.is_spent() {
                self.to_step.close();
            }
            return Ok(());
        }
        let mut watched = vec![PollFd::from_borrowed_fd(self.init.exit_fd(), PollFlags::IN)];
        watched.extend(self.stderr.watched());
        retry_on_intr(|| poll(&mut watched, Some(&Timespec::default())))?;
        let [has_exited, has_complained] = [0, 1].map(|at| watched.get(at).is_some_and(|it| !it.revents().is_empty()));
        if has_complained {
            self.stderr.read_some()?;
        }
        let limit = self.launch.output_limit;
        if has_exited {
            self.end(None)
        } else if self.stderr.bytes.size() > limit.0 {
            self.end(Some(End::Flooded { place: "stderr", limit }))
        } else if now >= self.turns.next_look && self.look() {
            self.end(Some(End::TimedOut { overloaded: false }))
        } else {
            Ok(())
        }
    }

    fn hear(&mut self) -> io::Result<bool> {
        let has_come = self.from_step.pump(|said| self.transcript.add(b'>', said))?;
        self.messages += u64::from(has_come);
        self.relayed_since = self.relayed_since.or_else(|| (self.messages > MANY_MESSAGES).then(clock::own_cpu));
        Ok(has_come)
    }

    /// Takes the rest of what a step wrote, once nothing of it is left.
    pub(super) fn hear_out(&mut self, limit: u64) -> io::Result<()> {
        while self.heard().size() <= limit && self.hear()? {}
        Ok(())
    }

    /// Sees whose turn it is. True if the interactor is out of time.
    fn look(&mut self) -> bool {
        let (started, unread, turns) = (Instant::now(), self.from_step.unread(), &mut self.turns);
        turns.waiting = match self.from_step.pipe() {
            Some(pipe) if unread == 0 => waiting::for_pipe(self.init.pid, pipe),
            _ => Waiting::No,
        };
        turns.is_its_turn = turns.waiting == Waiting::No && !self.to_step.is_backed_up();
        if turns.is_its_turn {
            turns.confirm();
        }
        turns.unconfirmed = Duration::ZERO;
        let consumed = self.from_step.kept().size().saturating_sub(unread);
        if std::mem::replace(&mut turns.consumed, consumed) != consumed || turns.waiting != Waiting::No {
            (turns.stuck, turns.overtime) = Default::default();
        }
        turns.next_look = Instant::now() + (10 * started.elapsed()).clamp(LOOK_INTERVAL, 5 * LOOK_INTERVAL);
        let (stuck, limit) = (turns.stuck.as_secs_f64(), self.launch.timeout.get());
        if stuck < limit + turns.overtime.as_secs_f64() {
            return false;
        }
        let Decision::Overtime(owed) = clock::decide(stuck, limit, self.launch.alone, self.init.pid, None) else {
            return true;
        };
        turns.overtime = Duration::from_secs_f64(stuck - limit) + owed;
        false
    }

    /// Leaves nothing of it. `cut` is why, if it has not exited.
    fn end(&mut self, cut: Option<End>) -> io::Result<()> {
        if cut.is_some() {
            self.init.stop_step()?;
        }
        let mut exit = self.init.wait()?;
        while self.stderr.bytes.size() <= self.launch.output_limit.0 && self.stderr.read_some()? {}
        self.stderr.close();
        self.from_step.close();
        self.turns.confirm();
        let status = ExitStatus::from_raw(exit.status);
        let end = match exit.start_error.take() {
            Some(error) => End::NotStarted(error.map_or_else(io::Error::other, io::Error::from_raw_os_error)),
            None => cut.unwrap_or(End::Exited(Ending::of(status))),
        };
        self.ended = Some((end, exit));
        Ok(())
    }

    /// Lets it finish, once the step has.
    ///
    /// After a step that failed, its input ends only when it has read all and waits for more. So if it rejects what the
    /// step wrote before the failure, it is always the first to end, however the two were scheduled.
    pub fn conclude(mut self, parting: Parting) -> io::Result<Concluded> {
        self.from_step.cut();
        self.to_step.close();
        let (taken, mut was_first, mut has_say) = (self.time_taken(), true, true);
        let mut looks_waiting = 0;
        while self.ended.is_none() {
            let last_look = self.turns.next_look;
            let is_abandoned = self.wait()?;
            self.pump()?;
            if self.ended.is_some() {
                break;
            }
            if self.turns.next_look != last_look {
                looks_waiting = if self.turns.waiting == Waiting::No { 0 } else { looks_waiting + 1 };
            }
            // One look could catch each of its processes asleep, as one hands over to another.
            let is_waiting = was_first && looks_waiting >= 2;
            let is_certain = is_waiting && self.turns.waiting == Waiting::Surely;
            let spent = self.time_taken().saturating_sub(taken).as_secs_f64() / self.launch.timeout.get();
            // One that hangs meets its own limit first. This one is still reading what the step left.
            let is_buried =
                parting != Parting::Clean && was_first && spent > 1.0 && self.turns.stuck < Duration::from_secs(1);
            if is_abandoned {
                self.end(Some(End::Abandoned))?;
            } else if is_buried || (is_certain && parting == Parting::Stopped) {
                has_say = false;
                self.end(Some(End::Dismissed))?;
            } else if spent > clock::LONGEST_STRETCH {
                self.end(Some(End::TimedOut { overloaded: false }))?;
            } else if was_first && (is_waiting || (parting == Parting::Clean && self.from_step.is_spent())) {
                was_first = false;
                self.from_step.close();
            }
        }
        while self.to_step.pump(|said| self.transcript.add(b'<', said))? {}
        let (end, exit) = self.ended.take().expect("the loop has ended it");
        let mut trail = exit.trail.unwrap_or_else(Trail::untraced);
        trail.is_disturbed |= clock::delay_of(trail.calls) > Duration::from_secs(1);
        let finished = Finished {
            end,
            stdout: Blob::default(),
            stderr: std::mem::take(&mut self.stderr.bytes),
            duration: exit.duration,
            cpu: Some(exit.cpu),
            peak_memory: None,
            ran_java: false,
            trail: Trail::default(),
        };
        Ok(Concluded { finished: has_say.then_some(finished), was_first, trail, transcript: self.transcript.text() })
    }

    /// Waits for anything to do. True if the coordinator has gone.
    fn wait(&self) -> io::Result<bool> {
        let mut watched: Vec<_> = self.launch.lifeline.watched().collect();
        let lifelines = watched.len();
        watched.extend(self.watched());
        let longest = Timespec::try_from(LOOK_INTERVAL / 4).map_err(io::Error::other)?;
        retry_on_intr(|| poll(&mut watched, Some(&longest)))?;
        Ok(watched[..lifelines].iter().any(|fd| !fd.revents().is_empty()))
    }
}

impl Drop for Interactor<'_> {
    fn drop(&mut self) {
        self.init.hang_up();
    }
}
