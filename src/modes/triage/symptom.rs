//! How a test fails, without the details that change as it shrinks.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Cause, Outcome, StepRecord, Words, base_name};

/// How many of the innermost frames tell two crashes apart.
const FRAMES: usize = 2;
static TELLING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)error|exception|panic|assert|fatal").unwrap());

#[derive(Debug, Clone, PartialEq)]
pub struct Symptom {
    pub cause: Option<Cause>,
    /// The last step's name, with its exit status or its signal.
    ending: Option<(String, Option<i32>, Option<String>)>,
    /// The line of stderr that says what went wrong, without numbers, paths and quoted text.
    message: String,
    /// The innermost places in the program's own code, if stderr has a stack trace.
    pub stack: Vec<String>,
}

impl Symptom {
    pub fn is_wrong_output(&self) -> bool {
        matches!(self.cause, Some(Cause::Mismatch | Cause::Rejected | Cause::Stderr))
    }

    pub fn is_hang(&self) -> bool {
        matches!(self.cause, Some(Cause::Timeout))
    }

    /// Whether it is a failure whatever the right output is, so that no solution is needed to see it.
    pub fn is_crash(&self) -> bool {
        let is_from_shell = matches!(self.ending, Some((_, Some(129..160), _)));
        matches!(self.cause, Some(Cause::Signal | Cause::Timeout | Cause::MemoryLimit))
            || is_from_shell
            || !self.stack.is_empty()
    }

    /// Two programs may word one failure differently, and their steps may have other names.
    pub fn is_like(&self, other: &Self) -> bool {
        let signal = |symptom: &Self| symptom.ending.as_ref().and_then(|(.., signal)| signal.clone());
        self.cause == other.cause && signal(self) == signal(other)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub symptom: Symptom,
    /// The first lines that differ, or else the message with its quoted text.
    pub detail: blake3::Hash,
    /// What the program gave as its output.
    pub output: blake3::Hash,
    /// How many lines came out before it went wrong.
    pub progress: u64,
}

impl Failure {
    /// `test` is the name of the test's file, whose own lines are no part of a stack.
    pub fn of(outcome: &Outcome<Words>, test: &str) -> Self {
        let last = outcome.steps.last();
        let ending = last.map(|step| (step.name.clone(), step.exit_status, step.signal.clone()));
        let mut symptom = Symptom { cause: outcome.why.cause, ending, message: String::new(), stack: Vec::new() };
        let stdout = last.map_or(&[][..], |step| step.stdout.bytes());
        if symptom.is_wrong_output() {
            let differing = [&outcome.expected, &outcome.actual].map(|side| {
                let at = outcome.first_difference.map_or(0, |at| at.offset.saturating_sub(side.offset) as usize);
                let (before, after) = side.bytes().split_at(at.min(side.bytes().len()));
                let is_break = |byte: &u8| *byte == b'\n';
                [before.rsplit(is_break).next(), after.split(is_break).next()].map(Option::unwrap_or_default).concat()
            });
            let (detail, output) = (blake3::hash(&differing.join(&b'\n')), blake3::hash(outcome.actual.bytes()));
            return Self { symptom, detail, output, progress: outcome.first_difference.map_or(0, |at| at.line - 1) };
        }
        let has_ended = matches!(symptom.cause, Some(Cause::Signal | Cause::ExitStatus));
        let stderr = last.filter(|_| has_ended).map(stderr_of).unwrap_or_default();
        let message = message_in(&stderr);
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\B'.*'\B|".*"|`.*[`']|‘.*’"#).unwrap());
        (symptom.message, symptom.stack) = (QUOTED.replace_all(&message, "'").into(), stack_in(&stderr, test));
        // How far a hang or a flood got depends on when it was ended.
        let stdout =
            if last.is_some_and(|step| step.exit_status.is_some() || step.signal.is_some()) { stdout } else { b"" };
        let progress = memchr::memchr_iter(b'\n', stdout).count() as u64;
        Self { symptom, detail: blake3::hash(message.as_bytes()), output: blake3::hash(stdout), progress }
    }
}

/// Some interpreters print their errors to stdout.
fn stderr_of(step: &StepRecord) -> String {
    let stdout = String::from_utf8_lossy(step.stdout.bytes());
    if let Some(last) = stdout.lines().last().filter(|last| step.stderr.size == 0 && TELLING.is_match(last)) {
        return last.into();
    }
    let tail = step.stderr_tail.as_ref().map_or(&[][..], |tail| tail.bytes());
    String::from_utf8_lossy(&[step.stderr.bytes(), tail].join(&b'\n')).into()
}

fn is_innermost_last(stderr: &str) -> bool {
    stderr.contains("Traceback (most recent call last)")
}

fn message_in(stderr: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\S*/\w\S*|\b0x[0-9a-fA-F]+|-?\b[0-9]+").unwrap());
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let line = match is_innermost_last(stderr) {
        true => lines.next_back(),
        false => lines.clone().find(|line| TELLING.is_match(line)).or_else(|| lines.next()),
    };
    VARYING.replace_all(line.unwrap_or_default().trim(), "#").into()
}

/// Reads the traces of the sanitizers, `assert`, Python, Java, Rust, Go and Node.
fn stack_in(stderr: &str, test: &str) -> Vec<String> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        let place = r"([^\s:()]+\.[A-Za-z]+):([0-9]+)";
        let forms = [
            format!(r"(?:^\s*#[0-9]+ .* |^\s+at .*[ (]|^\s+at |^\t| panicked at ){place}"),
            format!(r"{place}(?::[0-9]+: runtime error|: .*Assertion)"),
            r#"^\s*File "([^"]+)", line ([0-9]+)"#.into(),
        ];
        Regex::new(&format!("(?m){}", forms.join("|"))).unwrap()
    });
    let is_programs =
        |file: &str| base_name(file) != test && !file.contains("sanitizer") && !file.contains("/sysdeps/");
    let frames = FRAME.captures_iter(stderr).map(|found| found.extract::<2>().1).filter(|[file, _]| is_programs(file));
    let mut frames: Vec<_> = frames.map(|[file, line]| format!("{file}:{line}")).collect();
    if is_innermost_last(stderr) {
        frames.reverse();
    }
    frames.truncate(FRAMES);
    frames
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_trace_gives_the_programs_innermost_frames() {
        let python = "Traceback (most recent call last):\n  File \"a.py\", line 9, in f\n  File \"b.py\", line 3, in g\nKeyError: 1";
        let asan = "    #0 0x7f in strlen ../libsanitizer/x.inc:3\n    #1 0x55 in show /s/a.c:12:3\n    #2 0x55 in main /s/a.c:40";
        for (stderr, frames) in [
            (python, "b.py:3 a.py:9"),
            (asan, "/s/a.c:12 /s/a.c:40"),
            ("Exception in thread \"main\" X\n\tat a.B.run(B.java:7)", "B.java:7"),
            ("thread 'main' panicked at src/main.rs:2:5:", "src/main.rs:2"),
            ("calc: a.c:5: f: Assertion `x' failed.", "a.c:5"),
            ("Traceback (most recent call last):\n  File \"/x/t.py\", line 1\nNameError", ""),
            ("lib.h:3: error: ';' expected", ""),
        ] {
            assert_eq!(stack_in(stderr, "t.py").join(" "), frames, "{stderr}");
        }
    }

    #[test]
    fn a_message_loses_its_numbers_and_paths() {
        assert_eq!(message_in("warming up\n/tmp/x/t.c:12: error: index -3 at 0x1f"), "# error: index # at #");
    }
}
