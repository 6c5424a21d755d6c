//! A planned job made concrete for a worker, and its outcome made a result.

use super::bundles::Setup;
use super::{Plan, Planned};
use crate::model::{Body, Command, Expectation, Job, Outcome, Piece, Product, Reason, TestResult, Variable, Word};

impl Plan {
    /// The job to send, or why there is nothing to run.
    pub fn job<'a>(&self, Planned { setup, case }: &'a Planned) -> Result<Job, &'a Reason> {
        let test = match &case.body {
            Body::File(test) => test,
            Body::Settled(reason) => return Err(reason),
        };
        Ok(Job {
            commands: commands(setup, Word::new(&case.identity.path)),
            env: setup.env.clone(),
            links: setup.toolchain.links.clone(),
            stdin: test.stdin.clone(),
            expectation: Expectation {
                output: test.expected.clone(),
                origin: test.origin.clone(),
                error_match: self.settings.error_match.unwrap_or_default(),
                error_names: self.project.error_names.clone(),
            },
            timeout: self.settings.timeout.unwrap_or_default(),
            output_limit: self.settings.output_limit.unwrap_or_default(),
            alone: false,
            keep: self.options.keep,
        })
    }
}

fn commands(setup: &Setup, mut input: Word) -> Vec<Command> {
    let steps = &setup.toolchain.steps;
    let mut commands = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let output = step.output.as_deref().map(Word::in_scratch);
        let value_of = |variable| match variable {
            Variable::Exe => Some(&setup.executable),
            Variable::Input => Some(&input),
            Variable::Output => output.as_ref(),
            Variable::RuntimeFolder => setup.runtime.as_ref().map(|(folder, _)| folder),
            Variable::RuntimeName => setup.runtime.as_ref().map(|(_, name)| name),
        };
        let words = std::iter::once(&step.program).chain(&step.arguments).map(|word| word.fill(value_of)).collect();
        input = output.unwrap_or_else(|| Word::in_scratch(&format!("step{}-stdout", index + 1)));
        commands.push(Command {
            name: step.name.clone(),
            words,
            product: match step.output {
                Some(_) => Product::File(input.clone()),
                None if index + 1 < steps.len() => Product::SavedStdout(input.clone()),
                None => Product::Stdout,
            },
            reads_input: step.reads_input,
            allow_error: step.allow_error,
            under_test: !matches!(step.program.0[..], [Piece::Text(_)]),
        });
    }
    commands
}

impl Planned {
    pub fn result(&self, outcome: Outcome) -> TestResult {
        let differing_line = match (&self.case.body, outcome.first_difference) {
            (Body::File(test), Some(at)) => {
                test.expected_lines.get(at.line as usize - 1).or(test.expected_lines.last())
            }
            _ => None,
        };
        TestResult {
            identity: self.case.identity.clone(),
            line: differing_line.copied().unwrap_or(self.case.line),
            bundle: self.setup.bundle.clone(),
            status: outcome.marker.status(),
            reused: false,
            outcome,
        }
    }
}
