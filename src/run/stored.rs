//! A run as text: the run file, which is its events a line each, and the JSON report.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Run;
use super::record::Gist;
use crate::model::{Closing, Event, FORMAT, Fatal, Header, Identity, Marker, Size, Stats, TestResult};
use crate::util::problem::Problem;
use crate::util::text::{cause, json};
use crate::util::threads::private_pool;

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

/// The few fields that are needed to index a line. Parsing no others makes a huge run quick to open.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Glance<'a> {
    #[serde(borrow)]
    event: Cow<'a, str>,
    #[serde(borrow)]
    id: Cow<'a, str>,
    marker: Option<Marker>,
    score: Option<f64>,
    reused: bool,
    format: Option<u64>,
}

/// What is kept in memory of a result's line.
struct Label {
    id: String,
    gist: Gist,
}

impl Label {
    /// None for any other event.
    fn of(line: &str) -> serde_json::Result<Option<Self>> {
        let Glance { event, id, marker, score, reused, .. } = serde_json::from_str(line)?;
        let score = score.filter(|score| (0.0..=1.0).contains(score));
        Ok(marker
            .filter(|_| event == "TEST_RESULT")
            .map(|marker| Self { id: id.into(), gist: Gist { marker, score, reused } }))
    }
}

/// Some whole lines, each with its label if that has been read.
#[derive(Default)]
struct Block {
    text: Vec<u8>,
    lines: Vec<(Range<usize>, Option<Label>)>,
}

impl Block {
    const SIZE: usize = 1 << 20;

    fn refill(&mut self, source: &mut impl BufRead) -> io::Result<()> {
        self.text.clear();
        self.lines.clear();
        while self.text.len() < Self::SIZE {
            let start = self.text.len();
            match source.take(LONGEST_LINE.0).read_until(b'\n', &mut self.text)? {
                0 => break,
                _ => self.lines.push((start..self.text.len(), None)),
            }
        }
        Ok(())
    }

    fn label_in_parallel(&mut self) {
        let label = |span: &Range<usize>| Label::of(std::str::from_utf8(&self.text[span.clone()]).ok()?).ok()?;
        self.lines.par_iter_mut().for_each(|line| line.1 = label(&line.0));
    }
}

/// How a repeat that runs nothing differs from the stored run.
#[derive(Clone, Copy)]
pub struct Repeat<'a> {
    /// Whether the result at this place comes from a job that ran, and so is now reused.
    pub was_run: &'a (dyn Fn(usize) -> bool + Sync),
    pub duration_ms: f64,
}

pub fn open(path: &Path) -> Result<Run, Problem> {
    open_as(path, None)
}

pub fn open_as(path: &Path, repeat: Option<Repeat>) -> Result<Run, Problem> {
    let name = path.display().to_string();
    read_as(File::open(path).map_err(|error| unreadable(&name, &error))?, &name, repeat)
}

/// Refuses to overwrite the run file of another graded mode, since those share a default folder.
pub fn spare_other_mode(folder: &Path, mode: &str) -> Result<(), Problem> {
    let (path, mut header) = (folder.join(NAME), String::new());
    let file = path.is_file().then(|| File::open(&path).ok()).flatten();
    let _ = file.map(|file| BufReader::new(file.take(LONGEST_LINE.0)).read_line(&mut header));
    match read(header.as_bytes(), NAME).map(|run| run.header.mode.clone()).as_deref() {
        Ok(other @ (Header::TOURNAMENT | Header::PERF)) if other != mode => Err(Problem::error(
            "overwrite",
            format!("this run would overwrite the {other} run in {}", path.display()),
            format!("give it a folder of its own, as in `--out {mode}`"),
        )),
        _ => Ok(()),
    }
}

pub fn unreadable(name: &str, error: &io::Error) -> Problem {
    let help = "give a run file, as `run.save` and `--reporter jsonl=FILE` write it";
    Problem::error("bad-run-file", format!("cannot read {name}: {}", cause(error)), help)
}

fn damaged(name: &str, line: usize, error: &io::Error) -> Problem {
    let message = format!("{name}:{line}: this line of the run file is damaged: {}", cause(error));
    Problem::error("bad-run-file", message, "restore the file from a copy, or run the tests again")
}

/// A file that breaks off, even in mid-line, is read as an interrupted run.
pub fn read(source: impl Read + Send, name: &str) -> Result<Run, Problem> {
    read_as(source, name, None)
}

fn read_as(source: impl Read + Send, name: &str, repeat: Option<Repeat>) -> Result<Run, Problem> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut lines = BufReader::with_capacity(1 << 16, decoded);
    let (mut reading, mut block, mut next, mut number) = (None, Block::default(), Block::default(), 0);
    block.refill(&mut lines).map_err(|error| unreadable(name, &error))?;
    let pool = private_pool(block.text.len() >= Block::SIZE);
    while !block.lines.is_empty() {
        let mut file = || {
            block.lines.drain(..).try_for_each(|(span, label)| {
                number += 1;
                take_line(&mut reading, &block.text[span], label, (name, number), repeat)
            })
        };
        let (filed, refilled) = match &pool {
            Some(pool) => pool.join(file, || next.refill(&mut lines).map(|()| next.label_in_parallel())),
            None => (file(), next.refill(&mut lines)),
        };
        filed.and(refilled.map_err(|error| unreadable(name, &error)))?;
        std::mem::swap(&mut block, &mut next);
    }
    let mut run = reading.ok_or_else(|| unreadable(name, &io::Error::other("it is empty")))?.run;
    if run.closing.is_none() {
        run.end(Closing { interrupted: true, ..Closing::default() });
    }
    Ok(run)
}

fn take_line(
    reading: &mut Option<Reading>,
    line: &[u8],
    label: Option<Label>,
    (name, number): (&str, usize),
    repeat: Option<Repeat>,
) -> Result<(), Problem> {
    let text = std::str::from_utf8(line.trim_ascii()).map_err(io::Error::other);
    let taken = match reading {
        _ if line.len() as u64 == LONGEST_LINE.0 => Err(io::Error::other(format!("it is over {LONGEST_LINE}"))),
        _ if line.trim_ascii().is_empty() => Ok(()),
        Some(reading) => match text.and_then(|text| reading.take(text, label, repeat)) {
            Err(_) if !line.ends_with(b"\n") && serde_json::from_slice::<Glance>(line).is_err() => Ok(()),
            taken => taken,
        },
        None => {
            *reading = Some(Reading::start(text.unwrap_or_default(), name)?);
            Ok(())
        }
    };
    taken.map_err(|error| damaged(name, number, &error))
}

struct Reading {
    run: Run,
    cases: HashMap<String, Arc<Identity>>,
}

impl Reading {
    fn start(line: &str, name: &str) -> Result<Self, Problem> {
        let format = serde_json::from_str::<Glance>(line).ok().and_then(|glance| glance.format);
        match (serde_json::from_str(line), format) {
            (_, Some(format)) if format > FORMAT.into() => {
                let message = format!("{name} has format {format}, and this gantlet reads up to format {FORMAT}");
                Err(Problem::error("bad-run-file", message, "upgrade gantlet"))
            }
            (Ok(Event::RunStart(header)), _) => Ok(Self { run: Run::new(header), cases: HashMap::new() }),
            (Err(error), _) if line.contains("\"RUN_START\"") => Err(damaged(name, 1, &error.into())),
            _ => Err(unreadable(name, &io::Error::other("it does not start as a run file does"))),
        }
    }

    fn take(&mut self, line: &str, label: Option<Label>, repeat: Option<Repeat>) -> io::Result<()> {
        let Self { run, cases } = self;
        let misplaced = |what: &str| Err(io::Error::other(format!("{what}, so lines were removed, added or moved")));
        if run.closing.is_some() {
            return misplaced("it comes after the run's end");
        }
        let label = label.map_or_else(|| Label::of(line), |label| Ok(Some(label)))?;
        let inside = run.open_suite().and(run.open_bundle()).cloned();
        if let (Some(Label { id, gist }), Some(bundle)) = (label, &inside) {
            let case = match cases.get(&id) {
                Some(case) => case.clone(),
                None => {
                    let case = serde_json::from_str::<TestResult>(line)?.identity;
                    cases.entry(id).or_insert(case).clone()
                }
            };
            if repeat.is_some_and(|repeat| (repeat.was_run)(run.verdicts.len())) {
                let line = line.replacen(r#""reused":false"#, r#""reused":true"#, 1);
                run.add_line(case, bundle.clone(), Gist { reused: true, ..gist }, &line);
            } else {
                run.add_line(case, bundle.clone(), gist, line);
            }
            return Ok(());
        }
        match serde_json::from_str(line)? {
            Event::BundleStart(bundle) => run.start_bundle(bundle),
            Event::SuiteStart(suite) if run.open_bundle().is_some() => run.start_suite((*suite).clone()),
            Event::Fatal(fatal) if inside.is_some() => run.add_fatal(fatal),
            Event::SuiteEnd(_) => run.end_suite(),
            Event::BundleEnd(_) => run.end_bundle(),
            Event::RunEnd(end) if repeat.is_some() && Stats { reused: run.stats.reused, ..end.stats } == run.stats => {
                run.end(Closing { duration_ms: repeat.map_or(0.0, |repeat| repeat.duration_ms), ..end.of.clone() })
            }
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
    fn a_file_of_many_blocks_keeps_its_order_and_its_line_numbers() {
        let lines: Vec<_> = std::str::from_utf8(SAMPLE).unwrap().lines().collect();
        let result = lines.iter().position(|line| line.contains("TEST_RESULT")).unwrap();
        let many = (0..8000).map(|n| lines[result].replacen("\"id\":\"", &format!("\"id\":\"{n} "), 1) + "\n");
        let text = lines[..result].join("\n") + "\n" + &many.collect::<String>();
        assert!(text.len() > 3 * Block::SIZE);
        let run = read(text.as_bytes(), "long").unwrap();
        let numbers = run.verdicts.iter().map(|verdict| verdict.case.id.split(' ').next().unwrap().parse::<u32>());
        assert!(numbers.map(Result::unwrap).eq(0..8000));
        let problem = read((text + "{\n").as_bytes(), "long").err().unwrap();
        assert!(problem.message.starts_with(&format!("long:{}:", result + 8001)));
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
