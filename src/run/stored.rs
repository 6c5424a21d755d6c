//! A run as text: the run file, which is its events a line each, and the JSON report.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::diagnostic::Diagnostic;
use crate::model::{Closing, Event, FORMAT, Fatal, Identity, Marker, Mode, Size, Stats, TestResult};
use crate::text::{cause, json};

/// The run file in a run's `out` folder.
pub const NAME: &str = "run.jsonl";
pub const LONGEST_LINE: Size = Size(256 << 20);

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    stats: Stats,
    results: Vec<Arc<TestResult>>,
    fatals: &'a [Arc<Fatal>],
    duration_ms: Option<f64>,
    seed: Option<u64>,
}

pub fn report(run: &Run) -> io::Result<String> {
    Ok(json(&Report {
        format: FORMAT,
        stats: run.stats,
        results: run.verdicts.iter().map(|verdict| run.result(verdict)).collect::<io::Result<_>>()?,
        fatals: &run.fatals,
        duration_ms: run.closing.as_ref().map(|closing| closing.duration_ms),
        seed: run.header.seed,
    }))
}

/// As much of a line as is needed to file it. Reading no more is what makes a vast run quick to open.
#[derive(Deserialize)]
struct Glance<'a> {
    #[serde(borrow, default)]
    event: Cow<'a, str>,
    #[serde(borrow, default)]
    id: Cow<'a, str>,
    marker: Option<Marker>,
    #[serde(default)]
    reused: bool,
    format: Option<u64>,
}

pub fn open(path: &Path) -> Result<Run, Diagnostic> {
    let name = path.display().to_string();
    read(File::open(path).map_err(|error| unreadable(&name, &error))?, &name)
}

/// Graded modes share a default folder, and the run file of one must not take the place of another's.
pub fn spare_other_mode(folder: &Path, mode: Mode) -> Result<(), Diagnostic> {
    let (path, mut header) = (folder.join(NAME), String::new());
    let file = path.is_file().then(|| File::open(&path).ok()).flatten();
    let _ = file.map(|file| BufReader::new(file.take(LONGEST_LINE.0)).read_line(&mut header));
    match read(header.as_bytes(), NAME).map(|run| run.header.mode) {
        Ok(other @ (Mode::Tournament | Mode::Perf)) if other != mode => Err(Diagnostic::error(
            "overwrite",
            format!("this run would overwrite the {} run in {}", other.name(), path.display()),
            format!("give it a folder of its own, as in `--out {}`", mode.name()),
        )),
        _ => Ok(()),
    }
}

pub fn unreadable(name: &str, error: &io::Error) -> Diagnostic {
    let help = "give a run file, as `run.save` and `--reporter jsonl=FILE` write it";
    Diagnostic::error("bad-run-file", format!("cannot read {name}: {}", cause(error)), help)
}

fn damaged(name: &str, line: usize, error: &io::Error) -> Diagnostic {
    let message = format!("{name}:{line}: this line of the run file is damaged: {}", cause(error));
    Diagnostic::error("bad-run-file", message, "restore the file from a copy, or run the tests again")
}

/// A file that breaks off, even in mid-line, is read as an interrupted run.
pub fn read(source: impl Read, name: &str) -> Result<Run, Diagnostic> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut lines = BufReader::with_capacity(1 << 16, decoded);
    let (mut reading, mut line) = (None::<Reading>, Vec::new());
    for number in 1.. {
        line.clear();
        let length = (&mut lines).take(LONGEST_LINE.0).read_until(b'\n', &mut line);
        let text = std::str::from_utf8(line.trim_ascii()).map_err(io::Error::other);
        let taken = match (length.map_err(|error| unreadable(name, &error))?, &mut reading) {
            (0, _) => break,
            (length, _) if length as u64 == LONGEST_LINE.0 => {
                Err(io::Error::other(format!("it is over {LONGEST_LINE}")))
            }
            _ if line.trim_ascii().is_empty() => Ok(()),
            (_, Some(reading)) => match text.and_then(|text| reading.take(text)) {
                Err(_) if !line.ends_with(b"\n") && serde_json::from_slice::<Glance>(&line).is_err() => break,
                taken => taken,
            },
            (_, None) => {
                reading = Some(Reading::start(text.unwrap_or_default(), name)?);
                Ok(())
            }
        };
        taken.map_err(|error| damaged(name, number, &error))?;
    }
    let mut run = reading.ok_or_else(|| unreadable(name, &io::Error::other("it is empty")))?.run;
    if run.closing.is_none() {
        run.end(Closing { duration_ms: 0.0, interrupted: true });
    }
    Ok(run)
}

struct Reading {
    run: Run,
    cases: HashMap<String, Arc<Identity>>,
}

impl Reading {
    fn start(line: &str, name: &str) -> Result<Self, Diagnostic> {
        let format = serde_json::from_str::<Glance>(line).ok().and_then(|glance| glance.format);
        match (serde_json::from_str(line), format) {
            (_, Some(format)) if format > FORMAT.into() => {
                let message = format!("{name} has format {format}, and this gantlet reads up to format {FORMAT}");
                Err(Diagnostic::error("bad-run-file", message, "upgrade gantlet"))
            }
            (Ok(Event::RunStart(header)), _) => Ok(Self { run: Run::new(header), cases: HashMap::new() }),
            (Err(error), _) if line.contains("\"RUN_START\"") => Err(damaged(name, 1, &error.into())),
            _ => Err(unreadable(name, &io::Error::other("it does not start as a run file does"))),
        }
    }

    fn take(&mut self, line: &str) -> io::Result<()> {
        let Self { run, cases } = self;
        let misplaced = |what: &str| Err(io::Error::other(format!("{what}, so lines were removed, added or moved")));
        if run.closing.is_some() {
            return misplaced("it comes after the run's end");
        }
        let glance: Glance = serde_json::from_str(line)?;
        let inside = run.open_suite().and(run.open_bundle()).cloned();
        if let ("TEST_RESULT", Some(marker), Some(bundle)) = (&*glance.event, glance.marker, &inside) {
            let case = match cases.get(&*glance.id) {
                Some(case) => case.clone(),
                None => {
                    let case = serde_json::from_str::<TestResult>(line)?.identity;
                    cases.entry(glance.id.into()).or_insert(case).clone()
                }
            };
            if glance.reused {
                run.count_reused();
            }
            run.add_line(case, bundle.clone(), marker, line);
            return Ok(());
        }
        match serde_json::from_str(line)? {
            Event::BundleStart(bundle) => run.start_bundle(bundle),
            Event::SuiteStart(suite) if run.open_bundle().is_some() => run.start_suite((*suite).clone()),
            Event::Fatal(fatal) if inside.is_some() => run.add_fatal(fatal),
            Event::SuiteEnd(_) => run.end_suite(),
            Event::BundleEnd(_) => run.end_bundle(),
            Event::RunEnd(end) if end.stats == run.stats => run.end(end.of.clone()),
            Event::RunEnd(_) => return misplaced("its counts are not those of the results"),
            _ => return misplaced("its event is out of place"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &[u8] = include_bytes!("../../tests/samples/run-format-1.jsonl");

    #[test]
    fn a_file_cut_anywhere_opens_with_its_whole_lines() {
        let header = memchr::memchr(b'\n', SAMPLE).unwrap();
        for length in (header..SAMPLE.len() - 1).step_by(7) {
            let run = read(&SAMPLE[..length], "sample").unwrap();
            let whole = SAMPLE[..=length].split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
            let results = whole.filter(|line| line.starts_with(br#"{"event":"TEST_RESULT""#)).count();
            assert_eq!((run.stats.total, run.closing.unwrap().interrupted), (results, true), "at {length}");
        }
    }

    #[test]
    fn no_damage_panics_or_leaves_counts_that_disagree() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let mut bytes = SAMPLE.to_vec();
            let at = random.usize(..bytes.len());
            bytes.splice(at..(at + random.usize(..900)).min(bytes.len()), random.choice(*b"\n0\"}\xff"));
            if let Ok(run) = read(&bytes[..], "sample") {
                assert_eq!(run.stats.total, run.verdicts.len());
                let _ = report(&run);
            }
        }
    }
}
