//! Test files in each format, read as discovery reads them.

use std::path::Path;
use std::sync::LazyLock;

use super::{as_on_windows, parts, unless_refused, write};
use crate::config::{self, Dialect};
use crate::discover::posted::{self, Posted};
use crate::discover::{files, script, test_file};
use crate::judge::transcript::{replay, verdict};
use crate::model::{Body, Case, Commands, Convention, Line, Project, Transcript};
use crate::util::text::lines;
use crate::util::tokens;

const CONFIG: &str = r#"
package = "p"
toolchains.run = [{ command = ["true", "$INPUT", "$ARGS"], stdin = true }]
[test]
lit = { dir = "lit", format = "lit", features = ["x"], substitutions = { "%a" = "%s %%", '\bopt\b' = "%a -O" } }
shell = { dir = "shell", format = "lit", shell = "sh" }
cram = { dir = "cram", format = "cram" }
turnt = { dir = "turnt", format = "turnt" }
plain = { dir = "plain" }
[test.lines]
dir = "lines"
comment = ";"
features = ["x"]
[test.lines.expect]
stdout_line = '; out: ?(.*)'
stderr_line = '; err: (.*)'
stdin_line = '; in: (.*)'
args_line = '; args: (.*)'
exit = [{ when = '; err:', code = 70 }, { when = '; exit: (\S+)' }]
diagnostics = { expect = '; error(?<line>@\S+|\^*): (?<message>.*)', actual = '^line (?<line>\d+): ' }
"#;

static PROJECT: LazyLock<(Project, Vec<Case>)> = LazyLock::new(|| {
    for folder in ["lit", "shell", "cram", "turnt", "plain", "lines"] {
        write(format!("{folder}/a.t"), "");
        write(format!("{folder}/a.out"), "1");
    }
    write("gantlet.toml", CONFIG);
    let project = config::load(Path::new("gantlet.toml"), Dialect::Gantlet).unwrap();
    let find = |at: usize| files::find(&project, at, project.targets[at].files().unwrap(), None, &mut Vec::new());
    let cases = (0..project.targets.len()).flat_map(|at| find(at).unwrap()).collect();
    (project, cases)
});

/// Reads a test of this target. Windows' way of saving it changes nothing, and blanking it keeps its lines.
fn read(target: &str, source: &[u8]) -> (Case, &'static Convention) {
    let (project, cases) = &*PROJECT;
    let unread = cases.iter().find(|case| project.targets[case.target].name == target).unwrap();
    let convention = &project.targets[unread.target].files().unwrap().convention;
    let read = |source: &[u8]| {
        write(&unread.identity.path, source);
        test_file::read_again(unread, project, false)
    };
    let case = read(source);
    let blanked = script::without_answers(source, convention);
    if let Some(windows) = as_on_windows(source) {
        let mut same = script::without_answers(&windows, convention).split_off(3);
        same.retain(|byte| *byte != b'\r');
        assert_eq!(same.escape_ascii().to_string(), blanked.escape_ascii().to_string());
        assert_eq!(format!("{case:?}"), format!("{:?}", read(&windows)));
    }
    assert!(case.line <= lines(source).count().max(1));
    let newlines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
    assert_eq!(newlines(&blanked), newlines(source));
    if !convention.format.is_plain() {
        script::split(source, &convention.format);
    }
    (case, convention)
}

pub fn lit(input: &[u8]) {
    read("lit", input);
    read("shell", input);
}

/// A test, and what its first two commands print. Once it is blessed it passes, and has the same commands.
pub fn cram(input: &[u8]) {
    let [source, first, second] = parts(input);
    let Body::File(test) = read("cram", source).0.body else { return };
    let Commands::Cram(old) = test.script.unwrap().commands else { panic!("it is no transcript") };
    let (separator, mut output) = (old.separator(), Vec::new());
    let commands = old.lines().filter(|(_, kind)| matches!(kind, Line::Command(_))).count();
    for count in 0..=commands {
        let printed = [&b""[..], first, second].get(count).copied().unwrap_or_default();
        output.extend(printed);
        output.extend(format!("{separator} {count} {}\n", u8::from(printed.starts_with(b"!"))).bytes());
    }
    // The separator is a hash of the commands, which no real program prints.
    if memchr::memmem::find(input, separator.as_bytes()).is_some() {
        return;
    }
    let replayed = replay(&old, &output, "/tmp/t");
    verdict(&old, &replayed).unwrap();
    let new = Transcript { text: replayed.text.into(), indent: old.indent };
    assert_eq!(old.script(""), new.script(""));
    assert!(!verdict(&new, &replay(&new, &output, "/tmp/t")).unwrap().is_failure());
}

/// Our own directives, turnt's, lines that match a config's patterns, and the tokens that triage sees.
pub fn directives(input: &[u8]) {
    read("turnt", input);
    for target in ["plain", "lines"] {
        let posted = Posted { source: input.into(), stdin: Vec::new(), expected: Vec::new() };
        unless_refused(posted::read(posted, read(target, input).1));
    }
    let spans: Vec<_> = tokens::tokens(input).iter().map(|token| token.span()).collect();
    for spans in [spans, tokens::comments(input, "//")] {
        assert!(spans.is_sorted_by(|a, b| a.end <= b.start) && spans.iter().all(|span| span.end <= input.len()));
    }
}
