//! Valgrind's reports on a job: where they go, and what they make of its verdict.
//!
//! They are files of their own, so the program's stderr and exit status are judged as in any run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::linking::{Hidden, hidden_heap};
use crate::judge::{leaks, valgrind_xml};
use crate::model::{
    Finding, Frame, Job, Memcheck, Outcome, Reason, Report, StepRecord, Valgrind, Word, base_name, is_system_file,
};
use crate::util::blob::Blob;
use crate::util::text::shortened;

const LONGEST_REPORT: usize = 64 << 20;
const MOST_FINDINGS: usize = 20;
const MOST_PROGRAMS: usize = 20;
const LOG: &str = "log";
/// The extension of a process's profile of its heap.
const HEAP: &str = "heap";
const BY_HAND: &str = "run the step's command by hand, to see why valgrind fails";

fn folder(scratch: &Path, step: usize) -> PathBuf {
    scratch.join(format!(".valgrind-{}", step + 1))
}

/// The steps that run under valgrind, by their places in the job.
fn steps(job: &Job) -> impl Iterator<Item = (usize, &Valgrind)> {
    job.commands.iter().enumerate().filter_map(|(step, command)| Some((step, command.valgrind.as_ref()?)))
}

/// The job with valgrind told how to report. None if no step runs under it.
pub fn prepare(job: &Job, scratch: &Path) -> io::Result<Option<Job>> {
    let mut prepared = None;
    for (step, &Valgrind { program_at: at, .. }) in steps(job) {
        let job = prepared.get_or_insert_with(|| job.clone());
        fs::create_dir(folder(scratch, step))?;
        let folder = folder(scratch, step).to_string_lossy().replace('%', "%%");
        let words = &mut job.commands[step].words;
        // The XML holds the leaks that are shown, and does not say which of them count as errors.
        let kinds = words[..at].iter().rev().find_map(|word| word.text().strip_prefix("--errors-for-leak-kinds="));
        let options = [
            // Or a `.valgrindrc` that the program under test wrote could switch the checks off.
            "--command-line-only=yes".into(),
            "--vgdb=no".into(),
            "--quiet".into(),
            format!("--show-leak-kinds={}", kinds.unwrap_or("definite,possible")),
            "--xml=yes".into(),
            format!("--xml-file={folder}/%p.xml"),
            "--xtree-memory=full".into(),
            format!("--xtree-memory-file={folder}/%p.{HEAP}"),
            // With `%p` here too, a forked child would write into its parent's XML.
            format!("--log-file={folder}/{LOG}"),
        ];
        words.splice(at..at, options.map(Word::new));
    }
    Ok(prepared)
}

/// Gives the report of `job`, as it was before `prepare`, the verdict that valgrind's reports call for.
pub fn review(job: &Job, scratch: &Path, records: &mut [StepRecord], report: Report) -> Report {
    let mut review = Review { cwd: job.cwd(scratch).unwrap_or(scratch.into()), ..Review::default() };
    for (step, valgrind) in steps(job) {
        review.tested = valgrind.tested.as_ref().map(|word| word.resolve(scratch));
        let Some(record) = records.get_mut(step).filter(|record| !record.command.is_empty()) else { continue };
        // As it would be typed, with valgrind's report on the terminal.
        record.command = job.commands[step].words.iter().map(|word| word.resolve(scratch)).collect();
        let program = &record.command[valgrind.program_at];
        let under_test = Path::new(program).starts_with(scratch) || review.tested.as_ref() == Some(program);
        review.take_step(&folder(scratch, step), record, (program, under_test));
    }
    let Review { found, trouble, .. } = review;
    let finding = found.gist().map(|gist| Reason::Leak { step: found.findings[0].step.clone(), gist: Some(gist) });
    match report {
        Report::One(outcome) => {
            Outcome { memcheck: Some(Box::new(found)), ..ruling(*outcome, finding, trouble, job.sandbox.is_some()) }
                .into()
        }
        // No one of an event worker's tests is to blame.
        Report::Parts { parts, fatal } if finding.is_some() || trouble.is_some() => {
            let reason = finding.or(trouble).map(|reason| Outcome::from(reason).words().reason);
            let stacks = found.findings.iter().map(Finding::to_string);
            let error: Vec<_> = fatal.iter().map(|(error, _)| error.clone()).chain(reason).chain(stacks).collect();
            let step = fatal.map_or_else(|| Box::new(records[0].clone()), |(_, step)| step);
            let step = Box::new(StepRecord { command: records[0].command.clone(), ..*step });
            Report::Parts { parts, fatal: Some((error.join("\n"), step)) }
        }
        Report::Cases { found: cases, whole } => {
            let mut whole = ruling(*whole, finding, trouble, job.sandbox.is_some());
            whole.memcheck = Some(Box::new(found));
            Report::Cases { found: cases, whole: Box::new(whole) }
        }
        other => other,
    }
}

/// A finding stands even where valgrind broke down later, as a ruined heap can make it do.
fn ruling(outcome: Outcome, finding: Option<Reason>, trouble: Option<Reason>, is_sandboxed: bool) -> Outcome {
    // A failing program must not be able to turn its failure into a harness error by spoiling the report.
    let is_its_doing =
        is_sandboxed && outcome.is_failure() && matches!(trouble, Some(Reason::Unchecked { said: None, .. }));
    match (finding.or(trouble.clone().filter(|_| is_its_doing)), trouble) {
        (Some(finding), _) => leaks::add_finding(outcome, finding),
        (None, Some(trouble)) => Outcome { first_difference: None, ..outcome.overruled(trouble) },
        (None, None) => outcome,
    }
}

#[derive(Default)]
struct Review {
    tested: Option<String>,
    /// Where the steps start.
    cwd: PathBuf,
    found: Memcheck,
    /// Why the reports cannot show that the job is clean.
    trouble: Option<Reason>,
}

impl Review {
    fn take_step(&mut self, folder: &Path, record: &StepRecord, program: (&str, bool)) {
        let files = report_files(folder);
        let mut trouble = files.is_empty().then(|| no_report(folder, record, program));
        for file in files {
            let xml = Blob::open_untrusted(&file).unwrap_or_default();
            let report = valgrind_xml::read(&String::from_utf8_lossy(&xml.read(0, LONGEST_REPORT).unwrap_or_default()));
            if let Some(hidden) = self.hidden_heap(&report, &file, record, program.0) {
                // Valgrind's findings are unreliable with an allocator that it does not know, so skip them.
                if !self.is_tool(&report.program) {
                    self.trouble = Some(unwatched(hidden, base_name(&report.program), &record.name));
                }
                continue;
            }
            let (name, programs) = (base_name(&report.program), &mut self.found.programs);
            if !report.is_whole {
                trouble.get_or_insert_with(|| cut_off(folder, record, name));
            } else if programs.len() < MOST_PROGRAMS && !programs.iter().any(|known| known == name) {
                programs.push(name.into());
            }
            let earlier = self.found.findings.len();
            for finding in report.findings {
                let finding = Finding { step: record.name.clone(), ..finding };
                // A forked child reports again what its parent had lost.
                if !self.found.findings[..earlier].contains(&finding) {
                    self.add(finding);
                }
            }
        }
        // A step that we ended, or could not start, has its verdict already.
        if record.exit_status.is_some() || record.signal.is_some() {
            self.trouble = self.trouble.take().or(trouble);
        }
    }

    fn is_tool(&self, program: &str) -> bool {
        is_system_file(program) && self.tested.as_deref() != Some(program)
    }

    fn hidden_heap(
        &self,
        report: &valgrind_xml::Report,
        xml: &Path,
        record: &StepRecord,
        first: &str,
    ) -> Option<Hidden> {
        let Some(file) = self.locate(&report.program, first) else {
            return (report.is_whole && !saw_allocation(xml)).then_some(Hidden::Perhaps);
        };
        let is_named = record.command.iter().any(|word| word.starts_with("--soname-synonyms="));
        hidden_heap(&file).filter(|hidden| !(is_named && *hidden == Hidden::Musl))
    }

    /// A report has the path as it was typed, perhaps by a script that had changed to a folder near its own.
    fn locate(&self, program: &str, first: &str) -> Option<PathBuf> {
        const MOST_SEARCHED: usize = 10_000;
        if program.is_empty() || program.starts_with('/') {
            return Some(PathBuf::from(program)).filter(|file| file.is_file());
        }
        let scripts = [first].into_iter().chain(self.tested.as_deref()).filter(|script| !is_system_file(script));
        let scripts: Vec<_> = scripts.map(|script| self.cwd.join(script)).collect();
        let near = || [&*self.cwd].into_iter().chain(scripts.iter().filter_map(|script| script.parent()));
        let below = near().flat_map(|top| WalkDir::new(top).into_iter().flatten().take(MOST_SEARCHED));
        let above = scripts.iter().filter_map(|script| script.parent()?.parent());
        let folders = near().map(PathBuf::from).chain(below.map(DirEntry::into_path)).chain(above.map(PathBuf::from));
        folders.map(|folder| folder.join(program)).find(|file| file.is_file())
    }

    fn add(&mut self, finding: Finding) {
        // A script's `sort` leaks, through no fault of the script. `lli` is the system's too, but what it runs is not.
        if self.is_tool(&finding.program) && !finding.stack.iter().any(Frame::is_user_code) {
            return;
        }
        self.found.count += 1;
        // What is lost indirectly is counted with the block that led to it.
        if finding.kind.starts_with("Leak_") && finding.kind != "Leak_IndirectlyLost" {
            self.found.leaked_bytes = self.found.leaked_bytes.saturating_add(finding.bytes.unwrap_or(0));
        }
        if self.found.findings.len() < MOST_FINDINGS {
            self.found.findings.push(finding);
        }
    }
}

/// In the order of their process ids.
fn report_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).ok().filter(|_| !folder.is_symlink()).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|it| it == "xml")).collect();
    files.sort_by_cached_key(|file| (file.as_os_str().len(), file.clone()));
    files
}

/// Whether the process with this report allocated anything that valgrind saw, which shows that it was watching.
fn saw_allocation(xml: &Path) -> bool {
    let profile = Blob::open_untrusted(&xml.with_extension(HEAP)).unwrap_or_default();
    let end = profile.read(profile.size().saturating_sub(256), 256).unwrap_or_default();
    let totals = crate::util::text::lines(&end).find_map(|line| line.strip_prefix(b"totals:"));
    totals.is_some_and(|totals| totals.iter().any(|byte| (b'1'..=b'9').contains(byte)))
}

/// The first thing that valgrind had to say, in its log or else on stderr.
fn last_words(folder: &Path, record: &StepRecord) -> Option<String> {
    let log = Blob::open_untrusted(&folder.join(LOG)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log.read(0, 1 << 16).unwrap_or_default()).into_owned();
    let stderr = String::from_utf8_lossy(record.stderr.bytes());
    // Each line of its log starts with `==PID==`.
    let logged = log.lines().map(|line| line.trim_start_matches(|c: char| c == '=' || c.is_ascii_digit()).trim());
    let fatal = logged.skip_while(|line| !line.starts_with("FATAL:")).take(2).collect::<Vec<_>>().join(" ");
    let signed = log.lines().chain(stderr.lines()).filter_map(|line| line.strip_prefix("valgrind:"));
    signed.map(str::trim).chain([&*fatal]).find(|said| !said.is_empty()).map(|said| shortened(said.as_bytes()))
}

fn no_report(folder: &Path, record: &StepRecord, (program, under_test): (&str, bool)) -> Reason {
    let (step, said) = (record.name.clone(), last_words(folder, record));
    // Valgrind exits as a shell does, when it is the program that cannot start.
    let cause = said.as_ref().and_then(|said| said.rsplit_once(": ")).map(|(_, cause)| cause.into());
    match (record.exit_status, cause) {
        (Some(126 | 127), Some(cause)) => {
            let help = Some("it must be an executable built for this machine, or a script with a `#!` line".into());
            Reason::NotStarted { step, program: program.into(), cause, help, under_test }
        }
        _ => {
            Reason::Unchecked { what: format!("valgrind left no report of step `{step}`"), said, help: BY_HAND.into() }
        }
    }
}

fn unwatched(hidden: Hidden, program: &str, step: &str) -> Reason {
    let what = format!("valgrind cannot watch the heap of `{program}` in step `{step}`");
    let (what, help) = match hidden {
        Hidden::Static => (
            format!("{what}, which is statically linked"),
            "link it dynamically for memcheck: build it without `-static`",
        ),
        Hidden::Musl => (
            format!("{what}, which is linked with musl"),
            "add `--valgrind=--soname-synonyms=somalloc=NONE`, or build it with glibc",
        ),
        Hidden::Perhaps => (
            format!("valgrind saw no allocation by `{program}` in step `{step}`, which may be statically linked"),
            "gantlet cannot find its file to tell: keep it in the step's folder, and do not remove it",
        ),
        Hidden::Sanitizer => {
            (what, "build it without `-fsanitize` for memcheck; a regular run lets the sanitizer check it")
        }
    };
    // With `said`, the error replaces the program's own failure, since a sanitized program always fails under valgrind.
    let said = (hidden == Hidden::Sanitizer).then(|| "it is built with a sanitizer".into());
    Reason::Unchecked { what, said, help: help.into() }
}

fn cut_off(folder: &Path, record: &StepRecord, program: &str) -> Reason {
    let of = if program.is_empty() { "a process".into() } else { format!("`{program}`") };
    let said = last_words(folder, record);
    let help = match said {
        _ if program.starts_with("valgrind") => "valgrind cannot run under itself: take it out of the script",
        Some(_) => BY_HAND,
        None => "valgrind must see each process end: wait for every child, and kill none with SIGKILL",
    };
    Reason::Unchecked {
        what: format!("valgrind's report of {of} in step `{}` breaks off", record.name),
        said,
        help: help.into(),
    }
}
