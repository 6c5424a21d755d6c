//! Which targets run for each executable, and the cases that they have for the solution.

use std::path::Path;

use super::shared::{Process, processes};
use super::{Plan, bundles};
use crate::discover::{broken, units};
use crate::model::{
    Body, Case, Executable, Job, Outcome, Program, Reads, Reason, Report, Setup, Source, Status, Target, Template,
    Variable, Word,
};
use crate::schedule::{Observer, Session};
use crate::state::listings::Listings;
use crate::util::digest::{Hasher, add, short};
use crate::util::problem::{Problem, RunError};
use crate::util::text::{cut_to, json, lines, visible};

#[derive(Clone, Copy, PartialEq)]
pub enum Running {
    Once,
    ForEachExecutable,
    /// It is the course's own business, in a run that marks only test files.
    Never,
}

fn uses_executable(target: &Target) -> bool {
    let any = |words: &[Template]| words.iter().any(|word| word.uses(Variable::Exe));
    match &target.source {
        Source::Files(_) => false,
        Source::Workers { command, .. } => any(command),
        Source::Vectors(vectors) => any(&vectors.command),
        Source::Command(tests) => any(&tests.command) || tests.build.iter().any(|(words, _)| any(words)),
        Source::Binary(binary) => matches!(&binary.program, Program::Ready(it) if Word::new(it).names_executable()),
    }
}

/// What a run needs in order to ask targets for their cases.
pub struct Lister<'a> {
    pub plan: &'a Plan,
    pub session: &'a Session,
    pub observer: Observer<'a>,
    /// What the jobs read, in a run that is repeated.
    pub reads: Vec<Reads>,
}

impl Plan {
    /// How a target other than a folder of test files runs.
    pub(super) fn running(&self, target: &Target) -> Running {
        let (project, rules) = (&self.project, &self.options.rules);
        let is_asked_for = matches!(target.source, Source::Command(_)) || uses_executable(target);
        let is_a_course = !project.provided.is_empty() || project.targets.iter().any(|it| it.section.is_some());
        let has_files = project.targets.iter().any(|it| it.files().is_some());
        match () {
            _ if self.executables.is_empty() => Running::Once,
            _ if is_asked_for => Running::ForEachExecutable,
            _ if !rules.gives_marks || rules.times_processes => Running::Once,
            _ if is_a_course || rules.is_contest && !has_files => Running::ForEachExecutable,
            _ if rules.is_contest || rules.verifies => Running::Never,
            _ => Running::Once,
        }
    }

    pub(super) fn setup_for(&self, target: usize, executable: Option<&Executable>) -> Setup {
        bundles::of_target(&self.project, &self.options, target, executable)
    }

    /// The report that a listing has already given for this very job. It is given out once.
    pub fn take_listing(&self, job: &Job) -> Option<Report> {
        let mut listings = self.listings.lock().unwrap();
        if listings.is_empty() { None } else { listings.remove(&json(job)) }
    }

    fn refusal(&self, target: usize, why: &str, help: &str) -> RunError {
        let Target { name, place, .. } = &self.project.targets[target];
        let problem = Problem::error("ungradable-target", format!("the target `{name}` cannot be graded: {why}"), help);
        Problem { place: place.clone(), ..problem }.into()
    }
}

/// The reason, with the last lines that the step printed.
fn in_full(outcome: &Outcome) -> String {
    let streams = outcome.steps.last().into_iter().flat_map(|step| [&step.stdout, &step.stderr]);
    let said: Vec<_> = streams.flat_map(|it| lines(it.bytes())).filter(|line| !line.trim_ascii().is_empty()).collect();
    let said =
        said[said.len().saturating_sub(6)..].iter().map(|line| visible(cut_to(200, line.trim_ascii()).as_bytes()));
    let (reason, said) = (outcome.words().reason, said.collect::<Vec<_>>().join(" | "));
    if said.is_empty() { reason } else { format!("{reason} (it printed: {said})") }
}

impl Lister<'_> {
    /// With `--resume`, a job whose files have not changed is answered from the last run.
    fn run(&mut self, jobs: Vec<Result<Job, Report>>) -> Result<Vec<Report>, RunError> {
        let Plan { project, options, digests, .. } = self.plan;
        let is_kept = (options.resume || options.out.is_some()) && !options.rules.has_no_journal;
        let mut kept = if is_kept { Listings::load(project) } else { Listings::default() };
        let key = |job: &Job| {
            let mut hasher = Hasher::new();
            add(&mut hasher, json(job).as_bytes());
            let named = job.commands.iter().flat_map(|it| &it.words).filter_map(Word::as_path);
            let copied = job.given.submission.iter().flat_map(|it| it.files()).map(|it| it.as_path());
            let hashes = named.chain(copied).chain([&*self.plan.engine]).map(|path| digests.of_file(path));
            let hashes = hashes.chain(project.inputs.iter().map(|path| digests.of_tree(path)));
            hashes.for_each(|hash| add(&mut hasher, hash.as_ref().map_or(&[], |hash| hash.as_bytes())));
            short(hasher.finalize())
        };
        let (mut reports, mut waiting) = (Vec::new(), Vec::new());
        for job in jobs {
            let key = job.as_ref().ok().filter(|_| is_kept).map(key).unwrap_or_default();
            match job.and_then(|job| kept.recall(&key).filter(|_| options.resume).map_or(Ok(job), Err)) {
                Ok(job) => _ = (waiting.push((reports.len(), key, job)), reports.push(Reason::Cancelled.into())),
                Err(report) => reports.push(report),
            }
        }
        let traced = |(.., job): &(usize, String, Job)| {
            let mut job = job.clone();
            job.collect.reads = is_kept && job.sandbox.is_none() || options.rules.is_repeated;
            job.collect.folder = false;
            job
        };
        let fresh = self.session.run_all(waiting.iter().map(traced).collect(), self.observer)?;
        for ((at, key, job), report) in waiting.into_iter().zip(fresh) {
            if is_kept {
                kept.keep(key, &report, job.sandbox.is_some());
            }
            // A journal needs a run of its own, but that must not give a failure a second chance.
            if !is_kept || report.is_failure() && !options.rules.gives_marks {
                self.plan.listings.lock().unwrap().insert(json(&job), report.clone());
            }
            reports[at] = report;
        }
        kept.save(project);
        if options.rules.is_repeated {
            self.reads.extend(reports.iter_mut().filter_map(|report| Some(*report.reads()?.take()?)));
        }
        Ok(reports)
    }

    /// Each of `wholes` is a process that reports its own cases. This runs them, and gives those cases.
    pub fn cases(&mut self, wholes: Vec<Case>) -> Result<Vec<Case>, RunError> {
        let plan = self.plan;
        let solution = plan.reference().filter(|it| Some(&it.name) == plan.project.solution.as_ref());
        let is_contest = plan.options.rules.is_contest;
        let mut jobs = Vec::new();
        let known = |whole: &Case| plan.project.known_cases.get(&whole.identity.id);
        let listers = |whole: &Case| match plan.running(&plan.project.targets[whole.target]) {
            _ if known(whole).is_some() => Vec::new(),
            Running::ForEachExecutable if solution.is_some() => vec![solution],
            Running::ForEachExecutable => plan.executables.iter().map(Some).collect(),
            _ => vec![None],
        };
        for whole in &wholes {
            if is_contest && solution.is_none() {
                let help = "name your own program as `solution` in the config, and build it";
                return Err(plan.refusal(whole.target, "there is no solution to say what its cases are", help));
            }
            let processes: Vec<Process> =
                processes([whole].into_iter()).into_iter().map(|it| ("", it.1, it.2)).collect();
            let job = |executable: Option<&Executable>| {
                if executable.is_none() && uses_executable(&plan.project.targets[whole.target]) {
                    return Err(Reason::Listing("it uses `$EXE`, but there is no executable".into()).into());
                }
                plan.job_of(whole.target, &plan.setup_for(whole.target, executable), &processes, false)
            };
            jobs.extend(listers(whole).into_iter().map(job));
        }
        let (mut reports, mut cases) = (self.run(jobs)?.into_iter(), Vec::new());
        for whole in &wholes {
            let Body::Call(call) = &whole.body else { continue };
            let unrun = |key: &String| (key.clone(), Outcome::from(Reason::Cancelled));
            let (mut lists, mut trouble) =
                (Vec::from_iter(known(whole).map(|keys| keys.iter().map(unrun).collect())), None);
            for report in reports.by_ref().take(listers(whole).len()) {
                let (found, verdict) = match report {
                    Report::Cases { found, whole } => (found, *whole),
                    Report::One(outcome) => (Vec::new(), *outcome),
                    _ => unreachable!("a shared job reports cases, or one failure"),
                };
                let verdict = match verdict.is_failure() || !found.is_empty() {
                    true => verdict,
                    false => {
                        verdict.overruled(Reason::Listing("the command reported none".into())).advising(NO_CASES.into())
                    }
                };
                trouble = trouble.or(Some(verdict).filter(Outcome::is_failure));
                lists.push(found);
            }
            let found = units::parts(whole, call, &lists.iter().map(Vec::as_slice).collect::<Vec<_>>());
            match trouble {
                // A short list would quietly change what every other case is worth.
                Some(outcome) if is_contest || plan.options.rules.verifies => {
                    return Err(self.unlisted(whole.target, &outcome));
                }
                Some(outcome) if found.is_empty() => cases.push(broken(&plan.project, whole.target, outcome)),
                Some(_) => {
                    plan.incomplete.lock().unwrap().insert(whole.target);
                    cases.extend(found);
                }
                None => cases.extend(found),
            }
        }
        Ok(cases)
    }

    fn unlisted(&self, target: usize, outcome: &Outcome) -> RunError {
        let why = format!("its cases are not known, because for the solution {}", in_full(outcome));
        let usual = "make it run on the solution, and list each file that it needs under `provide` in [class]";
        let help = outcome.why.advice.clone().or(outcome.words().help);
        self.plan.refusal(target, &why, help.as_deref().unwrap_or(usual))
    }

    /// Refuses a target whose results would say nothing about a team. `cases` are all that it has.
    pub fn check_gradable(&mut self, cases: &[Case]) -> Result<(), RunError> {
        let (plan, target) = (self.plan, cases[0].target);
        let (own, Some(reference)) = (&plan.project.targets[target], plan.reference()) else { return Ok(()) };
        if let Some(Body::Broken(outcome)) = cases.iter().find(|case| case.is_broken()).map(|case| &case.body) {
            return Err(self.unlisted(target, outcome));
        }
        let same_for_all = |why| {
            let help = "make it use `$EXE` or the submission's own files, or move it to another config";
            Err(plan.refusal(target, &format!("{why}, so every team would get the same results"), help))
        };
        let all = processes(cases.iter());
        if let Source::Vectors(_) = own.source {
            let other =
                Executable { path: "/team/program".into(), checkout: Some("/team".into()), ..Executable::default() };
            let mut words = all.iter().flat_map(|(_, call, _)| &call.words);
            let differs = all.is_empty() || words.any(|word| plan.for_executable(word, &other) != *word);
            return if differs { Ok(()) } else { same_for_all("its command names nothing of the submission") };
        }
        let setup = plan.setup_for(target, Some(reference));
        let groups: Vec<&[Process]> = match cases[0].body {
            Body::Part(..) => all.chunks(1).collect(),
            _ => vec![&all],
        };
        let decoys: Vec<_> = groups.into_iter().map(|group| plan.job_of(target, &setup, group, true)).collect();
        let jobs = || decoys.iter().flatten();
        let laid = jobs().flat_map(|job| &job.given.submission).flat_map(|it| it.provided()).collect::<Vec<_>>();
        let named = plan.named_by(jobs().flat_map(|job| &job.commands).flat_map(|it| &it.words));
        let is_handed_in = |path: &&std::path::PathBuf| {
            let is_program = |place: &Path| plan.layout(reference).place.as_deref() == Some(place);
            plan.place_of(path).is_some_and(|(place, is_solutions)| is_solutions && !is_program(&place))
        };
        let is_a_program = matches!(own.source, Source::Binary(_) | Source::Workers { .. });
        if laid.is_empty() && !uses_executable(own) && (is_a_program || named.iter().any(|it| is_handed_in(&it))) {
            let why = "it has no file of yours, so each team would be running tests that it handed in itself";
            let help = "keep the tests outside the solution's folder, or list them under `provide` in [class]";
            return Err(plan.refusal(target, why, help));
        }
        // A command may rightly pass on an empty folder, as a linter does, if it was given only what was meant for it.
        let provided = plan.project.provided_to(own);
        if !is_a_program && laid.iter().all(|place| provided.iter().any(|(_, ours)| place.starts_with(ours))) {
            return Ok(());
        }
        let passes = |report: &Report| match report {
            Report::Cases { found, whole } => {
                !whole.is_failure()
                    && !found.is_empty()
                    && found.iter().all(|(_, it)| it.marker.status() != Status::Fail)
            }
            _ => false,
        };
        let reports = self.run(decoys)?;
        if reports.iter().all(passes) { same_for_all("it passes without any submission") } else { Ok(()) }
    }
}

const NO_CASES: &str = "have it write its results to `$RESULTS`, in the format that `results` names; in a class, list \
                        the files of tests under `provide`";
