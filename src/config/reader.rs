//! Reading typed values from a tree. A bad value is noted and read as absent, so that one problem hides no other.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::keys::Section;
use super::slips;
use super::tree::{Entry, Node, Value};
use crate::model::{Dialect, ErrorNames, Project, Settings};
use crate::util::problem::{Place, Problem, RunError, Source};
use crate::util::text::suggest;

/// Past this many, more problems help nobody, and each costs a pass over the text to show.
const MOST_PROBLEMS: usize = 100;

pub struct Reader {
    pub root: PathBuf,
    pub source: Arc<Source>,
    pub dialect: Dialect,
    problems: RefCell<Vec<Problem>>,
    newlines: Vec<usize>,
}

/// A node, and the key that messages call it by.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub reader: &'a Reader,
    pub key: &'a str,
    pub node: &'a Node,
    /// The variables of the target that it is read for.
    pub env: &'a [(String, String)],
    key_span: &'a Range<usize>,
}

pub struct Table<'a> {
    pub field: Field<'a>,
    pub entries: Vec<Field<'a>>,
}

impl Reader {
    pub fn new(source: Arc<Source>, root: PathBuf) -> Self {
        let newlines = memchr::memchr_iter(b'\n', source.text.as_bytes()).collect();
        Self { root, source, dialect: Dialect::default(), problems: RefCell::default(), newlines }
    }

    pub fn top<'a>(&'a self, node: &'a Node) -> Field<'a> {
        Field { reader: self, key: "the config", node, env: &[], key_span: &node.span }
    }

    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        // A toolchain is read again for each target with variables of its own.
        let span = |problem: &Problem| problem.place.as_ref().map(|place| place.span.clone());
        let is_new = problems.iter().all(|known| known.message != problem.message || span(known) != span(&problem));
        if is_new && problems.iter().filter(|known| known.is_warning == problem.is_warning).count() < MOST_PROBLEMS {
            problems.push(problem);
        }
    }

    /// A config that is refused anyway also lists the programs that it lacks.
    pub fn finish(self, project: Project) -> Result<Project, RunError> {
        let mut problems = self.problems.into_inner();
        let usable = problems.iter().all(|problem| problem.is_warning);
        if !usable {
            problems.extend(project.unready().take(MOST_PROBLEMS).cloned());
        }
        problems.sort_by_key(|problem| problem.place.as_ref().map(|place| place.span.start));
        if usable { Ok(Project { warnings: problems, ..project }) } else { Err(RunError::Config(problems)) }
    }
}

impl<'a> Field<'a> {
    /// `problem`, placed at this value.
    pub fn place(self, problem: Problem) -> Problem {
        problem.at(self.location())
    }

    pub fn location(self) -> Place {
        let Range { start, end } = self.node.span;
        // For a value of many lines, its first character is enough.
        let end = if self.reader.source.text[start..end].contains('\n') { start } else { end };
        Place { source: self.reader.source.clone(), span: start..end }
    }

    pub fn with_env(self, env: &'a [(String, String)]) -> Self {
        Self { env, ..self }
    }

    /// The line of its key.
    pub fn line(self) -> usize {
        self.reader.newlines.partition_point(|at| *at < self.key_span.start) + 1
    }

    pub fn is_list(self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    pub fn is_table(self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    pub fn is_flag(self) -> bool {
        matches!(self.node.value, Value::Flag(_))
    }

    pub fn report(self, problem: Problem) {
        self.reader.report(self.place(problem));
    }

    pub fn report_key(self, problem: Problem) {
        self.reader.report(problem.at(Place { source: self.reader.source.clone(), span: self.key_span.clone() }));
    }

    pub fn checked<T>(self, value: Result<T, Problem>) -> Option<T> {
        value.map_err(|problem| self.report(problem)).ok()
    }

    fn mistyped<T>(self, wanted: &str, help: &str) -> Option<T> {
        let key = if self.key.contains(' ') { self.key.into() } else { format!("`{}`", self.key) };
        self.report(Problem::error(
            "bad-type",
            format!("{key} needs {wanted} here, not {}", self.node.value.kind()),
            help,
        ));
        None
    }

    pub fn text(self) -> Option<&'a str> {
        match &self.node.value {
            Value::Text(text) if text.contains('\0') => {
                self.checked(Err(Problem::error("bad-type", "this text holds a NUL", "remove the NUL")))
            }
            Value::Text(text) => Some(text),
            _ => self.mistyped("text", "write one value, in double quotes"),
        }
    }

    pub fn flag(self) -> Option<bool> {
        match self.node.value {
            Value::Flag(flag) => Some(flag),
            Value::Number(number) if self.reader.dialect == Dialect::DragonRunner => Some(number != 0.0),
            Value::Text(ref text) if self.reader.dialect == Dialect::DragonRunner => {
                let message = format!("`{}` counts as {}, as it does in dragon-runner", self.key, !text.is_empty());
                self.report(Problem::error("bad-type", message, "write true or false, without quotes").into_warning());
                Some(!text.is_empty())
            }
            _ => self.mistyped("true or false", "write true or false, without quotes"),
        }
    }

    pub fn number(self) -> Option<f64> {
        match self.node.value {
            Value::Number(number) => Some(number),
            _ => self.mistyped("a number", "write a number, without quotes or a unit"),
        }
    }

    /// A value with a spelling of its own, such as a size.
    pub fn parsed<T: std::str::FromStr<Err = Problem>>(self) -> Option<T> {
        match self.node.value {
            Value::Number(number) => self.checked(number.to_string().parse()),
            Value::Text(_) => self.checked(self.text()?.parse()),
            _ => self.mistyped("a number or text", "write one value, with any text in double quotes"),
        }
    }

    pub fn list(self) -> Option<Vec<Field<'a>>> {
        match &self.node.value {
            Value::List(nodes) => Some(nodes.iter().map(|node| Field { node, ..self }).collect()),
            _ => self.mistyped("a list", "put the items in square brackets, with commas between them"),
        }
    }

    pub fn texts(self) -> Option<Vec<String>> {
        Some(self.list()?.into_iter().filter_map(Field::text).map(String::from).collect())
    }

    /// The value under `key`, if this is a table that has one. Nothing is checked.
    pub fn find(self, key: &str) -> Option<Field<'a>> {
        let Value::Table(entries) = &self.node.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| self.child(entry))
    }

    fn child(self, Entry { key, span, node }: &'a Entry) -> Field<'a> {
        Field { key, node, key_span: span, ..self }
    }

    /// A table whose keys are the user's own names. Of two with one name, the later stands, as in dragon-runner.
    pub fn entries(self) -> Option<Vec<Field<'a>>> {
        let Value::Table(entries) = &self.node.value else {
            return self.mistyped("a table", "put names and their values in braces");
        };
        let (mut fields, mut seen) = (Vec::new(), HashMap::new());
        for entry in entries {
            let (field, key) = (self.child(entry), &entry.key);
            let index = *seen.entry(key).or_insert(fields.len());
            if index == fields.len() {
                fields.push(field);
            } else {
                // The first may be a team or a toolchain, which would vanish.
                let is_error = self.reader.dialect == Dialect::Gantlet && !slips::is_remark(key);
                let message = format!("`{key}` is given twice, and only this one would count");
                let problem = Problem::error("duplicate-key", message, "remove or rename one");
                field.report_key(if is_error { problem } else { problem.into_warning() });
                fields[index] = field;
            }
        }
        Some(fields)
    }

    /// As `entries`, where there must be at least one `thing`.
    pub fn some_entries(self, thing: &str) -> Vec<Field<'a>> {
        self.not_empty(self.entries(), thing)
    }

    pub fn some_items(self, thing: &str) -> Vec<Field<'a>> {
        self.not_empty(self.list(), thing)
    }

    /// As `some_items`, where one alone needs no brackets.
    pub fn one_or_more(self, thing: &str) -> Vec<Field<'a>> {
        if self.is_list() { self.some_items(thing) } else { vec![self] }
    }

    fn not_empty(self, fields: Option<Vec<Field<'a>>>, thing: &str) -> Vec<Field<'a>> {
        if fields.as_ref().is_some_and(Vec::is_empty) {
            self.report(Problem::error(
                "empty",
                format!("`{}` is empty", self.key),
                format!("add at least one {thing}"),
            ));
        }
        fields.unwrap_or_default()
    }

    /// A table whose keys are ours, where any other is an error.
    pub fn section(self, section: &Section) -> Option<Table<'a>> {
        self.closed(&section.names())
    }

    pub fn closed(self, keys: &[&str]) -> Option<Table<'a>> {
        self.with_keys(keys, |_| true)
    }

    /// As `section`, for a format whose real files hold other keys too.
    pub fn table(self, keys: &[&str]) -> Option<Table<'a>> {
        self.with_keys(keys, |entry| self.reader.dialect == Dialect::Gantlet && slips::is_weighty(entry, keys))
    }

    fn with_keys(self, keys: &[&str], is_refused: impl Fn(Field) -> bool) -> Option<Table<'a>> {
        let mut entries = self.entries()?;
        let unknown = entries.extract_if(.., |entry| !keys.contains(&entry.key));
        let (refused, harmless): (Vec<_>, Vec<_>) = unknown.partition(|entry| is_refused(*entry));
        for entry in [refused, harmless].into_iter().flat_map(|some| some.into_iter().take(MOST_PROBLEMS)) {
            let (message, help) = (format!("unknown key `{}`", entry.key), suggest(entry.key, keys.iter().copied()));
            entry
                .report_key(Problem { is_warning: !is_refused(entry), ..Problem::error("unknown-key", message, help) });
        }
        Some(Table { field: self, entries })
    }
}

impl<'a> Table<'a> {
    /// A null counts as absent.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.entries.iter().copied().find(|entry| entry.key == key && !matches!(entry.node.value, Value::Null))
    }

    pub fn require(&self, key: &str, example: &str) -> Option<Field<'a>> {
        let found = self.get(key);
        if found.is_none() {
            let help = format!("add it, such as {example}");
            self.field.report(Problem::error("missing-key", format!("`{key}` is missing"), help));
        }
        found
    }

    /// The first of `keys` that is given. Any other conflicts with it, because of `why`.
    pub fn one_of(&self, keys: &[&str], why: &str) -> Option<Field<'a>> {
        let mut given =
            self.entries.iter().filter_map(|entry| self.get(entry.key).filter(|_| keys.contains(&entry.key)));
        let first = given.next()?;
        for other in given {
            let message = format!("`{}` conflicts with `{}` on line {}: {why}", other.key, first.key, first.line());
            other.report_key(Problem::error("conflicting-declaration", message, "keep one of them"));
        }
        Some(first)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).and_then(Field::flag).unwrap_or(false)
    }

    pub fn settings(&self, [timeout, output_limit, error_match]: [&str; 3]) -> Settings {
        Settings {
            timeout: self.get(timeout).and_then(Field::parsed),
            output_limit: self.get(output_limit).and_then(Field::parsed),
            error_match: self.get(error_match).and_then(Field::parsed),
        }
    }

    pub fn error_names(&self, [runtime, lineless]: [&str; 2]) -> ErrorNames {
        let usual = ErrorNames::default();
        ErrorNames {
            runtime: self.get(runtime).and_then(Field::texts).unwrap_or(usual.runtime),
            lineless: self.get(lineless).and_then(Field::texts).unwrap_or(usual.lineless),
        }
    }
}
