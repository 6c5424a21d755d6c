//! The job of a test that brings its own commands.

use std::path::Path;

use super::Plan;
use super::place::Place;
use crate::model::{
    Checks, Command, Commands, FileTest, Format, Fragment, Hole, Invocation, Job, Judging, Link, Payload, Planned,
    Role, ScriptJob, Seconds, Stdin, Transcript, Variable, Word,
};

/// These runners have no limit of their own, and their suites are not written for a short one.
const USUAL_SECONDS: f64 = 60.0;
/// Transcripts match their own folder with globs such as `*/cramtests-*/NAME` and `*/prysk-tests-*/NAME`.
const CRAM_FOLDER: &str = "cramtests-0/prysk-tests-0";
const CRAM_ENV: [(&str, &str); 7] = [
    ("LANG", "C"),
    ("LC_ALL", "C"),
    ("LANGUAGE", "C"),
    ("TZ", "GMT"),
    ("CDPATH", ""),
    ("COLUMNS", "80"),
    ("GREP_OPTIONS", ""),
];

impl Plan {
    /// `job` is the one that the test would have under its toolchain.
    pub(super) fn with_script(&self, mut job: Job, planned: &Planned, test: &FileTest, place: &Place) -> Job {
        let Planned { setup, case, .. } = planned;
        let Some(files) = self.project.targets[case.target].files().filter(|it| !it.convention.format.is_plain())
        else {
            return job;
        };
        if case.timeout.or(self.settings.timeout).is_none() {
            job.limits.timeout = Seconds::new(USUAL_SECONDS).unwrap_or(job.limits.timeout);
        }
        let (Some(script), Judging::Output { test: whole, .. }) = (&test.script, &job.judging) else { return job };
        job.given.env.extend(setup.executable.iter().map(|path| ("EXE".into(), path.text().into())));
        let (path, whole) = (Path::new(&case.identity.path), whole.clone());
        let (checks, folders) = match (&script.commands, &files.convention.format) {
            (Commands::Lit(steps), _) => {
                let [executable, root] =
                    [setup.executable.clone().unwrap_or(Word::new("$EXE")), Word::path(&self.project.root)];
                let (folder, scratch) = (Word::path(path.parent().unwrap_or(path)), Word::scratch());
                let of_programs = [&executable, &place.file, &place.folder, &root, &scratch];
                let of_checkers = [&executable, &whole, &folder, &root, &scratch];
                let command = |(invocation, role): &(_, Role)| {
                    lit_command(invocation, role, if role.is_checker { of_checkers } else { of_programs }, place)
                };
                job.commands = steps.iter().map(command).collect();
                let roles = steps.iter().map(|(_, role)| role.clone()).collect();
                // lit passes on no locale, and a compiler's messages differ in one.
                job.given.env.insert(0, ("LANG".into(), "C".into()));
                let mut words = job.commands.iter().flat_map(|command| &command.words);
                let output = words.any(|word| word.text().contains("/Output")).then(|| "Output".into());
                (Checks::Lit { roles, test: whole }, output.into_iter().collect())
            }
            (Commands::Cram(transcript), Format::Cram { shell, .. }) => {
                let (name, has_cwd) = (&case.identity.name, place.has_cwd());
                let own = format!("{CRAM_FOLDER}/{name}");
                job.commands = vec![cram_command(transcript, shell, place, (!has_cwd).then_some(&own))];
                let usual = CRAM_ENV.into_iter().chain([("TESTFILE", name.as_str()), ("TESTSHELL", &shell[0])]);
                job.given.env.splice(..0, usual.map(|(name, value)| (name.into(), value.into())));
                (Checks::Cram(transcript.clone()), vec![own, Transcript::TEMPORARY.into()])
            }
            (Commands::Turnt { command, arguments }, _) => {
                let merges_stderr = job.commands.last().is_some_and(|last| last.merges_stderr);
                job.commands = vec![Command { merges_stderr, ..turnt_command(command, arguments, place) }];
                return job;
            }
            (Commands::Cram(_), _) => unreachable!("only cram's format gives a transcript"),
        };
        let known_failure = test.expectation.known_failure.clone();
        Job { judging: Judging::Script(Box::new(ScriptJob { checks, folders, known_failure })), ..job }
    }
}

fn under_test(name: &str, words: Vec<Word>) -> Command {
    Command { allow_error: true, under_test: true, ..Command::new(name, words) }
}

/// The text as one word of a shell's script, whose `$1` is the scratch folder.
fn quoted(text: &str) -> String {
    let parts = text
        .split('\0')
        .map(|part| if part.is_empty() { "".into() } else { shlex::try_quote(part).unwrap_or_default() });
    Some(parts.collect::<Vec<_>>().join("\"$1\"")).filter(|word| !word.is_empty()).unwrap_or("''".into())
}

/// `values` has one for each of `Hole::ALL`.
fn lit_command(invocation: &Invocation, role: &Role, values: [&Word; 5], place: &Place) -> Command {
    let fill = |text: &String| {
        let fill =
            |text: String, (hole, value): (Hole, &Word)| text.replace(hole.mark(), value.text().trim_end_matches('/'));
        Hole::ALL.into_iter().zip(values).fold(text.clone(), fill)
    };
    let (words, reads_test, merges_stderr) = match invocation {
        Invocation::Direct { words, reads_test, merges_stderr } => {
            (words.iter().map(fill).collect(), *reads_test, *merges_stderr)
        }
        Invocation::Shell(shell, script) => {
            let spelt = |fragment: &Fragment| match fragment {
                Fragment::Quoted(text) => quoted(&fill(text)),
                Fragment::Syntax(text) => fill(text),
            };
            let script: String = script.iter().map(spelt).collect();
            let scratch = script.contains("\"$1\"").then(|| [shell[0].clone(), fill(&Hole::Scratch.mark().into())]);
            (
                shell.iter().cloned().chain([script]).chain(scratch.into_iter().flatten()).collect::<Vec<_>>(),
                false,
                false,
            )
        }
    };
    let stdin = match role.link {
        _ if reads_test => Stdin::Own(place.text()),
        Link::Pipe => Stdin::Product,
        _ => Stdin::Empty,
    };
    let command = under_test(&role.name, words.into_iter().map(Word::new).collect());
    Command { stdin, merges_stderr, under_test: !role.is_checker, ..command }
}

/// As under cram, the shell reads the commands from its stdin. `folder` is the one in the scratch folder to start in.
fn cram_command(transcript: &Transcript, shell: &[String], place: &Place, folder: Option<&String>) -> Command {
    let start = folder.map(|folder| format!("cd \"$1\"/{}; ", quoted(folder))).unwrap_or_default();
    let temporary = ["TMPDIR", "TMP", "TEMP"].map(|name| format!("{name}=\"$1/{}\"", Transcript::TEMPORARY)).join(" ");
    let prelude = format!(r#"{start}export {temporary} CRAMTMP="$1" PRYSK_TEMP="$1" TESTDIR="$2"; set --; "#);
    let words = shell.iter().map(Word::new).chain([Word::new("-s"), Word::scratch(), place.folder.clone()]).collect();
    let stdin = Stdin::Own(Payload::Inline(transcript.script(&prelude).into()));
    Command { stdin, merges_stderr: true, ..under_test("transcript", words) }
}

fn turnt_command(command: &str, arguments: &str, place: &Place) -> Command {
    let value = |variable| quoted(place.value_of(variable).map_or("", Word::text));
    let fill = |text: &str| {
        let text = text.replace("{filename}", &value(Variable::Test)).replace("{base}", &value(Variable::TestStem));
        text.replace("{args}", arguments).replace("}}", "}")
    };
    let script = command.split("{{").map(fill).collect::<Vec<_>>().join("{");
    let words = ["/bin/sh", "-c", &script, "sh"].map(Word::new).into_iter().chain([Word::scratch()]);
    under_test("CMD", words.collect())
}
