//! A test taken apart into what can shrink and what must stay, and put together again in its suite's convention.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use super::reduce::edit::apply;
use crate::discover::directives::{self, Kind};
use crate::discover::{overrides, script, stated, test_file};
use crate::model::{
    Authors, Body, Case, Convention, FileTest, Files, Identity, OutputRule, Override, Project, Stated, Stream,
};
use crate::snapshot::{self, Objection};
use crate::util::blob::Blob;
use crate::util::files::{entries, folded, real_path};
use crate::util::text::{json, lines, visible};
use crate::util::tokens::tokens;

/// A larger program or input is not shrunk.
pub const LARGEST: usize = 1 << 20;
const MOST_NEIGHBOURS: usize = 100;

/// What a run is given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub source: Vec<u8>,
    pub stdin: Vec<u8>,
}

impl Program {
    pub fn token_count(&self) -> usize {
        tokens(&self.source).len() + tokens(&self.stdin).len()
    }
}

pub struct Test {
    pub case: Arc<Case>,
    pub program: Program,
    /// Its own file is its stdin.
    pub feeds_itself: bool,
    /// A hash of all that decides a run of it, other than its program.
    pub context: blake3::Hash,
    /// The lines that say how it runs and ends, which every smaller test keeps.
    kept: Vec<u8>,
    /// What a line of directives starts with, such as `#//`.
    lead: Vec<u8>,
    /// The folder that its steps run in, if its target names one.
    cwd: Option<PathBuf>,
}

impl Test {
    /// None if it is not a test file, is too large, or has answers that no solution could give for a candidate.
    pub fn read(case: &Arc<Case>, project: &Project) -> Option<Self> {
        let (Body::File(file), Some(files)) = (&case.body, project.targets[case.target].files()) else { return None };
        let expectation = &file.expectation;
        let has_diagnostics = expectation.diagnostics.iter().any(|rule| !rule.expected.is_empty());
        (expectation.files.is_empty() && !has_diagnostics && !files.convention.is_interactive()).then_some(())?;
        let path = Path::new(&case.identity.path);
        let feeds_itself = file.stdin.file().is_some_and(|input| real_path(input) == real_path(path));
        let stdin = Blob::of(&file.stdin).ok().filter(|stdin| stdin.size() <= LARGEST as u64)?;
        let stdin = if feeds_itself { Vec::new() } else { stdin.read_all().ok()?.into_owned() };
        let whole = test_file::source(path).ok().filter(|source| source.len() <= LARGEST)?;
        let (source, kept, lead) = split(&whole, &files.convention);
        let judging = (&expectation.end, expectation.rule, &expectation.comparison);
        let given =
            (&file.arguments, file.script.as_ref().map(|_| &kept), overrides::env(case, project, Authors::Owner));
        // A message on stderr often has the test's name in it.
        let name = (files.convention.merges_stderr || file.script.is_some()).then_some(path.file_name());
        let context = json(&(case.target, path.extension(), path.parent(), name, given, judging));
        let cwd = project.targets[case.target].shared.cwd.clone();
        let (program, context) = (Program { source, stdin }, blake3::hash(context.as_bytes()));
        Some(Self { case: case.clone(), program, feeds_itself, context, kept, lead, cwd })
    }

    pub fn file(&self) -> &FileTest {
        let Body::File(file) = &self.case.body else { unreachable!("only a test file is read") };
        file
    }

    /// The files near it that it names, or that those name, as an `include` or an `import` does.
    pub fn neighbours(&self) -> Vec<PathBuf> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w./-]*[A-Za-z]\w*").unwrap());
        let path = Path::new(&self.case.identity.path);
        let (mut found, mut unread) = (BTreeSet::new(), vec![(path.to_path_buf(), self.program.source.clone())]);
        let (cwd, words) = (self.cwd.as_deref().or(path.parent()), &self.file().arguments);
        let given =
            words.iter().filter(|word| !word.starts_with('/')).filter_map(|word| Some(folded(&cwd?.join(word))));
        found.extend(given.filter(|file| file.is_file() && file != path).take(MOST_NEIGHBOURS));
        while let Some((file, text)) = unread.pop() {
            let folder = file.parent().unwrap_or(&file);
            let names: BTreeSet<_> =
                NAME.find_iter(&text).filter_map(|it| std::str::from_utf8(it.as_bytes()).ok()).collect();
            let by_path = names
                .iter()
                .filter(|name| name.contains('.') && !name.starts_with('/'))
                .map(|it| folded(&folder.join(it)));
            let relative = names.iter().filter(|name| !name.starts_with('/'));
            let by_path = by_path.chain(relative.filter_map(|name| Some(folded(&self.cwd.as_ref()?.join(name)))));
            let is_named =
                |it: &PathBuf| it.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| names.contains(stem));
            let by_stem = entries(folder).unwrap_or_default().into_iter().filter(is_named);
            for near in by_path.filter(|it| it.is_file()).chain(by_stem).filter(|near| !path.starts_with(near)) {
                if found.len() < MOST_NEIGHBOURS && found.insert(near.clone()) {
                    let text = Blob::open(&near).and_then(|blob| Ok(blob.read(0, LARGEST)?.into_owned()));
                    unread.extend(text.map(|text| (near, text)));
                }
            }
        }
        found.into_iter().collect()
    }

    /// A comment for each override that the test needs, and would lose at this path.
    fn lost_overrides(&self, path: &Path, files: &Files, project: &Project) -> Vec<u8> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let id = path.strip_prefix(&files.folder).map_or(name.clone(), |id| id.to_string_lossy().into());
        let identity = Arc::new(Identity { id, name, ..(*self.case.identity).clone() });
        let moved = Case { identity, body: Body::Unread(path.into()), ..*self.case };
        let [before, after] = [&*self.case, &moved].map(|case| overrides::in_force(case, project, Authors::Owner));
        let is_needed = |it: &&Override| it.changes_process() || it.toolchains.is_some() || !it.redactions.is_empty();
        let lost = before.into_iter().filter(is_needed).filter(|it| !after.iter().any(|kept| std::ptr::eq(*kept, *it)));
        let note = |it: &Override| {
            format!(" In the config, give this test the override of {}\n", visible(it.pattern.as_bytes()))
        };
        lost.flat_map(|it| [&self.lead, note(it).as_bytes()].concat()).collect()
    }

    /// The files of a whole test at `path`, which runs this program and expects these outputs. The test comes last.
    pub fn written(
        &self,
        program: &Program,
        outputs: Vec<(Stream, Vec<u8>)>,
        path: &Path,
        project: &Project,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>, Objection> {
        let files = project.targets[self.case.target].files().expect("it is a test file");
        let identity = Identity { path: path.to_string_lossy().into(), ..(*self.case.identity).clone() };
        let case = Case { identity: Arc::new(identity), body: Body::Unread(path.into()), ..*self.case };
        let (mut source, mut writes) = (with_line_end(program.source.clone()), Vec::new());
        source.extend(self.lost_overrides(path, files, project));
        source.extend(&self.kept);
        if matches!(&files.convention.stdout, Some(Stated::Sibling(name)) if stated::sibling(path, name) == path) {
            return Err(Objection::new("that is the name of an expected output", "end it as the test's name ends"));
        }
        if files.convention.format.is_script() {
            // A transcript is its own expected output, and a lit test has none.
            return Ok(vec![(path.into(), outputs.into_iter().next().map_or(source, |(_, transcript)| transcript))]);
        }
        // Without a solution, nothing is known to be expected.
        let outputs = if outputs.is_empty() { vec![(Stream::Output, Vec::new())] } else { outputs };
        let states_output = self.file().expectation.rule == OutputRule::Compared;
        for (stream, output) in outputs.into_iter().filter(|(stream, _)| states_output || *stream == Stream::Stderr) {
            for (file, content) in snapshot::expecting(&case, files, &source, &stream, output)? {
                if file == path { source = content } else { writes.push((file, content)) }
            }
        }
        match (&files.convention.stdin, &program.stdin) {
            (_, stdin) if stdin.is_empty() => {}
            (Some(Stated::Sibling(name)), stdin) => writes.push((stated::sibling(path, name), stdin.clone())),
            (Some(Stated::Lines(pattern)), stdin) => {
                let laid_out = snapshot::pattern_lines(&source, &files.convention.comment, pattern, stdin);
                source = laid_out
                    .map_err(|why| Objection::new(format!("`stdin_line` cannot state its input: {why}"), ""))?
                    .source;
            }
            (None, stdin) if snapshot::unfit(stdin).is_none() => {
                source = with_line_end(source);
                source.extend(stdin.split(|byte| *byte == b'\n').flat_map(|line| self.directive(Kind::Input, line)));
            }
            (None, stdin) => {
                let name = format!("{}.ins", path.file_name().unwrap_or_default().display());
                source = [with_line_end(source), self.directive(Kind::InputFile, name.as_bytes())].concat();
                writes.push((path.with_file_name(name), stdin.clone()));
            }
        }
        writes.push((path.into(), source));
        Ok(writes)
    }

    fn directive(&self, kind: Kind, text: &[u8]) -> Vec<u8> {
        [&self.lead, kind.spelling().as_bytes(), text, b"\n"].concat()
    }
}

fn with_line_end(mut text: Vec<u8>) -> Vec<u8> {
    text.extend(text.last().filter(|last| **last != b'\n').map(|_| b'\n'));
    text
}

/// The program without its directives, the directives to keep, and what a line of them starts with.
pub fn split(source: &[u8], convention: &Convention) -> (Vec<u8>, Vec<u8>, Vec<u8>) {
    fn lines_of(stated: &Option<Stated>) -> Option<&crate::model::Pattern> {
        if let Some(Stated::Lines(pattern)) = stated { Some(pattern) } else { None }
    }
    let marker = convention.comment.as_bytes();
    if !convention.format.is_plain() {
        let (program, kept) = script::split(source, &convention.format);
        return (program, kept, marker.into());
    }
    let found: Vec<_> =
        directives::of(source, convention).into_iter().filter(|it| it.kind.has_effect(convention)).collect();
    let rewritten = [lines_of(&convention.stdout), lines_of(&convention.stdin)];
    let rules = convention.exit.iter().flatten().map(|rule| rule.when.as_ref());
    let standing: Vec<_> =
        rules.chain([lines_of(&convention.stderr), convention.arguments.as_ref()]).flatten().collect();
    let (mut cuts, mut kept, mut lead) = (Vec::<(Range<usize>, _)>::new(), Vec::new(), None);
    for (line, number) in lines(source).zip(1..) {
        let kind = found.binary_search_by_key(&number, |it| it.line).ok().map(|at| found[at].kind);
        let stands = standing.iter().find_map(|pattern| pattern.captures(line));
        let is_kept = stands.is_some() || matches!(kind, Some(Kind::Arguments | Kind::Timeout | Kind::Labels));
        let matched = stands.or_else(|| rewritten.iter().flatten().find_map(|pattern| pattern.captures(line)));
        // The comment is the last one that starts no later than the directive.
        let latest = match (matched, kind) {
            (Some(groups), _) => {
                groups.get_match().start()
                    + groups.get_match().as_bytes().iter().take_while(|it| it.is_ascii_whitespace()).count()
                    + marker.len()
            }
            (None, Some(kind)) => memchr::memmem::find(line, kind.spelling().as_bytes()).unwrap_or(line.len()),
            (None, None) => continue,
        };
        let Some(at) = memchr::memmem::rfind(&line[..latest.min(line.len())], marker) else { continue };
        // The marker may follow the language's own, as in `#//`.
        let at = at - line[..at].iter().rev().take_while(|byte| b"#/".contains(byte)).count();
        let at = if line[..at].iter().all(|byte| b" \t#;%-/".contains(byte)) { 0 } else { at };
        let comment = line[at..].trim_ascii_start();
        let own_lead = &comment[..memchr::memmem::find(comment, marker).unwrap_or(0) + marker.len()];
        // One line of expected output stays, so that the new ones are written in its style.
        let is_model = kind == Some(Kind::Check) && lead.is_none();
        if is_kept || is_model {
            kept.extend([comment, b"\n"].concat());
        }
        lead = lead.or(is_model.then(|| own_lead.to_vec()));
        let start = line.as_ptr().addr() - source.as_ptr().addr();
        cuts.push((start + at..start + line.len(), Vec::new()));
    }
    (apply(source, &cuts), kept, lead.unwrap_or(marker.into()))
}
