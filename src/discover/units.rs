//! The cases of a process that reports its own, from what it reported for the solution.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::named_case;
use crate::model::{
    Body, Call, Case, Identity, Judging, Marker, Outcome, Part, Project, UnitTests, Variable, Word, fill_all,
};

/// The one case that stands for the command, until it has reported its own.
pub fn whole(project: &Project, target: usize, tests: &UnitTests) -> Case {
    let (executable, results) = (Word::executable(), tests.format.file());
    let value_of = |variable| Some(if variable == Variable::Exe { &executable } else { &results });
    let names_file = tests.command.iter().any(|word| word.uses(Variable::Results));
    let (judging, shared) = (Judging::Results { format: tests.format, names_file }, &project.targets[target].shared);
    let call = Call::new("tests", fill_all(&tests.command, &[], value_of), shared, project, judging);
    named_case(project, target, None, shared, Body::Call(Box::new(call)))
}

/// A case for each that is in any of `reports`, in their order.
pub fn parts(whole: &Case, call: &Call, reports: &[&[(String, Outcome)]]) -> Vec<Case> {
    let (mut listed, mut occurrences) = (Vec::new(), HashMap::<&str, usize>::new());
    for report in reports {
        let mut seen = HashMap::<&str, usize>::new();
        for (key, outcome) in *report {
            let (times, known) = (seen.entry(key).or_default(), occurrences.entry(key).or_default());
            if times == known {
                listed.push((key.as_str(), *times, outcome.marker == Marker::Skip));
                *known += 1;
            }
            *times += 1;
        }
    }
    let mut classes = HashMap::<&str, usize>::new();
    occurrences.keys().for_each(|key| *classes.entry(split(key).1).or_default() += 1);
    let (call, mut taken) = (Arc::new(call.clone()), HashSet::new());
    let case = |(key, occurrence, may_skip): (&str, usize, bool)| {
        // A class is named only where two cases need it to be told apart.
        let plain = match split(key) {
            (class, name) if classes[name] > 1 && !class.is_empty() => format!("{class}.{name}"),
            (_, name) => name.into(),
        };
        let numbered =
            (occurrence + 1..).map(|number| if number == 1 { plain.clone() } else { format!("{plain} #{number}") });
        let name = numbered.into_iter().find(|name| taken.insert(name.clone())).expect("the numbers never end");
        let identity = Identity { id: format!("{}/{name}", whole.identity.id), name, ..(*whole.identity).clone() };
        let part = Part { key: key.into(), occurrence, occurrences: occurrences[key], may_skip };
        Case { identity: Arc::new(identity), body: Body::Part(call.clone(), part), ..*whole }
    };
    listed.into_iter().map(case).collect()
}

fn split(key: &str) -> (&str, &str) {
    key.split_once('\n').unwrap_or(("", key))
}
