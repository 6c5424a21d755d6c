//! Reading typed values from a tree. A bad value is reported and read as absent, so that one problem hides no other.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::keys::Section;
use super::tree::{Entry, Node, Value};
use super::{json, toml};
use crate::util::problem::{Place, Problem, Source};
use crate::util::text::suggest;

/// More problems than this help nobody, and showing each one costs a pass over the text.
const MOST_PROBLEMS: usize = 100;

pub struct Reader {
    pub root: PathBuf,
    pub source: Arc<Source>,
    pub leniency: Leniency,
    tree: Node,
    problems: RefCell<Vec<Problem>>,
    newlines: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Toml,
    Json,
}

/// The rules that a format may relax. By default it relaxes none.
#[derive(Clone, Copy, Default)]
pub struct Leniency {
    /// Reads a value that is not true or false as one of them.
    pub flag: Option<fn(Field) -> Option<bool>>,
    /// A key that is given twice is only a warning.
    pub allows_duplicate_keys: bool,
    /// `$$` is two dollars, and not an escape for one.
    pub keeps_double_dollars: bool,
    /// An argument such as `$PWD/lib` means the caller's file, if that exists.
    pub finds_files_in_pwd: bool,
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
    /// Relative paths in the text will start from `root`.
    pub fn parse(source: Source, syntax: Syntax, root: PathBuf) -> Result<Self, Problem> {
        let source = Arc::new(source);
        let tree = if syntax == Syntax::Toml { toml::parse(&source)? } else { json::parse(&source)? };
        let newlines = memchr::memchr_iter(b'\n', source.text.as_bytes()).collect();
        Ok(Self { root, source, leniency: Leniency::default(), tree, problems: RefCell::default(), newlines })
    }

    pub fn top(&self) -> Field<'_> {
        Field { reader: self, key: "the config", node: &self.tree, env: &[], key_span: &self.tree.span }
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

    /// The warnings. If there is an error, it fails with every problem, and with those in `if_failed` too.
    pub fn finish<'a>(self, if_failed: impl IntoIterator<Item = &'a Problem>) -> Result<Vec<Problem>, Vec<Problem>> {
        let mut problems = self.problems.into_inner();
        let is_usable = problems.iter().all(|problem| problem.is_warning);
        if !is_usable {
            problems.extend(if_failed.into_iter().take(MOST_PROBLEMS).cloned());
        }
        problems.sort_by_key(|problem| problem.place.as_ref().map(|place| place.span.start));
        if is_usable { Ok(problems) } else { Err(problems) }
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
        self.reader.report(problem.at(self.key_location()));
    }

    pub fn key_location(self) -> Place {
        Place { source: self.reader.source.clone(), span: self.key_span.clone() }
    }

    pub fn error(self, code: &str, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.report(Problem::error(code, message, help));
    }

    pub fn key_error(self, code: &str, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.report_key(Problem::error(code, message, help));
    }

    pub fn checked<T>(self, value: Result<T, Problem>) -> Option<T> {
        value.map_err(|problem| self.report(problem)).ok()
    }

    fn mistyped<T>(self, wanted: &str, help: &str) -> Option<T> {
        let key = if self.key.contains(' ') { self.key.into() } else { format!("`{}`", self.key) };
        self.error("bad-type", format!("{key} needs {wanted} here, not {}", self.node.value.kind()), help);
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
        if let Value::Flag(flag) = self.node.value {
            return Some(flag);
        }
        let coerced = self.reader.leniency.flag.and_then(|coerce| coerce(self));
        coerced.or_else(|| self.mistyped("true or false", "write true or false, without quotes"))
    }

    pub fn number(self) -> Option<f64> {
        self.node.value.as_number().or_else(|| self.mistyped("a number", "write a number, without quotes or a unit"))
    }

    /// A value with a syntax of its own, such as a size.
    pub fn parsed<T: std::str::FromStr<Err = Problem>>(self) -> Option<T> {
        match (&self.node.value, self.node.value.as_number()) {
            (_, Some(number)) => self.checked(number.to_string().parse()),
            (Value::Text(_), _) => self.checked(self.text()?.parse()),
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

    /// A table whose keys are the user's own names. If a name is repeated, its last value counts.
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
                // It is an error because the first may be a team or a toolchain, which would vanish unnoticed.
                let is_error = !self.reader.leniency.allows_duplicate_keys && !is_comment(key);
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

    /// As `one_or_more`, where the list may be empty.
    pub fn items(self) -> Vec<Field<'a>> {
        if self.is_list() { self.list().unwrap_or_default() } else { vec![self] }
    }

    fn not_empty(self, fields: Option<Vec<Field<'a>>>, thing: &str) -> Vec<Field<'a>> {
        if fields.as_ref().is_some_and(Vec::is_empty) {
            self.error("empty", format!("`{}` is empty", self.key), format!("add at least one {thing}"));
        }
        fields.unwrap_or_default()
    }

    /// A table whose keys are ours, where any other is an error.
    pub fn section(self, section: &Section) -> Option<Table<'a>> {
        self.table(&section.names(), "key", |_| true)
    }

    /// A table with these `keys`. Any other is reported as an unknown `thing`: as an error if `is_error` says so.
    pub fn table(self, keys: &[&str], thing: &str, is_error: impl Fn(&str) -> bool) -> Option<Table<'a>> {
        let mut entries = self.entries()?;
        let unknown = entries.extract_if(.., |entry| !keys.contains(&entry.key));
        let (errors, warnings): (Vec<_>, Vec<_>) = unknown.partition(|entry| is_error(entry.key));
        for entry in [errors, warnings].into_iter().flat_map(|some| some.into_iter().take(MOST_PROBLEMS)) {
            let help = suggest(entry.key, keys.iter().copied());
            let problem = Problem::error("unknown-key", format!("unknown {thing} `{}`", entry.key), help);
            entry.report_key(Problem { is_warning: !is_error(entry.key), ..problem });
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
            self.field.error("missing-key", format!("`{key}` is missing"), help);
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
            other.key_error("conflicting-declaration", message, "keep one of them");
        }
        Some(first)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.get(key).and_then(Field::flag).unwrap_or(false)
    }

    /// The entries of the table under `key`, whose keys are the user's own names.
    pub fn named(&self, key: &str) -> Vec<Field<'a>> {
        self.get(key).and_then(Field::entries).unwrap_or_default()
    }

    pub fn section(&self, key: &str, section: &Section) -> Option<Table<'a>> {
        self.get(key)?.section(section)
    }
}

/// JSON has no comments, so people write them as keys such as `_comment`.
pub fn is_comment(key: &str) -> bool {
    key.starts_with(['_', '/', '#', '$'])
        || ["comment", "note", "description"].iter().any(|word| letters(key).contains(word))
}

/// A key without its case and its punctuation.
pub fn letters(key: &str) -> String {
    key.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).take(100).collect()
}
