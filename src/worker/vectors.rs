//! A vector whose subject, materializers and `prepare` are commands.

use std::path::Path;

use super::recording;
use super::steps::{Halt, Runner};
use crate::model::{Command, Ending, Outcome, Product, Reason, Size, Template, Variable, VectorJob, Word, fill_all};
use crate::util::blob::Blob;
use crate::util::text::json;
use crate::vector::{self, Hooks, Output, Setting};

pub fn judge(runner: &mut Runner, job: &VectorJob) -> Result<Outcome, Halt> {
    let sizes = job.vector.snapshot_files().filter_map(|file| file.metadata().ok()).map(|facts| facts.len());
    runner.output_limit = Size(sizes.map(|size| size + size / 2).fold(runner.output_limit.0, u64::max));
    let setting = Setting { folder: runner.scratch.path(), file_limit: runner.output_limit, switch: "`gantlet bless`" };
    let mut commands = Commands { runner, job, halt: None };
    let mut judged = vector::run(&job.vector, &setting, &mut commands);
    commands.halt.map_or(Ok(()), Err)?;
    if let Some(recording) = &runner.job.collect.outputs {
        judged.outcome.why.recorded = recording::keep(recording, judged.drifted)?.map(Ok);
    }
    Ok(judged.outcome)
}

struct Commands<'a, 'r> {
    runner: &'a mut Runner<'r>,
    job: &'a VectorJob,
    /// Why there is to be no verdict at all.
    halt: Option<Halt>,
}

impl Commands<'_, '_> {
    fn run(&mut self, command: &Command) -> Result<(Ending, Blob, Blob), Reason> {
        let job = self.runner.job;
        match self.runner.run_step(command, &Blob::default(), &job.given.env, None) {
            Ok((ending, stdout, stderr)) => Ok((ending?, stdout, stderr)),
            Err(halt) => {
                self.halt = Some(halt);
                Err(Reason::Cancelled)
            }
        }
    }

    fn help(&mut self, name: &str, hook: String, words: &[Template], [from, to]: [&Path; 2]) -> Result<(), Reason> {
        let (from, to) = (Word::path(from), Word::path(to));
        let command = Command {
            name: name.into(),
            words: fill_all(words, &[], |variable| Some(if variable == Variable::Input { &from } else { &to })),
            product: Product::Stdout,
            under_test: false,
            ..self.runner.job.commands[0].clone()
        };
        match self.run(&command) {
            // Only one that fails is a step of the result, as with hooks that are functions.
            Ok((Ending::Status(0), ..)) => {
                self.runner.records.clear();
                Ok(())
            }
            Ok((ending, ..)) => Err(Reason::Hook { hook, what: format!("it {ending}") }),
            Err(reason) => Err(Reason::Hook { hook, what: reason.to_string() }),
        }
    }
}

impl Hooks for Commands<'_, '_> {
    fn suffixes(&self) -> Vec<String> {
        self.job.helpers.materializers.iter().map(|(suffix, _)| suffix.clone()).collect()
    }

    fn materialize(&mut self, suffix: &str, source: &Path, file: &Path) -> Result<(), Reason> {
        let mut commands = self.job.helpers.materializers.iter().filter(|(own, _)| own == suffix);
        commands.try_for_each(|(_, words)| {
            self.help("materialize", format!("the materializer for `{suffix}`"), words, [source, file])
        })
    }

    fn prepare(&mut self) -> Result<(), Reason> {
        match self.job.helpers.prepare.as_slice() {
            [] => Ok(()),
            words => self.help("prepare", "`prepare`".into(), words, [Path::new(""); 2]),
        }
    }

    fn subject(&mut self) -> Result<Output, Reason> {
        let trouble = |error| Reason::of_harness(&error);
        if self.job.reads_config {
            let file = self.runner.scratch.path().join(VectorJob::CONFIG);
            crate::process::scratch::remove(&file).map_err(trouble)?;
            std::fs::write(file, json(&self.job.vector.config)).map_err(trouble)?;
        }
        let job = self.runner.job;
        let (ending, stdout, stderr) = self.run(&job.commands[0])?;
        let whole = |stream: Blob| Ok(stream.read_all().map_err(trouble)?.into_owned());
        Ok(Output { ending, stdout: whole(stdout)?, stderr: whole(stderr)? })
    }
}
