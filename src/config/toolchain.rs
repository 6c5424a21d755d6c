//! A toolchain as typed, made fit to run in a scratch folder beside other jobs.
//!
//! Configs assume one test at a time in the config's folder. So each output moves into the job's own folder, every
//! other mention of it follows, and a relative path to something beside the config is made absolute.

use std::path::{Path, PathBuf};

use super::paths::{check_filled_in, check_runnable, locate_executable, under};
use super::reader::Field;
use super::template::{self, Expansion, Role};
use super::tree::Value;
use crate::model::{Piece, Step, Template, Toolchain, Typed, Variable};
use crate::util::problem::Problem;

/// A step as it was typed, in either format.
pub struct TypedStep<'a> {
    pub name: Option<&'a str>,
    pub program: Field<'a>,
    pub arguments: Vec<Field<'a>>,
    pub output: Option<Field<'a>>,
    pub allow_error: bool,
    pub reads_input: bool,
    pub is_piped: bool,
    pub uses_runtime: bool,
}

struct Output {
    /// The ways in which the toolchain may spell its path.
    spellings: Vec<String>,
    path: PathBuf,
    /// Its place in the scratch folder.
    name: String,
    /// The first step that writes it.
    step: usize,
}

struct Builder<'a> {
    root: &'a Path,
    variables: &'a [Variable],
    outputs: Vec<Output>,
    toolchain: Toolchain,
}

pub fn read(root: &Path, name: &str, steps: &[TypedStep], variables: &[Variable]) -> Toolchain {
    let toolchain = Toolchain { name: name.into(), ..Toolchain::default() };
    let mut builder = Builder { root, variables, outputs: Vec::new(), toolchain };
    let outputs: Vec<_> =
        steps.iter().enumerate().map(|(index, step)| builder.declare_output(step.output?, index)).collect();
    for (index, field) in undeclared_outputs(root, steps) {
        builder.declare_output(field, index);
    }
    for (index, (step, output)) in steps.iter().zip(outputs).enumerate() {
        let Some(typed) = step.program.text() else { continue };
        let program = builder.program(step.program, typed);
        let arguments: Vec<_> = step.arguments.iter().flat_map(|field| builder.arguments(*field)).collect();
        let automatic = arguments.iter().any(|argument| argument.uses(Variable::Output));
        builder.toolchain.steps.push(Step {
            name: step.name.unwrap_or_else(|| typed.rsplit('/').next().unwrap_or(typed)).into(),
            program,
            arguments,
            output: output.or_else(|| automatic.then(|| format!("step{}-output", index + 1))),
            allow_error: step.allow_error,
            reads_input: step.reads_input,
            is_piped: step.is_piped,
            typed: Typed {
                program: typed.into(),
                arguments: step.arguments.iter().map(|field| text(field).into()).collect(),
                output: step.output.map(|field| text(&field).into()),
                uses_runtime: step.uses_runtime,
            },
        });
    }
    builder.toolchain
}

/// A value that is not text is reported later, when the step is built.
fn text<'a>(field: &Field<'a>) -> &'a str {
    if let Value::Text(text) = &field.node.value { text } else { "" }
}

fn as_path(field: Field, typed: &str) -> Expansion {
    template::parse_word(field, typed, &[], Role::Path, &|_| false)
}

/// A file counts as an output if a later step names it, and it follows `-o` or does not exist yet. If it stayed beside
/// the config, jobs would share it, or find a stale copy.
fn undeclared_outputs<'a>(root: &Path, steps: &[TypedStep<'a>]) -> Vec<(usize, Field<'a>)> {
    let mut found = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let later = steps[index + 1..].iter().flat_map(|step| step.arguments.iter().chain([&step.program])).map(text);
        for (at, field) in step.arguments.iter().enumerate() {
            let (typed, path) = (text(field), under(root, text(field)));
            // An earlier run may have left `$PWD/a.out` there, and it is still an output.
            let typed = ["$PWD/", "${PWD}/"].iter().find_map(|start| typed.strip_prefix(start)).unwrap_or(typed);
            let follows_option = at > 0 && matches!(text(&step.arguments[at - 1]), "-o" | "--output");
            let is_new = typed.contains('/') && !path.exists() && path.parent().is_some_and(Path::is_dir);
            let is_file =
                !typed.contains('$') && !typed.starts_with('-') && !typed.starts_with("/dev/") && !path.is_dir();
            if (follows_option || is_new) && is_file && later.clone().any(|word| under(root, word) == path) {
                found.push((index, *field));
            }
        }
    }
    found
}

impl Builder<'_> {
    fn declare_output(&mut self, field: Field, step: usize) -> Option<String> {
        let expansion = as_path(field, field.text().filter(|text| !text.is_empty())?);
        let typed = expansion.template.as_text()?;
        let path = under(self.root, typed);
        if let Some(known) = self.outputs.iter().find(|output| output.path == path) {
            return Some(known.name.clone());
        }
        let Some(mut name) = Path::new(typed).file_name().map(|name| name.to_string_lossy().into_owned()) else {
            field.error("bad-value", format!("`{typed}` names no file"), "give the output file's name");
            return None;
        };
        if self.outputs.iter().any(|output| output.name == name) {
            name = format!("output{}/{name}", self.outputs.len() + 1);
        }
        let plain = typed.trim_start_matches("./");
        let mut spellings = vec![path.to_string_lossy().into_owned(), format!("./{plain}"), plain.to_owned()];
        // A bare name already means the scratch folder's file, and may be an ordinary word as well.
        spellings.retain(|spelling| *spelling != name);
        self.outputs.push(Output { spellings, path, name: name.clone(), step });
        Some(name)
    }

    fn output_at(&self, path: &str) -> Option<&Output> {
        self.outputs.iter().find(|output| output.path == under(self.root, path))
    }

    fn program(&mut self, field: Field, typed: &str) -> Template {
        let variables: Vec<_> =
            self.variables.iter().copied().filter(|variable| *variable != Variable::Arguments).collect();
        let role = if self.toolchain.steps.is_empty() { Role::Path } else { Role::LaterProgram };
        let expansion = template::parse_word(field, typed, &variables, role, &|path| self.output_at(path).is_some());
        let checked = check_filled_in(typed, &expansion).and_then(|()| self.locate(&expansion));
        checked.unwrap_or_else(|problem| {
            self.toolchain.problems.push(field.place(problem));
            expansion.template
        })
    }

    fn locate(&self, Expansion { template, .. }: &Expansion) -> Result<Template, Problem> {
        let Some(path) = template.as_text() else { return Ok(template.clone()) };
        if let Some(output) = self.output_at(path).filter(|output| output.step < self.toolchain.steps.len()) {
            return Ok(Template(vec![Piece::Scratch(output.name.clone())]));
        }
        let found = locate_executable(self.root, path);
        // An earlier step may leave a program in the scratch folder without declaring it.
        if found.is_err()
            && !self.toolchain.steps.is_empty()
            && path.strip_prefix("./").is_some_and(|name| !name.contains('/'))
        {
            return Ok(Template(vec![Piece::Scratch(path[2..].into())]));
        }
        let found = found?;
        check_runnable(&found)?;
        Ok(Template::text(found.to_string_lossy()))
    }

    fn arguments(&mut self, field: Field) -> Vec<Template> {
        match field.text() {
            // This folder may mean the config's, or the one that earlier steps wrote to.
            Some(typed @ ("-I." | "-I./" | "-L." | "-L./")) => {
                vec![Template::text(typed), Template::text(format!("{}{}", &typed[..2], self.root.display()))]
            }
            Some(typed) => {
                let is_output = |path: &str| self.output_at(path).is_some();
                let expansion = template::parse_word(field, typed, self.variables, Role::Argument, &is_output);
                vec![self.argument(expansion.template)]
            }
            None => Vec::new(),
        }
    }

    fn argument(&mut self, template: Template) -> Template {
        if let Some(anchored) = template.as_text().and_then(|text| self.anchor(text)) {
            return Template::text(anchored);
        }
        let follow = |piece| if let Piece::Text(text) = piece { self.follow_outputs(&text) } else { vec![piece] };
        Template(template.0.into_iter().flat_map(follow).collect())
    }

    /// The argument with its path made absolute, if it is, or ends in, a relative path to something beside the config.
    fn anchor(&mut self, argument: &str) -> Option<String> {
        let start = match argument.as_bytes() {
            [b'-', b'I' | b'L', ..] => 2,
            [b'-', ..] => argument.find('=')? + 1,
            [b'@', ..] => 1,
            _ => 0,
        };
        let (option, path) = argument.split_at(start);
        let is_output = self.output_at(path).is_some() || self.outputs.iter().any(|output| output.name == path);
        let absolute = under(self.root, path);
        if matches!(path, "" | "." | "./") || path.starts_with('/') || is_output || !absolute.exists() {
            return None;
        }
        if path.contains(['/', '.']) {
            return Some(format!("{option}{}", absolute.display()));
        }
        // `build` may be a folder here or a subcommand. With a link, the word serves as either.
        if !self.toolchain.links.contains(&absolute) {
            self.toolchain.links.push(absolute);
        }
        None
    }

    fn follow_outputs(&self, text: &str) -> Vec<Piece> {
        let in_path = |character: char| character.is_alphanumeric() || "._-/".contains(character);
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (at, _) in text.char_indices() {
            let before = &text[..at];
            let starts_word = !before.ends_with(in_path) || (at == 2 && before.starts_with('-'));
            if at < done || !starts_word {
                continue;
            }
            let mut spellings =
                self.outputs.iter().flat_map(|output| output.spellings.iter().map(move |spelling| (spelling, output)));
            let mention = spellings.find(|(spelling, _)| {
                text[at..].strip_prefix(*spelling).is_some_and(|rest| !rest.starts_with(in_path))
            });
            if let Some((spelling, output)) = mention {
                pieces.extend([Piece::Text(text[done..at].into()), Piece::Scratch(output.name.clone())]);
                done = at + spelling.len();
            }
        }
        pieces.push(Piece::Text(text[done..].into()));
        pieces
    }
}
