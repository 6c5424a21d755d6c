//! The script in a kept folder that repeats one step. `--keep` leaves it for the user, and `gantlet debug` runs it.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::model::{Command, Env, Job, Judging, Method, Product, ResultsFormat, STEP_SCRIPT, Stdin, StepRecord, Word};
use crate::process::scratch::{self, Scratch};
use crate::util::blob::Blob;
use crate::util::text::visible;

const INPUT: &str = "gantlet-step.stdin";
const PIPED: &str = "gantlet-step.piped";
/// Holds a copy of a test program that was built for the run, and goes with it.
const BUILT: &str = "gantlet-step.built";

const FOLDER: &str = r#"gantlet_folder=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd -P) || exit 126"#;
/// The arguments are a command to run the step under. A debugger reads the terminal, so only its program gets the input.
const UNDER: &str = r#"gantlet_redirects=yes
if [ $# -gt 0 ]; then
    gantlet_tool=$(command -v -- "$1") || { printf 'error: cannot find %s\n' "$1" >&2; exit 127; }
    shift
    case $gantlet_tool in /*) ;; */*) gantlet_tool=$PWD/$gantlet_tool ;; esac
    case ${gantlet_tool##*/} in
        gdb | gdb-* | *-gdb)
            gantlet_redirects=
            set -- -iex 'set exec-wrapper /bin/sh -c '\''exec "$@" <"$GANTLET_STDIN"'\'' sh' "$@" ;;
        lldb | lldb-* | *-lldb)
            gantlet_redirects=
            set -- -O "settings set target.input-path \"$GANTLET_STDIN\"" "$@" ;;
    esac
    set -- "$gantlet_tool" "$@"
fi
"#;

/// One step, as its process was started.
struct Step {
    name: String,
    words: Vec<String>,
    env: Env,
    cwd: PathBuf,
    /// None if an interactor talked with it. The user then takes that part.
    stdin: Option<Blob>,
    /// The commands of a pipeline that `stdin` goes through first. What they wrote was never in a file.
    feeders: Vec<(Vec<String>, bool)>,
    merges_stderr: bool,
}

/// The job with a command that fails in place of this one, so that its files stay as that one would find them.
pub fn stopping_before(job: &Job, index: usize) -> Job {
    let mut job = job.clone();
    job.commands[index].words = ["/bin/sh", "-c", "exit 1"].map(Word::new).into();
    job.commands[index].product = Product::Stdout;
    // A script may go on after a failure.
    if matches!(job.judging, Judging::Script(_)) {
        job.commands.truncate(index + 1);
    }
    job
}

/// Writes the script for the step that `records` end at. The job's folder has become `kept`.
pub fn write(job: &Job, records: &[StepRecord], scratch: &Scratch, kept: &Path) -> io::Result<()> {
    let Some(last) = records.last() else { return Ok(()) };
    let stopping = job.collect.stop_before.map(|index| stopping_before(job, index));
    let mut step = match stopping.as_ref().unwrap_or(job).last_command(records) {
        Some(index) => of_command(job, index, scratch.path(), kept)?,
        // A vector's hook.
        None => Step {
            name: last.name.clone(),
            words: last.command.clone(),
            env: job.given.env.clone(),
            cwd: job.cwd(scratch.path()).unwrap_or(scratch.path().into()),
            stdin: Some(Blob::default()),
            feeders: Vec::new(),
            merges_stderr: false,
        },
    };
    step.stdin.iter().try_for_each(|stdin| stdin.copy_to(&mut create(&kept.join(INPUT), 0o600)?))?;
    scratch::remove(&kept.join(PIPED))?;
    if let Some(program) = step.words.iter_mut().find(|word| is_built(Path::new(word), scratch)) {
        Blob::open_untrusted(program.as_ref())?.copy_to(&mut create(&kept.join(BUILT), 0o700)?)?;
        *program = scratch.path().join(BUILT).to_string_lossy().into_owned();
    }
    let text = script(&step, &scratch.path().to_string_lossy(), job.sandbox.is_some());
    create(&kept.join(STEP_SCRIPT), 0o700)?.write_all(text.as_bytes())
}

/// Whether this file is in the folder of another worker, which is where test programs are built.
fn is_built(path: &Path, scratch: &Scratch) -> bool {
    let top = scratch.home().parent().and_then(|base| path.strip_prefix(base).ok()?.iter().next()?.to_str());
    let is_a_home = |id: &str| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    top.and_then(|name| name.strip_prefix("gantlet-")).is_some_and(is_a_home)
        && !path.starts_with(scratch.home())
        && path.is_file()
}

/// The program may have left a link by this name.
fn create(path: &Path, mode: u32) -> io::Result<File> {
    scratch::remove(path)?;
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)
}

fn of_command(job: &Job, index: usize, scratch: &Path, kept: &Path) -> io::Result<Step> {
    let Command { name, merges_stderr, .. } = &job.commands[index];
    let (mut env, mut cwd) = (job.given.env.clone(), job.cwd(scratch).unwrap_or(scratch.into()));
    let mut judging = &job.judging;
    if let Judging::Cases(turns) = judging {
        let top = job.given.cwd.as_deref().map_or(Word::in_submission(Path::new("")), Word::path);
        let turn = (index + turns.len()).checked_sub(job.commands.len()).map(|at| &turns[at]);
        cwd = turn.map_or(&top, |turn| &turn.cwd).resolve(scratch).into();
        env = turn.map_or(env, |turn| turn.env.clone());
        judging = turn.map_or(judging, |turn| &turn.judging);
        env.iter_mut().for_each(|(_, value)| *value = Word::new(&*value).resolve(scratch));
    }
    let results = match judging {
        Judging::Results { format, names_file } => Some((*format, *names_file)),
        Judging::Events { .. } => {
            ResultsFormat::named(name).map(|it| (it, it.is_file_named_in(&job.commands[index].words)))
        }
        _ => None,
    };
    if let Some((format, _)) = results.filter(|(format, names_file)| *names_file || *format != ResultsFormat::Tap) {
        env.push(("RESULTS".into(), format.file().resolve(scratch)));
    }
    let is_piped = |at: &usize| {
        matches!(job.commands[*at].stdin, Stdin::Product) && matches!(job.commands[at - 1].product, Product::Stdout)
    };
    let first = (1..=index).rfind(|at| !is_piped(at)).unwrap_or(0);
    let stdin = match (&job.commands[first].stdin, first.checked_sub(1).map(|before| &job.commands[before].product)) {
        (Stdin::Given, _) => Blob::of(&job.given.stdin)?,
        (Stdin::Own(payload), _) => Blob::of(payload)?,
        (Stdin::Product, Some(Product::SavedStdout(file) | Product::File(file))) => {
            scratch::open_inside(kept, file.resolve(kept).as_ref())?
        }
        _ => Blob::default(),
    };
    let is_interactive = matches!(&job.judging, Judging::Output { expectation, .. }
        if matches!(&expectation.comparison.method, Method::Checker(checker) if checker.is_interactive));
    let stdin = Some(stdin).filter(|_| !is_interactive || index + 1 < job.commands.len());
    let words = |of: &Command| of.words.iter().map(|word| word.resolve_for(scratch, Some(&cwd), false)).collect();
    let feeders = job.commands[first..index].iter().map(|it| (words(it), it.merges_stderr)).collect();
    let words = words(&job.commands[index]);
    Ok(Step { name: name.clone(), words, env, cwd, stdin, feeders, merges_stderr: *merges_stderr })
}

fn script(step: &Step, scratch: &str, was_confined: bool) -> String {
    let callers = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    // A config may have copied a variable of the caller's into the job. The script then names it, and holds no value.
    let is_copied = |value: &str| value.len() >= 8 && step.env.iter().any(|(_, own)| own == value);
    let is_private = |(name, value): &(String, String)| {
        is_variable(name) && !value.starts_with('/') && (is_copied(value) || value.len() >= 4 && names_a_secret(name))
    };
    let mut references: Vec<_> =
        callers.filter(is_private).map(|(name, value)| (value, format!("\"${{{name}?}}\""))).collect();
    references.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    references.insert(0, (scratch.into(), "\"$gantlet_folder\"".into()));
    let quote = |text: &str| quoted(text, &references);
    let pair = |(name, value): &(String, String)| format!(" {}={}", quoted(name, &[]), quote(value));
    let (plain, odd): (Vec<_>, Vec<_>) = step.env.iter().partition(|(name, _)| is_variable(name));

    let mut text = format!("#!/bin/sh\n# Repeats the step `{}`.\n", visible(step.name.as_bytes()));
    text += &format!("# Arguments are a command to run it under, as in `./{STEP_SCRIPT} gdb --args`.\n");
    text += if was_confined { "# The step ran in the sandbox, and this script does NOT confine it.\n" } else { "" };
    let input = match (&step.stdin, step.feeders.is_empty()) {
        (None, _) => "/dev/stdin".into(),
        (_, is_direct) => format!("\"$gantlet_folder/{}\"", if is_direct { INPUT } else { PIPED }),
    };
    text += &format!("{FOLDER}\nexport GANTLET_STDIN={input}\n{UNDER}");
    let line = |words: &[String]| words.iter().map(|word| format!(" {}", quote(word))).collect::<String>();
    let words = line(&step.words);
    let setter =
        if odd.is_empty() { String::new() } else { format!(" env{}", odd.into_iter().map(pair).collect::<String>()) };
    text += &format!("set --{setter} \"$@\"{words}\ncd -- {} || exit 126\n", quote(&step.cwd.to_string_lossy()));
    if !plain.is_empty() {
        text += &format!("export{}\n", plain.into_iter().map(pair).collect::<String>());
    }
    if !step.feeders.is_empty() {
        let feeder =
            |(words, merges): &(Vec<_>, bool)| format!("{setter}{}{}", line(words), if *merges { " 2>&1" } else { "" });
        let pipeline = step.feeders.iter().map(feeder).collect::<Vec<_>>().join(" |");
        text += &format!("{{{pipeline}; }} <\"$gantlet_folder/{INPUT}\" >\"$GANTLET_STDIN\"\n");
    }
    text += if step.stdin.is_some() { "[ -z \"$gantlet_redirects\" ] || exec <\"$GANTLET_STDIN\"\n" } else { "" };
    text + if step.merges_stderr { "exec \"$@\" 2>&1\n" } else { "exec \"$@\"\n" }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
}

fn names_a_secret(name: &str) -> bool {
    ["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "AUTH"].iter().any(|word| name.to_uppercase().contains(word))
}

/// One word for the shell, in which each text of `references` is replaced by what stands for it.
fn quoted(text: &str, references: &[(String, String)]) -> String {
    match references.split_first() {
        _ if text.is_empty() => "''".into(),
        Some(((value, reference), others)) => {
            let piece = |piece: &str| if piece.is_empty() { String::new() } else { quoted(piece, others) };
            text.split(value.as_str()).map(piece).collect::<Vec<_>>().join(reference)
        }
        None => shlex::try_quote(&text.replace('\0', "")).map(String::from).unwrap_or_default(),
    }
}
