//! `memcheck`: putting each job's last step under valgrind, and taking over the steps that call it themselves.

#[cfg(feature = "python")]
pub mod python;

use std::ops::Range;
use std::path::Path;

use crate::config::on_path;
use crate::model::{Header, Job, Judging, ModeRules, Planned, Project, Seconds, Valgrind, Word, base_name};
use crate::plan::{Mode, Plan};
use crate::util::problem::Problem;

/// The user's options come after these, and so outrank them.
const USUAL: [&str; 2] = ["--leak-check=full", "--trace-children=yes"];
/// Options that are refused, since they would redirect the report, change the exit status or hide findings.
const RESERVED: [&str; 13] = [
    "--child-silent-after-fork",
    "--error-exitcode",
    "--exit-on-first-error",
    "--gen-suppressions",
    "--log-fd",
    "--log-file",
    "--log-socket",
    "--show-leak-kinds",
    "--tool",
    "--xml",
    "--xml-fd",
    "--xml-file",
    "--xml-socket",
];

struct Memcheck {
    /// How many times its usual limit a step has under valgrind.
    slowdown: f64,
    options: Vec<String>,
    /// A config that calls valgrind by a path of its own needs none on PATH.
    valgrind: Result<Word, Problem>,
}

impl Memcheck {
    const SLOWDOWN: f64 = 30.0;

    fn new(slowdown: Option<f64>, options: Vec<String>) -> Result<Self, Problem> {
        let slowdown = slowdown.unwrap_or(Self::SLOWDOWN);
        if !(1.0..=1000.0).contains(&slowdown) {
            let message = format!("the slowdown cannot be {slowdown}");
            return Err(Problem::error("bad-value", message, "give a number from 1 to 1000"));
        }
        let valgrind = on_path("valgrind").map(|path| Word::path(&path)).ok_or_else(|| {
            let help = "install it, as with `apt install valgrind`, or add its folder to PATH";
            Problem::error("missing-path", "memcheck needs valgrind, which is not on PATH", help)
        });
        Ok(Self { slowdown, options: options.into_iter().map(checked).collect::<Result<_, _>>()?, valgrind })
    }
}

impl Mode for Memcheck {
    fn rules(&self, _: &Project) -> ModeRules {
        ModeRules {
            name: Some("memcheck"),
            is_untrusted: true,
            hashes: true,
            failure_suffix: Some("under valgrind"),
            forgets_timings: true,
            tools: self.valgrind.iter().cloned().chain(self.options.iter().map(Word::new)).collect(),
            doubles_memory: true,
            allows_reruns: true,
            ..ModeRules::default()
        }
    }

    /// Refuses a plan in which some job would go unchecked.
    fn check_ready(&self, plan: &Plan) -> Result<(), Problem> {
        let mut jobs = plan.jobs.iter().filter(|_| self.valgrind.is_err());
        jobs.try_for_each(|planned| plan.plain_job(planned).map_or(Ok(()), |job| self.adapt(job, planned).map(drop)))
    }

    fn describe(&self, header: &mut Header, _: &Plan) {
        header.options.extend((self.slowdown != Self::SLOWDOWN).then(|| format!("--slowdown={}", self.slowdown)));
        header.options.extend(self.options.iter().map(|option| format!("--valgrind={option}")));
    }

    /// Fails if the job needs a valgrind that is not there.
    fn adapt(&self, mut job: Job, planned: &Planned) -> Result<Job, Problem> {
        let timeout = Seconds::new((job.limits.timeout.get() * self.slowdown).min(Seconds::MOST))?;
        let is_a_test_program = matches!(job.judging, Judging::Status { .. });
        let tested = planned.setup.executable.clone().or(is_a_test_program.then(|| job.commands[0].words[0].clone()));
        let (last, is_script) = (job.commands.len() - 1, matches!(job.judging, Judging::Script(_)));
        for (index, command) in job.commands.iter_mut().enumerate() {
            let words = &mut command.words;
            let theirs = match valgrinds_options(words) {
                Some(theirs) => theirs,
                // Any step of a script may run the program, but for its checkers.
                None if (if is_script { command.under_test } else { index == last }) => {
                    words.insert(0, self.valgrind.clone()?);
                    command.under_test = false;
                    1..1
                }
                None => continue,
            };
            let kept = words[theirs.clone()].iter().filter(|word| !is_reserved(word.text())).cloned();
            let options = USUAL.into_iter().map(Word::new).chain(kept).chain(self.options.iter().map(Word::new));
            let options: Vec<_> = options.collect();
            command.valgrind =
                Some(Valgrind { program_at: theirs.start + options.len(), timeout, tested: tested.clone() });
            words.splice(theirs, options);
        }
        Ok(job)
    }
}

fn is_reserved(option: &str) -> bool {
    option == "--" || RESERVED.contains(&option.split('=').next().unwrap_or(option))
}

/// Where valgrind's options are, in a command that calls it: directly, or after a prefix such as `env A=1`.
fn valgrinds_options(words: &[Word]) -> Option<Range<usize>> {
    let is_option = |word: &Word| word.text().starts_with('-');
    let is_call = |at: &usize| base_name(words[*at].text()) == "valgrind" && (*at == 0 || is_option(&words[at + 1]));
    let start = (0..words.len() - 1).find(is_call)? + 1;
    Some(start..start + words[start..].iter().position(|word| !is_option(word))?)
}

fn checked(option: String) -> Result<String, Problem> {
    let refuse = |why: &str, help| Problem::error("bad-value", format!("valgrind's option `{option}` {why}"), help);
    if !option.starts_with('-') || option.contains('\0') {
        return Err(refuse("is not an option", "give it with its dashes, as in `--valgrind=--track-origins=yes`"));
    }
    if is_reserved(&option) {
        return Err(refuse("is one that memcheck sets", "leave it out; `--errors-for-leak-kinds` chooses the leaks"));
    }
    // Steps run in a folder of their own.
    let Some(file) = option.strip_prefix("--suppressions=") else { return Ok(option) };
    let file = Path::new(file).canonicalize().ok().filter(|file| file.is_file());
    let file = file.ok_or_else(|| refuse("names no file", "give a path from the working directory"))?;
    Ok(format!("--suppressions={}", file.display()))
}
