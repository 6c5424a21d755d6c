//! Reading a policy. Whatever it leaves out is as in the policy `default`.

use std::ops::RangeInclusive;
use std::path::Path;

use super::exact::{Fraction, decimal};
use super::policy::{LateRule, ManualPart, Override, Part, Placed, Policy, TestPattern, in_millionths};
use crate::config::document::{self, Field, Table};
use crate::config::keys::{self, Section};
use crate::model::Project;
use crate::util::problem::{Problem, RunError, Source};

const BUILT_IN: [(&str, &str); 2] = [
    (
        "default",
        "points = { defence = 1, offence = 1, coherence = 1 }
         weights = { solution_tests = 50, competitive = 20 }
         feedback = { anonymise = true }
         late.rules = [{ after = 0, forfeit = true }, { after = 24, every = 24, deduct = 10 }, { after = 72, cap = 50 }]",
    ),
    ("dragon-runner", "points = { defence = 2, offence = 1, coherence = 10 }\nsolution_competes = true"),
];
const AMOUNT: RangeInclusive<f64> = 0.0..=1e9;
const MARK: RangeInclusive<f64> = 0.0..=100.0;

impl Policy {
    /// `name` is a built-in policy's, or a file's.
    pub fn load(name: &Path) -> Result<Self, RunError> {
        if let Some(index) = BUILT_IN.iter().position(|(known, _)| name == Path::new(known)) {
            return Ok(Self::built_in(index));
        }
        let source = document::file(name, "policy")?;
        if source.text.trim().is_empty() {
            let message = format!("the policy {} is empty", name.display());
            return Err(Problem::error("empty", message, "save it again, or give `--policy default`").into());
        }
        Self::built_in(0).with(source, name.parent().unwrap_or(name))
    }

    /// `name` decides the syntax. Paths start from the working directory.
    pub fn from_text(name: String, text: String) -> Result<Self, RunError> {
        Self::built_in(0).with(Source { name, text }, Path::new(""))
    }

    pub fn of_project(project: &Project) -> Result<Option<Self>, RunError> {
        let Some((source, folder)) = &project.policy else { return Ok(None) };
        let policy = Self::built_in(0).with(Source { name: source.name.clone(), text: source.text.clone() }, folder)?;
        Ok(Some(Self { name: policy.name.rsplit('/').next().unwrap_or_default().into(), ..policy }))
    }

    fn built_in(index: usize) -> Self {
        let (name, text) = BUILT_IN[index];
        let base = if index == 0 { Self::default() } else { Self::built_in(0) };
        let policy = base.with(Source { name: name.into(), text: text.into() }, Path::new(""));
        let policy = policy.expect("the built-in policies are valid");
        Self { text: None, has_own_weights: false, has_late_table: false, has_late_rules: false, ..policy }
    }

    /// The source may be a whole config, and then its `policy` table is read.
    fn with(mut self, source: Source, folder: &Path) -> Result<Self, RunError> {
        (self.name, self.text) = (source.name.clone(), Some(source.text.clone()));
        let take =
            |top: Field| top.find("policy").unwrap_or(top).section(&keys::POLICY).iter().for_each(|it| self.take(it));
        let warnings = document::read(source, folder, take)?;
        Ok(Self { warnings, ..self })
    }

    fn take(&mut self, top: &Table) {
        if let Some(table) = top.section("points", &keys::POINTS) {
            let read = |key, usual: &Fraction| number(&table, key, AMOUNT).unwrap_or(usual.clone());
            self.points.defence = read("defence", &self.points.defence);
            self.points.offence = read("offence", &self.points.offence);
            self.points.coherence = read("coherence", &self.points.coherence);
        }
        self.solution_competes = top.get("solution_competes").and_then(Field::flag).unwrap_or(self.solution_competes);
        if let Some(table) = top.section("weights", &keys::WEIGHTS) {
            (self.weights, self.has_own_weights) = (parts(&table, AMOUNT), true);
            let is_whole = self.weights.len() == table.entries.len();
            self.weights.retain(|weight| weight.value.1 > Fraction::default());
            if self.weights.is_empty() && is_whole {
                let help = "give one a weight above 0, such as solution_tests = 50";
                table.field.report(Problem::error("empty", "no part of the mark has any weight", help));
            }
        }
        for field in top.named("manual") {
            let part = manual_part(field, &self.manual);
            self.manual.extend(part);
        }
        self.minimum_tests = top.get("minimum_tests").and_then(|field| amount_of(field, "tests")).unwrap_or(0) as usize;
        let worth = |field: Field| Some((tests(field, field.key), in_millionths(within(field, AMOUNT)?)));
        self.test_points = top.named("test_points").into_iter().filter_map(worth).collect();
        self.exclusions = listed(top, "exclude").filter_map(exclusion).flatten().collect();
        self.overrides = listed(top, "override").filter_map(an_override).collect();
        if let Some(late) = top.section("late", &keys::LATE) {
            self.has_late_table = true;
            self.late_file = late.get("file").and_then(document::path);
            let hours = |field: Field| Some(placed(field, (field.key.into(), decimal(within(field, AMOUNT)?)?)));
            self.late_hours = late.named("hours").into_iter().filter_map(hours).collect();
            self.slip_days = late.get("slip_days").and_then(|field| amount_of(field, "slip days"));
            if let Some(earlier) = late.get("earlier") {
                late.require("slip_days", "slip_days = 3");
                self.earlier = earlier.items().into_iter().filter_map(document::path).collect();
            }
            if let Some(rules) = late.get("rules").and_then(Field::list) {
                self.has_late_rules = !rules.is_empty();
                self.late_rules = rules.into_iter().filter_map(late_rule).collect();
            }
        }
        if let Some(perf) = top.section("perf", &keys::PERF) {
            let run = perf.require("run", r#"run = "perf/run.jsonl""#);
            self.perf_run = run.and_then(|field| Some(placed(field, document::path(field)?)));
            self.charges_timeout = perf.is_set("charge_timeout");
            if top.get("weights").and_then(|weights| weights.find("perf")).is_none() {
                let help = "give `perf` a weight under [weights], or 0 to show it without counting it";
                perf.field.report_key(Problem::error("no-part", "`perf` has no weight in the mark", help));
            }
        }
        if let Some(feedback) = top.section("feedback", &keys::FEEDBACK) {
            self.anonymise = feedback.get("anonymise").and_then(Field::flag).unwrap_or(self.anonymise);
            self.shows_bugs = feedback.get("bugs").and_then(Field::flag).or(self.shows_bugs);
            self.shows_hidden = feedback.is_set("show_hidden");
            self.states_withholding = feedback.get("withhold").is_some();
            match feedback.get("withhold") {
                Some(field) if field.is_flag() => self.withholds_solution_tests = feedback.is_set("withhold"),
                field => self.withheld = field.map(all_tests).unwrap_or_default(),
            }
        }
    }
}

fn placed<T>(field: Field, value: T) -> Placed<T> {
    Placed { value, place: field.location() }
}

/// A single `[[key]]` may also be written as `[key]`.
fn listed<'a>(table: &Table<'a>, key: &str) -> impl Iterator<Item = Field<'a>> {
    table
        .get(key)
        .and_then(|field| if field.is_table() { Some(vec![field]) } else { field.list() })
        .into_iter()
        .flatten()
}

fn within(field: Field, range: RangeInclusive<f64>) -> Option<f64> {
    let number = field.number()?;
    field.checked(range.contains(&number).then_some(number).ok_or_else(|| {
        let help = format!("give a number from {} to {}", range.start(), range.end());
        Problem::error("bad-value", format!("`{}` cannot be {number}", field.key), help)
    }))
}

fn number(table: &Table, key: &str, range: RangeInclusive<f64>) -> Option<Fraction> {
    decimal(within(table.get(key)?, range)?)
}

fn amount_of(field: Field, things: &str) -> Option<u32> {
    let amount = within(field, AMOUNT)?;
    let fractional =
        || Problem::error("bad-value", format!("there cannot be {amount} {things}"), "give a whole number");
    field.checked((amount.fract() == 0.0).then_some(amount as u32).ok_or_else(fractional))
}

fn manual_part(field: Field, others: &[ManualPart]) -> Option<ManualPart> {
    let table = field.section(&keys::MANUAL)?;
    let (typed, points) = (table.require("file", r#"file = "style.csv""#), table.require("points", "points = 20"));
    let (file, points) = (document::path(typed?), within(points?, 0.01..=1e9));
    if let Some(other) = others.iter().find(|other| Some(&other.file) == file.as_ref()) {
        typed?.error("bad-value", format!("this is also the file of `{}`", other.name), "give each part its own");
    }
    Some(ManualPart { name: field.key.into(), file: file?, points: decimal(points?)?, is_bonus: table.is_set("bonus") })
}

fn parts(table: &Table, range: RangeInclusive<f64>) -> Vec<Placed<(Part, Fraction)>> {
    let given = |part: Part| Some(placed(table.get(part.name())?, (part, number(table, part.name(), range.clone())?)));
    Part::ALL.into_iter().filter_map(given).collect()
}

fn tests(field: Field, typed: &str) -> TestPattern {
    TestPattern::new(typed, Some(field.location()))
}

fn all_tests(field: Field) -> Vec<TestPattern> {
    field.one_or_more("test").into_iter().filter_map(|item| Some(tests(item, item.text()?))).collect()
}

fn reason(table: &Table) -> Option<String> {
    let field = table.require("reason", r#"reason = "agreed with the team on 3 March""#)?;
    let blank = || Problem::error("empty", "`reason` is empty", "say why, so that the mark can be defended");
    field.checked(Some(field.text()?.trim()).filter(|text| !text.is_empty()).map(String::from).ok_or_else(blank))
}

fn exclusion(field: Field) -> Option<Vec<(TestPattern, String)>> {
    let table = field.section(&keys::EXCLUSION)?;
    let (tests, reason) = (table.require("tests", r#"tests = ["team1/big.test"]"#).map(all_tests), reason(&table)?);
    Some(tests?.into_iter().map(|tests| (tests, reason.clone())).collect())
}

/// The table must have one of the section's optional keys. `modifiers` do not count, since they do nothing alone.
fn require_effect(table: &Table, section: &Section, modifiers: &[&str]) {
    let mut effects = section.names();
    effects.retain(|key| !section.required.contains(key) && !modifiers.contains(key));
    if effects.iter().all(|key| table.get(key).is_none()) {
        let help = format!("add one of `{}`", effects.join("`, `"));
        table.field.report(Problem::error("missing-key", "this changes nothing", help));
    }
}

fn late_rule(field: Field) -> Option<LateRule> {
    let table = field.section(&keys::LATE_RULE)?;
    require_effect(&table, &keys::LATE_RULE, &["every"]);
    if table.get("every").is_some() {
        table.require("deduct", "deduct = 10");
    }
    Some(LateRule {
        forfeit: table.is_set("forfeit"),
        deduct: number(&table, "deduct", MARK),
        every: number(&table, "every", 0.01..=1e9),
        cap: number(&table, "cap", MARK),
        after: decimal(within(table.require("after", "after = 24")?, AMOUNT)?)?,
    })
}

fn an_override(field: Field) -> Option<Override> {
    let table = field.section(&keys::OVERRIDE)?;
    require_effect(&table, &keys::OVERRIDE, &[]);
    table.one_of(&["mark", "adjust"], "`mark` is final");
    let (team, reason) = (table.require("team", r#"team = "team1""#), reason(&table));
    let of_parts = parts(&table, 0.0..=1.0).into_iter();
    let of_parts = of_parts.map(|Placed { value, place }| Placed { value: (value.0.name().into(), value.1), place });
    let of_section = |field: Field| Some(placed(field, (field.key.into(), decimal(within(field, 0.0..=1.0)?)?)));
    Some(Override {
        forfeit: table.get("forfeit").and_then(Field::flag),
        shares: of_parts.chain(table.named("sections").into_iter().filter_map(of_section)).collect(),
        adjust: number(&table, "adjust", -100.0..=100.0),
        mark: number(&table, "mark", MARK),
        team: placed(team?, team?.text()?.into()),
        reason: reason?,
    })
}
