//! Each job's profile: what it needs to be shown, and what must be kept from it.

mod layout;
mod managers;
mod secrets;
mod tools;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::discover::{files, script, test_file};
use crate::model::{
    Case, Cases, Commands, Executable, Format, Hole, Job, Options, Planned, Profile, Program, Project, Protection,
    SandboxMode, Setup, Source, Target, Template, TestCopy, Variable, Word,
};
use crate::schedule::Pool;
use crate::util::files::{entries, folded, real_path};
use crate::util::problem::Problem;
use secrets::Secrets;
pub use secrets::outside_paths;
use tools::Tools;

/// An executable's name, a toolchain's, and the place of a target that has neither.
type BundleKey = (Option<String>, Option<String>, Option<usize>);

pub struct Confinement {
    pub protection: Protection,
    project: Arc<Project>,
    /// What every job's profile starts from.
    common: Profile,
    /// What the mode adds to each job's command.
    wrapper: Vec<Word>,
    tools: Tools,
    on_path: Vec<PathBuf>,
    secrets: Secrets,
    /// For each target, the files that `exclude_if` calls helpers.
    helpers: Vec<Vec<PathBuf>>,
    profiles: Mutex<HashMap<BundleKey, Arc<Profile>>>,
}

impl Confinement {
    /// None if the sandbox is off.
    pub fn new(
        project: &Arc<Project>,
        options: &Options,
        pool: &Pool,
        warnings: &mut Vec<Problem>,
    ) -> Result<Option<Self>, Problem> {
        let config = &project.sandbox;
        let mode = options.sandbox.or(config.mode).unwrap_or(if options.rules.is_untrusted {
            SandboxMode::Auto
        } else {
            SandboxMode::Off
        });
        let must_confine = options.rules.gives_marks && !config.allows_unconfined();
        let refuse = |why: &str, fix: &str| {
            let message = format!("{why}, so a program could read the answers or change your files");
            let help = format!(
                "{fix}; to give marks all the same, put {}",
                config.spelling.setting("allow_unconfined", "true")
            );
            Err(Problem::error("no-sandbox", message, help))
        };
        if mode == SandboxMode::Off {
            return if must_confine { refuse("the sandbox is off", "leave out `--sandbox off`") } else { Ok(None) };
        }
        let (protection, secrets) = (protection(mode, pool, warnings)?, Secrets::new(project, options, warnings));
        if must_confine && !protection.layers.fit_for_marks() {
            let fix = "grade on Linux with user namespaces allowed, or with Landlock and seccomp";
            return refuse("this machine cannot confine programs", fix);
        }
        let common = Profile {
            layers: protection.layers,
            read: config.read.iter().filter_map(Template::as_text).map(PathBuf::from).collect(),
            write: config.write.clone(),
            env: config.env.clone(),
            limits: if options.rules.doubles_memory { config.limits.under_valgrind() } else { config.limits },
            spelling: config.spelling,
            ..Profile::default()
        };
        let wrapper = options.rules.tools.clone();
        let (project, tools) = (project.clone(), Tools::new(project));
        let on_path = tools.on_path().into_iter().filter(|path| !secrets.is_hidden(path)).collect();
        // A link could lead to anything.
        let helpers_of = |own| files::helpers(&project, own).into_iter().filter(|path| !path.is_symlink()).collect();
        let helpers = project.targets.iter().map(|target| target.files().map_or(Vec::new(), helpers_of)).collect();
        Ok(Some(Self {
            helpers,
            protection,
            project,
            common,
            wrapper,
            on_path,
            tools,
            secrets,
            profiles: Mutex::default(),
        }))
    }

    /// `store` holds the programs that were built for the run.
    pub fn of_planned(&self, Planned { setup, case, .. }: &Planned, store: Option<&Path>) -> Arc<Profile> {
        let target = (!case.is_file()).then_some(case.target);
        let key = (setup.bundle.executable.clone(), setup.bundle.toolchain.clone(), target);
        let make = || match target {
            Some(target) => self.of_target(target, store, false),
            None => self.of_bundle(setup),
        };
        let mut profile = self.profiles.lock().unwrap().entry(key).or_insert_with(make).clone();
        let inputs = self.inputs_of(case);
        if !inputs.is_empty() {
            Arc::make_mut(&mut profile).read.extend(inputs);
        }
        profile
    }

    /// The files that a test's own commands give to the program. Only a trusted test has commands.
    fn inputs_of<'a>(&self, case: &'a Case) -> Vec<PathBuf> {
        let Some(own) = self.project.targets[case.target].files() else { return Vec::new() };
        // Another test has answers of its own.
        let holds_tests = |path| {
            files::find(&self.project, case.target, own, Some(path), &mut Vec::new()).is_ok_and(|it| !it.is_empty())
        };
        let is_fit = |path: &&'a PathBuf| real_path(path).starts_with(real_path(&own.folder)) && !holds_tests(path);
        case.script().iter().flat_map(|script| &script.inputs).filter(is_fit).cloned().collect()
    }

    /// Refuses a test whose commands would show the program a file that may hold an answer.
    pub fn check_answers(&self, case: &Case) -> Result<(), Problem> {
        let Some(script) = case.script().filter(|it| !it.possible_answers.is_empty()) else { return Ok(()) };
        let within = |path: &Path, shown: &[PathBuf]| shown.iter().any(|it| real_path(path).starts_with(real_path(it)));
        let inputs = self.inputs_of(case);
        let is_exposed = |path: &&PathBuf| within(path, &inputs) && !within(path, &self.common.read);
        let Some(path) = script.possible_answers.iter().find(is_exposed) else { return Ok(()) };
        let (test, file) = (&case.identity.id, path.strip_prefix(&self.project.root).unwrap_or(path).display());
        let message =
            format!("a student's program could read `{file}` in the test `{test}`, and it may hold an answer");
        let how = match script.commands {
            Commands::Cram(_) => "put that in the transcript as the expected output",
            _ => {
                "keep that in a folder with no inputs, and name it only in a `diff` or `FileCheck` that ends its pipeline"
            }
        };
        let allow = self.common.spelling.setting("read", &format!("[\"{file}\"]"));
        Err(Problem::error(
            "readable-answer",
            message,
            format!("if it holds an answer, {how}; if it holds none, put {allow}"),
        ))
    }

    /// The words of the config by which tests with their own commands may find programs.
    fn words_for_scripts(&self, target: &Target) -> Vec<String> {
        let root = self.project.root.to_string_lossy();
        let (shell, values) = match target.files().map(|files| &files.convention.format) {
            Some(Format::Lit { substitutions, shell }) => (shell.as_deref().unwrap_or_default(), &substitutions[..]),
            Some(Format::Cram { shell, .. }) => (&shell[..], &[][..]),
            Some(Format::Turnt { .. }) => Default::default(),
            _ => return Vec::new(),
        };
        let substituted = values.iter().flat_map(|(_, value)| value.split_whitespace());
        let folders = target.shared.env.iter().filter(|(name, _)| name == "PATH").flat_map(|(_, list)| list.split(':'));
        let own_folders = folders.filter(|folder| Path::new(folder).starts_with(&self.project.root));
        let programs = own_folders.flat_map(|folder| entries(folder.as_ref()).unwrap_or_default());
        let substituted = substituted.map(|word| word.replace(Hole::ConfigFolder.mark(), &root));
        substituted.chain(shell.iter().cloned()).chain(programs.map(|it| it.to_string_lossy().into())).collect()
    }

    /// Only the config's own words count. A test's arguments and a listing's names could ask for anything.
    fn of_bundle(&self, setup: &Setup) -> Arc<Profile> {
        let forms = self.project.forms_of(&setup.toolchain);
        let (mut read, mut own): (Vec<_>, _) = (forms.iter().flat_map(|form| form.links.clone()).collect(), Vec::new());
        let value_of = |variable| value_of(setup, variable);
        let runtime_folder = value_of(Variable::RuntimeFolder).map(|folder| Path::new(folder.text()));
        for step in forms.iter().flat_map(|form| &form.steps) {
            for word in std::iter::once(&step.program).chain(&step.arguments) {
                let paths = self.tools.named_in(word.fill(value_of).text());
                match word.uses(Variable::Exe) || word.uses(Variable::RuntimeFolder) {
                    // Teams may share the folder of their runtimes.
                    true => own.extend(paths.into_iter().filter(|path| Some(path.as_path()) != runtime_folder)),
                    false => read.extend(paths.iter().flat_map(|path| self.tools.needed_by(path))),
                }
            }
        }
        for (target, helpers) in self.project.targets.iter().zip(&self.helpers) {
            if target.files().is_some_and(|files| files.runs_under(&setup.toolchain.name)) {
                let mut tools = self.needed_by(self.words_for_scripts(target).iter().map(String::as_str));
                tools.retain(|path| setup.source.iter().all(|own| !self.secrets.is_of_another(path, &own.path)));
                read.extend(tools);
                own.extend(helpers.iter().cloned());
            }
        }
        if let Some(executable) = &setup.source {
            self.add_own(setup, executable, &mut read, &mut own);
        }
        let executable = setup.source.as_ref().map(|executable| executable.path.clone());
        let mut profile = self.finish(read, own, Vec::new(), executable.as_deref());
        Arc::make_mut(&mut profile).executable = executable.filter(|path| !tools::in_system(path));
        profile
    }

    /// Adds the executable's files to `own`, and its interpreter's to `read`.
    fn add_own(&self, setup: &Setup, executable: &Executable, read: &mut Vec<PathBuf>, own: &mut Vec<PathBuf>) {
        let asked = self.project.sandbox.read.iter().filter(|path| path.as_text().is_none());
        own.extend(
            asked
                .map(|path| folded(path.fill(|it| value_of(setup, it)).text().as_ref()))
                .filter(|path| path.is_absolute()),
        );
        own.extend(secrets::parts(executable).cloned());
        own.extend(self.folder_of_modules(executable));
        // The linker wants this name, whatever version the config names.
        own.extend(
            setup.runtime.iter().map(|(folder, name)| format!("{}/lib{}.so", folder.text(), name.text()).into()),
        );
        own.retain(|path| !self.secrets.links_out(path, executable));
        if own.contains(&executable.path) {
            read.extend(
                self.tools.installed_for(&executable.path, |tool| self.secrets.is_of_another(tool, &executable.path)),
            );
        }
    }

    /// Python and Java find the rest of a program beside its main file. So a folder that holds no other is its own.
    fn folder_of_modules(&self, executable: &Executable) -> Option<PathBuf> {
        let has_modules = ["py", "java", "class"].iter().any(|it| executable.path.extension() == Some(it.as_ref()));
        let folder = self.project.folder_of(executable);
        if !has_modules || executable.checkout.is_some() || self.tools.is_shared(folder) {
            return None;
        }
        let mut others = self.project.executables.iter().filter(|other| other.path != executable.path);
        let provided = self.project.provided.iter().any(|(from, _)| from.starts_with(folder));
        (!provided && !others.any(|other| other.path.starts_with(folder))).then(|| folder.into())
    }

    /// A target's programs are the project's own, so they may read the folder that they run in.
    pub fn of_target(&self, target: usize, store: Option<&Path>, builds: bool) -> Arc<Profile> {
        let target = &self.project.targets[target];
        let texts =
            |words: &[Template]| words.iter().map(|word| word.fill(|_| None).text().to_owned()).collect::<Vec<_>>();
        let mut folders = vec![target.shared.cwd.clone().unwrap_or(self.project.root.clone())];
        let mut words = Vec::new();
        match &target.source {
            Source::Files(_) => {}
            Source::Workers { files, command } => {
                folders.extend(files.iter().map(|files| files.folder.clone()));
                words.extend(texts(command));
            }
            Source::Command(tests) => {
                words.extend(
                    tests.build.iter().map(|(build, _)| build).chain([&tests.command]).flat_map(|it| texts(it)),
                );
            }
            Source::Vectors(vectors) => {
                // They run on copies, and the project's folder would show them their snapshots.
                folders.clear();
                let materializers = vectors.helpers.materializers.iter().map(|(_, command)| command);
                words
                    .extend(materializers.chain([&vectors.helpers.prepare, &vectors.command]).flat_map(|it| texts(it)));
            }
            Source::Binary(binary) => {
                words.extend(binary.runner.iter().cloned());
                match &binary.program {
                    Program::Ready(program) => words.push(program.clone()),
                    Program::Built { sources, command, .. } if builds => {
                        folders.extend(sources.iter().map(|files| &files.folder).chain([&self.project.root]).cloned());
                        words.extend(texts(command));
                    }
                    Program::Built { .. } => folders.extend(store.map(PathBuf::from)),
                }
                if let Cases::Declared(cases) = &binary.cases {
                    folders.extend(cases.iter().filter_map(|case| case.shared.cwd.clone()));
                    words.extend(cases.iter().flat_map(|case| case.arguments.iter().cloned()));
                }
            }
        }
        let tools = self.needed_by(words.iter().map(String::as_str));
        let mut profile =
            self.finish(tools, folders, store.filter(|_| builds).map(PathBuf::from).into_iter().collect(), None);
        if builds {
            Arc::make_mut(&mut profile).limits = profile.limits.for_a_build();
        }
        profile
    }

    /// A target's job for one executable. It gets the tools that its commands name, and the executable's own files.
    pub fn of_submission(&self, target: usize, setup: &Setup, job: &Job, has_own_files: bool) -> Arc<Profile> {
        let Some(executable) = &setup.source else { return self.of_bundle(setup) };
        let (mut words, mut own) = (Vec::new(), Vec::new());
        let folder = executable.checkout.as_deref().unwrap_or(self.project.folder_of(executable));
        // A later word may come from a listing or a manifest, and could ask for anything.
        let target = &self.project.targets[target];
        match &target.source {
            Source::Vectors(vectors) => {
                let helpers = vectors.helpers.materializers.iter().map(|(_, command)| command);
                let helpers = helpers.chain([&vectors.helpers.prepare]).flatten();
                words.extend(helpers.map(|word| word.fill(|_| None)));
                for word in job.commands.iter().flat_map(|command| &command.words) {
                    let path = Path::new(word.text());
                    let is_own =
                        path == executable.path || path.starts_with(folder) && folder != self.project.sandbox.root;
                    match vectors.command.iter().any(|typed| typed.fill(|_| None) == *word) {
                        _ if is_own => own.push(path.into()),
                        true => words.push(word.clone()),
                        false => {}
                    }
                }
            }
            Source::Binary(binary) if matches!(binary.cases, Cases::Listed(_)) => {
                let builds = job.commands.iter().filter(|command| command.name == "build");
                words
                    .extend(builds.flat_map(|it| &it.words).chain(job.commands.iter().map(|it| &it.words[0])).cloned());
                words.extend(binary.runner.iter().map(Word::new));
            }
            _ => words.extend(job.commands.iter().flat_map(|command| &command.words).cloned()),
        }
        words.sort_by(|a, b| a.text().cmp(b.text()));
        words.dedup();
        let mut tools = self.needed_by(words.iter().map(Word::text));
        tools.retain(|path| !self.secrets.is_of_another(path, &executable.path));
        if has_own_files {
            self.add_own(setup, executable, &mut tools, &mut own);
        }
        self.finish(tools, own, Vec::new(), Some(&executable.path))
    }

    /// A submission's build may change its checkout, and is kept from `hidden`.
    pub fn of_build(&self, checkout: &Path, commands: &[Vec<String>], hidden: &[PathBuf]) -> Arc<Profile> {
        // What lies in the checkout is the team's, and could be a link to anything.
        let (theirs, ours): (Vec<_>, Vec<_>) =
            commands.iter().flatten().map(String::as_str).partition(|word| Path::new(word).starts_with(checkout));
        let mut read = self.needed_by(ours.into_iter());
        let is_refused = |tool: &Path| self.secrets.is_of_another(tool, checkout);
        read.extend(theirs.into_iter().flat_map(|script| self.tools.installed_for(script.as_ref(), is_refused)));
        let mut profile = Arc::unwrap_or_clone(self.finish(read, Vec::new(), vec![checkout.into()], Some(checkout)));
        profile.hide.extend(hidden.iter().map(|path| real_path(path)));
        Arc::new(Profile { limits: profile.limits.for_a_build(), ..profile })
    }

    fn needed_by<'a>(&self, words: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        words.flat_map(|word| self.tools.named_in(word)).flat_map(|path| self.tools.needed_by(&path)).collect()
    }

    /// `tools` are the marker's, and `read` is what else the job may read.
    fn finish(&self, tools: Vec<PathBuf>, read: Vec<PathBuf>, write: Vec<PathBuf>, own: Option<&Path>) -> Arc<Profile> {
        let mut profile = self.common.clone();
        let tools = [tools, self.needed_by(self.wrapper.iter().map(Word::text)), self.on_path.clone()].concat();
        profile.installations = self.tools.tops(&tools);
        profile.read.extend(tools.into_iter().chain(read));
        profile.write.extend(write);
        for paths in [&mut profile.read, &mut profile.write] {
            paths.sort();
            paths.dedup();
            paths.retain(|path| path.to_str().is_some() && !self.secrets.holds_tests(&self.project, path));
        }
        profile.variables = self.tools.variables(&profile.read);
        profile.hide = self.secrets.exposed_by(&profile, own);
        Arc::new(profile)
    }

    /// The copy of a file test that its steps get in its place.
    pub fn copy_of(
        &self,
        Planned { case, .. }: &Planned,
        neighbours: &[PathBuf],
        cwd: Option<&Path>,
    ) -> Result<TestCopy, String> {
        let test = Path::new(&case.identity.path);
        let files = self.project.targets[case.target].files().ok_or("it is not a file")?;
        let content = match case.posted() {
            Some(source) => script::without_answers(source, &files.convention),
            None => test_file::blanked(test, &files.convention)?,
        }
        .into();
        // A test may include a file by its path from the test's folder, if the config lets jobs read that.
        let is_near = |path: &&PathBuf| path.starts_with(&self.project.root) && !test.starts_with(path);
        let near = self.common.read.iter().filter(is_near).chain(neighbours).chain(&self.helpers[case.target]);
        Ok(TestCopy::new(test, content, near.cloned().chain(self.inputs_of(case)).collect(), cwd))
    }
}

fn value_of(setup: &Setup, variable: Variable) -> Option<&Word> {
    match variable {
        Variable::Exe => setup.executable.as_ref(),
        Variable::RuntimeFolder => setup.runtime.as_ref().map(|(folder, _)| folder),
        Variable::RuntimeName => setup.runtime.as_ref().map(|(_, name)| name),
        _ => None,
    }
}

/// What this machine enforces. Whatever it does not is a warning, or under `require` a refusal.
fn protection(mode: SandboxMode, pool: &Pool, warnings: &mut Vec<Problem>) -> Result<Protection, Problem> {
    let (layers, trouble) = pool.probe().map_err(|reason| {
        Problem::error("no-sandbox", format!("cannot try the sandbox: {reason}"), "fix that, or use `--sandbox off`")
    })?;
    let (names, risks): (Vec<_>, Vec<_>) = layers.gaps().into_iter().unzip();
    if !risks.is_empty() {
        let message = format!("the sandbox is incomplete on this machine: a program can {}", risks.join("; "));
        let help = match trouble {
            Some(why) => format!("it needs Linux 5.12 or later with user namespaces allowed, and they failed: {why}"),
            None => "it needs seccomp filters, on x86-64 or 64-bit Arm".into(),
        };
        let problem = Problem::error("no-sandbox", message, help);
        if mode == SandboxMode::Require {
            return Err(problem);
        }
        warnings.push(problem.into_warning());
    }
    Ok(Protection { mode, layers, gaps: names.into_iter().map(String::from).collect() })
}
