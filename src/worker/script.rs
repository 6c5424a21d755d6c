//! Running a lit test's steps or a cram test's shell, and judging how they end.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::recording;
use super::steps::{Halt, Runner};
use crate::judge::transcript;
use crate::model::{
    Checks, Command, Ending, Excerpt, Link, Marker, Outcome, Reason, Role, ScriptJob, Stdin, StepRecord, Stream,
    Transcript, Wants, Word,
};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::text::{lines, shortened};

/// The status with which a transcript skips itself.
const SKIP: i32 = 80;

pub fn judge(runner: &mut Runner, job: &ScriptJob) -> Result<Outcome, Halt> {
    job.folders.iter().try_for_each(|folder| fs::create_dir_all(runner.scratch.path().join(folder)))?;
    match &job.checks {
        Checks::Lit { roles, test } => lit(runner, roles, test),
        Checks::Cram(transcript) => cram(runner, transcript, job.known_failure.is_none()),
    }
}

fn cram(runner: &mut Runner, test: &Transcript, may_be_blessed: bool) -> Result<Outcome, Halt> {
    let last = runner.run()?;
    let temporary = runner.scratch.path().join(Transcript::TEMPORARY);
    let replay = transcript::replay(test, &last.product.read_all()?, &temporary.to_string_lossy());
    let mut outcome = transcript::verdict(test, &replay)?;
    // The separators mean nothing to a reader, and the difference shows all the rest.
    runner.records.iter_mut().for_each(|record| record.stdout = Excerpt::default());
    match last.ending {
        Ok(Ending::Status(SKIP)) => return Ok(Reason::Skipped(format!("it exited with status {SKIP}")).into()),
        Ok(Ending::Status(_)) => {}
        Ok(ending) => {
            return Ok(outcome.overruled(Reason::WrongExit {
                step: last.command.name.clone(),
                ending,
                detail: String::new(),
            }));
        }
        Err(reason) => return Ok(outcome.overruled(reason)),
    }
    let recording =
        runner.job.collect.outputs.as_ref().filter(|it| may_be_blessed && (it.lacks_output || outcome.is_failure()));
    if let Some(recording) = recording {
        outcome.why.recorded = match &replay.obstacle {
            Some(why) => Some(Err(why.clone())),
            None => recording::keep(recording, vec![(Stream::Output, replay.text)])?.map(Ok),
        };
    }
    Ok(outcome)
}

fn lit(runner: &mut Runner, roles: &[Role], test: &Word) -> Result<Outcome, Halt> {
    let (job, cwd) = (runner.job, runner.prepare()?);
    let (mut failure, mut is_skipped, mut product) = (None::<Outcome>, false, Blob::default());
    for (index, (command, role)) in job.commands.iter().zip(roles).enumerate() {
        is_skipped = match role.link {
            Link::NewLine if failure.is_some() => break,
            Link::NewLine | Link::Then => false,
            Link::And => failure.is_some(),
            Link::Or => failure.is_none(),
            Link::Pipe => is_skipped || failure.is_some(),
        };
        if is_skipped {
            continue;
        }
        // Those that were skipped keep their places, so that each record is that of the same command.
        let skipped = job.commands[runner.records.len()..index].iter();
        runner
            .records
            .extend(skipped.map(|command| StepRecord { name: command.name.clone(), ..StepRecord::default() }));
        let stdin = match &command.stdin {
            Stdin::Product => product,
            Stdin::Own(payload) => Blob::of(payload)?,
            _ => Blob::default(),
        };
        let (ending, stdout, stderr) = match role.is_checker {
            true => check(runner, command, &stdin, cwd.as_deref(), test)?,
            false => runner.run_step(command, &stdin, &job.given.env, cwd.as_deref())?,
        };
        failure = match ending {
            Ok(ending) => fault(role, ending, [&stderr, &stdout])?.map(Outcome::from),
            Err(reason @ Reason::NotStarted { .. }) if role.name.to_ascii_lowercase().starts_with("filecheck") => {
                let help = "install LLVM's FileCheck, or run `pip install filecheck` and add FileCheck = \"filecheck\" to \
                            the target's `substitutions`";
                return Ok(Outcome::from(reason).advising(help.into()));
            }
            Err(reason @ Reason::NotStarted { .. }) if role.name.starts_with('%') => {
                let help = "say what it stands for in the target's `substitutions`";
                return Ok(Outcome::from(reason).advising(help.into()));
            }
            Err(reason) => return Ok(reason.into()),
        };
        if role.is_setting && failure.is_some() {
            break;
        }
        product = stdout;
    }
    let mut pass = Outcome::new(Marker::Pass);
    // Shrinking asks a solution for its outputs. Here there are none, and it is enough that the solution passes.
    pass.why.recorded = job.collect.outputs.as_ref().filter(|it| it.lacks_output).map(|_| Ok(Vec::new()));
    Ok(failure.unwrap_or(pass))
}

/// A checker runs outside the sandbox, since it must read the answers.
fn check(
    runner: &mut Runner,
    command: &Command,
    stdin: &Blob,
    cwd: Option<&Path>,
    test: &Word,
) -> Result<(Result<Ending, Reason>, Blob, Blob), Halt> {
    let (job, scratch) = (runner.job, runner.scratch.path());
    if let Some(link) = job.sandbox.as_ref().map(|_| stray_link(runner)).transpose()?.flatten() {
        let name = link.strip_prefix(scratch).unwrap_or(&link).display();
        let why = format!(": `{name}` is a link that leads out of the sandbox");
        return Ok((Err(Reason::Rejected(why)), Blob::default(), Blob::default()));
    }
    // A test that is in no file gets one, for as long as nothing else runs.
    let posted = job.given.posted.as_ref().map(|text| (text, PathBuf::from(test.resolve(scratch))));
    if let Some((text, file)) = &posted {
        let folder = file.parent().unwrap_or(file);
        scratch::remove(folder).and_then(|()| fs::create_dir(folder)).and_then(|()| fs::write(file, &text.0))?;
    }
    let sandbox = runner.sandbox.take();
    let ran = runner.run_step(command, stdin, &job.given.env, cwd);
    runner.sandbox = sandbox;
    posted.iter().try_for_each(|(_, file)| fs::remove_file(file))?;
    ran
}

/// A link that a step left, by which a checker would take the answers for the program's output.
fn stray_link(runner: &Runner) -> io::Result<Option<PathBuf>> {
    let (top, copy) = (runner.scratch.path(), runner.job.given.test_copy.as_ref());
    let (real_top, ours) = (top.canonicalize()?, copy.map_or(&[][..], |copy| &copy.neighbours));
    let is_stray = |link: &Path| {
        let is_ours =
            |(place, to): &(PathBuf, PathBuf)| top.join(place) == link && link.read_link().is_ok_and(|it| it == *to);
        // A link through /proc leads somewhere else for each process that follows it.
        let stays_in = link.read_link().is_ok_and(|to| to.is_relative() || to.starts_with(top))
            && link.canonicalize().ok().is_none_or(|real| real.starts_with(&real_top));
        !stays_in && !ours.iter().any(is_ours)
    };
    for entry in walkdir::WalkDir::new(top) {
        match entry {
            Ok(entry) if entry.path_is_symlink() && is_stray(entry.path()) => return Ok(Some(entry.into_path())),
            Ok(_) => {}
            // A folder that cannot be listed may still be passed through.
            Err(error) => return Ok(Some(error.path().unwrap_or(top).into())),
        }
    }
    Ok(None)
}

/// Why the step did not end as its command asks, if it did not.
fn fault(role: &Role, ending: Ending, streams: [&Blob; 2]) -> io::Result<Option<Reason>> {
    let Wants { zero, non_zero, crash } = role.wants;
    let detail = match ending {
        Ending::Status(0) if zero => return Ok(None),
        // This is how a shell says that there is no such program.
        Ending::Status(127) if memchr::memmem::find(&streams[0].read(0, 4096)?, b"not found").is_some() => "",
        Ending::Status(1..) if non_zero => return Ok(None),
        Ending::Signal(_) if crash => return Ok(None),
        Ending::Status(1..) if zero && role.is_checker => {
            let texts = [streams[0].read(0, 4096)?, streams[1].read(0, 4096)?];
            // diff starts with a header, such as `1d0` or `--- a`, which says nothing.
            static HEADER: LazyLock<Regex> =
                LazyLock::new(|| Regex::new(r"^([\d,]+[acd][\d,]+$|--- |\+\+\+ |@@ | )").unwrap());
            let says = |line: &&[u8]| !(role.name.starts_with("diff ") && HEADER.is_match(line));
            let first = texts.iter().find_map(|text| lines(text.trim_ascii()).find(says)).unwrap_or_default();
            // FileCheck's message starts with the test's whole path.
            let start = first.starts_with(b"/").then(|| memchr::memchr(b':', first)).flatten();
            let start = start.and_then(|colon| memchr::memrchr(b'/', &first[..colon])).map_or(0, |slash| slash + 1);
            let said = if first.is_empty() { String::new() } else { format!(": {}", shortened(&first[start..])) };
            return Ok(Some(Reason::Rejected(format!(" ({}){said}", role.name))));
        }
        _ if zero => "",
        _ if non_zero => ", but `not` expects a non-zero status",
        _ => ", but `not --crash` expects a crash",
    };
    Ok(Some(Reason::WrongExit { step: role.name.clone(), ending, detail: detail.into() }))
}
