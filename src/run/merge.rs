//! The shards of a run, put together as the run that one machine would have made.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::{self, Journal};
use super::{Run, stored};
use crate::model::{Bundle, Closing, Event, Fatal, Header, Provenance, Shard, Suite, TestResult};
use crate::util::problem::Problem;
use crate::util::text::count;

struct Part<'a> {
    folder: &'a Path,
    run: Run,
    provenance: Provenance,
    shard: Shard,
}

/// A result or a fatal.
struct Item {
    position: u32,
    part: u32,
    event: u32,
    bundle: Arc<Bundle>,
    suite: Arc<Suite>,
}

fn bad_shards(message: String, help: &str) -> Problem {
    Problem::error("bad-shards", message, help)
}

/// There is at least one folder. Each is the `--out` of one shard. Their journals are joined in `out`.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Run, Problem> {
    let is_out =
        |folder: &&PathBuf| out.canonicalize().is_ok_and(|out| folder.canonicalize().is_ok_and(|at| at == out));
    if let Some(folder) = folders.iter().find(is_out) {
        let message = format!("the merged run would overwrite the shard in {}", folder.display());
        return Err(Problem::error("overwrite", message, "name another folder with --out"));
    }
    let mut parts = folders.iter().map(|folder| Part::open(folder)).collect::<Result<Vec<_>, _>>()?;
    parts.sort_by_key(|part| part.shard.number);
    check_fit(&parts)?;
    stored::spare_other_mode(out, &parts[0].run.header.mode)?;
    let unreadable = |error| stored::unreadable("a shard", &error);
    let items = items(&parts).map_err(unreadable)?;
    check_whole(&parts, &items)?;
    let run = join(&parts, &items).map_err(unreadable)?;
    let journal = Journal::open(&out.join(journal::NAME), false)?;
    parts.iter().try_for_each(|part| journal.absorb(&part.folder.join(journal::NAME)))?;
    Ok(run)
}

impl<'a> Part<'a> {
    fn open(folder: &'a Path) -> Result<Self, Problem> {
        let (run, name) = (stored::open(&folder.join(stored::NAME))?, folder.display());
        let Some(provenance @ Provenance { shard: Some(shard), .. }) = run.header.provenance.clone() else {
            return Err(bad_shards(
                format!("the run in {name} is not a shard"),
                "run each part with --shard I/N --out DIR",
            ));
        };
        if run.stats.cancelled > 0 || run.closing.as_ref().is_none_or(|closing| closing.interrupted) {
            return Err(bad_shards(format!("the shard in {name} did not finish"), "run it again with --resume"));
        }
        Ok(Self { folder, run, provenance, shard })
    }

    /// The first thing in which it was made differently from `other`.
    fn difference(&self, other: &Self) -> Option<String> {
        let [(ours, our_header), (theirs, their_header)] =
            [self, other].map(|part| (&part.provenance, &part.run.header));
        let mut names = ours.executables.keys().chain(theirs.executables.keys());
        let executable = names.find(|name| ours.executables.get(*name) != theirs.executables.get(*name));
        let gaps = |header: &Header| header.sandbox.as_ref().map(|sandbox| sandbox.gaps.clone());
        let is_narrowed = |header: &Header| !header.selection.is_empty();
        let checks = [
            (our_header.version != their_header.version, "gantlet's version".into()),
            (our_header.mode != their_header.mode, "the mode".into()),
            (self.shard.of != other.shard.of, "the number of shards".into()),
            (ours.config != theirs.config, "the config".into()),
            (our_header.class != their_header.class, "what the class records of its teams".into()),
            (ours.rules != theirs.rules, "the limits or the error rule".into()),
            (gaps(our_header) != gaps(their_header), "what the sandbox enforced".into()),
            (executable.is_some(), format!("the executable `{}`", executable.map_or("", |name| name))),
            (
                ours.jobs != theirs.jobs || is_narrowed(our_header) != is_narrowed(their_header),
                "the tests, or which were selected".into(),
            ),
        ];
        checks.into_iter().find(|(differs, _)| *differs).map(|(_, what)| what)
    }
}

/// The parts are in the order of their numbers.
fn check_fit(parts: &[Part]) -> Result<(), Problem> {
    for [a, b] in parts.windows(2).filter_map(|pair| pair.first_chunk()) {
        let both = format!("{} and {}", a.folder.display(), b.folder.display());
        if let Some(what) = a.difference(b) {
            let help = "run every shard with the same files and options";
            return Err(bad_shards(format!("the shards in {both} differ in {what}"), help));
        }
        if a.shard.number == b.shard.number {
            return Err(bad_shards(
                format!("{both} both hold shard {}/{}", a.shard.number, a.shard.of),
                "give only one",
            ));
        }
    }
    Ok(())
}

/// A shard that would be empty need not be there.
fn check_whole(parts: &[Part], items: &[Item]) -> Result<(), Problem> {
    let Shard { of, jobs, .. } = parts[0].shard;
    let lacking = jobs.saturating_sub(items.chunk_by(|a, b| a.position == b.position).count()) as u64;
    match (1..=of).find(|number| parts.get(number - 1).is_none_or(|part| part.shard.number != *number)) {
        _ if lacking == 0 => Ok(()),
        Some(number) => Err(bad_shards(format!("shard {number}/{of} is missing"), "run it, and name its folder too")),
        None => {
            Err(bad_shards(format!("no shard has a result for {}", count(lacking, "job")), "run each without --failed"))
        }
    }
}

/// In plan order. A broken target is in every shard, and is taken from the first.
fn items(parts: &[Part]) -> io::Result<Vec<Item>> {
    let mut items = Vec::new();
    for (Part { run, .. }, part) in parts.iter().zip(0..) {
        let (mut bundle, mut suite) = (None, None);
        for event in 0..run.log.len() as u32 {
            let mut position = None;
            match run.log.event(event as usize)? {
                Event::BundleStart(started) => bundle = Some(started),
                Event::SuiteStart(started) => suite = Some(started),
                Event::TestResult(result) => position = result.position,
                Event::Fatal(fatal) => position = fatal.position,
                _ => {}
            }
            if let (Some(position), Some(bundle), Some(suite)) = (position, bundle.clone(), suite.clone()) {
                items.push(Item { position, part, event, bundle, suite });
            }
        }
    }
    items.sort_by_key(|item| item.position);
    items.dedup_by(|later, kept| later.position == kept.position && later.part != kept.part);
    Ok(items)
}

fn join(parts: &[Part], items: &[Item]) -> io::Result<Run> {
    let Part { run: first, provenance, shard, .. } = &parts[0];
    let provenance = Some(Provenance { shard: None, ..provenance.clone() });
    let mut run = Run::new(Arc::new(Header { planned: shard.jobs, seed: None, provenance, ..(*first.header).clone() }));
    let mut cases = HashMap::new();
    for bundle in items.chunk_by(|a, b| a.bundle.bundle == b.bundle.bundle) {
        run.start_bundle(bundle[0].bundle.clone());
        for suite in bundle.chunk_by(|a, b| a.suite.suite == b.suite.suite) {
            let event = |item: &Item| parts[item.part as usize].run.log.event(item.event as usize);
            let has_fatal = matches!(event(&suite[suite.len() - 1])?, Event::Fatal(_));
            run.start_suite(Suite { count: suite.len() - usize::from(has_fatal), ..(*suite[0].suite).clone() });
            for item in suite {
                match event(item)? {
                    Event::TestResult(result) => {
                        // Verdicts share these, which keeps a vast run small.
                        let identity = cases.entry(result.identity.id.clone()).or_insert(result.identity.clone());
                        let (identity, bundle) = (identity.clone(), bundle[0].bundle.clone());
                        run.add_result(TestResult { identity, bundle, position: None, ..Arc::unwrap_or_clone(result) });
                    }
                    Event::Fatal(fatal) => run.add_fatal(Arc::new(Fatal { position: None, ..(*fatal).clone() })),
                    _ => {}
                }
            }
        }
    }
    let closings = parts.iter().filter_map(|part| part.run.closing.as_ref());
    run.end(Closing {
        duration_ms: closings.clone().map(|closing| closing.duration_ms).fold(0.0, f64::max),
        interrupted: false,
        samples: closings.clone().map(|closing| closing.samples).sum(),
        unsteady: closings.clone().flat_map(|closing| closing.unsteady.clone()).collect(),
        changed: closings.flat_map(|closing| closing.changed.clone()).collect(),
    });
    Ok(run)
}
