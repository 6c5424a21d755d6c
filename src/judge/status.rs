//! Jobs that are judged by their exit status: a binary's cases, its listing and its decoy.

use std::collections::HashSet;
use std::io;

use super::LastStep;
use crate::model::Shape;
use crate::model::{Ending, Exit, Listing, Marker, Outcome, Pattern, Proof, Reason, Report};

/// Of a case that a program lists or reports.
pub const LONGEST_NAME: usize = 4096;

pub fn wrong_exit(last: &LastStep, ending: Ending, exit: &Exit) -> Option<Reason> {
    let detail = match exit.admits(ending) {
        true if last.is_final || last.command.allow_error => return None,
        true => ", which only the last step, or one with `allow_error`, may do".into(),
        false if *exit == Exit::default() => String::new(),
        false => format!(", but the test expects {exit}"),
    };
    Some(Reason::WrongExit { step: last.command.name.clone(), ending, detail })
}

fn fault(last: &LastStep, exit: &Exit) -> Option<Reason> {
    last.ending.clone().map_or_else(Some, |ending| wrong_exit(last, ending, exit))
}

pub fn of_case(last: &LastStep, exit: &Exit, proof: &Proof) -> io::Result<Outcome> {
    let shows = |pattern: &Option<Pattern>| -> io::Result<_> {
        let Some(pattern) = pattern else { return Ok(None) };
        Ok(Some(pattern.is_match(&last.product.read_all()?) || pattern.is_match(&last.stderr.read_all()?)))
    };
    Ok(match fault(last, exit) {
        Some(reason) => Outcome::from(reason),
        None if shows(&proof.skipped)? == Some(true) => Outcome::from(Reason::Skipped("its output says so".into())),
        None if shows(&proof.ran)? == Some(false) => Outcome::from(Reason::NotRun),
        None if proof.unlike.is_some() && proof.unlike == Some(Shape::default().with(printed(last)?)) => {
            Outcome::from(Reason::NameIgnored)
        }
        None => Outcome::new(Marker::Pass),
    })
}

/// If the decoy passes, this returns what it printed. A case that prints the same has probably not run.
pub fn of_decoy(last: &LastStep, proof: &Proof) -> io::Result<Report> {
    let outcome = of_case(last, &Exit::default(), proof)?;
    Ok(if outcome.marker == Marker::Pass { Report::Names(printed(last)?, None) } else { outcome.into() })
}

fn printed(last: &LastStep) -> io::Result<Vec<String>> {
    let streams = [last.product.read_all()?, last.stderr.read_all()?];
    let lines = streams.iter().flat_map(|stream| crate::util::text::lines(stream));
    Ok(lines.map(|line| String::from_utf8_lossy(line).into_owned()).collect())
}

pub fn of_listing(last: &LastStep, listing: &Listing) -> io::Result<Report> {
    if let Some(reason) = fault(last, &listing.exit) {
        return Ok(Report::from(reason));
    }
    Ok(match names(&last.product.read_all()?, listing.names.as_ref()) {
        Ok(names) => Report::Names(names, None),
        Err(why) => Report::from(Reason::Listing(why)),
    })
}

/// Each name once, in the listing's order.
fn names(text: &[u8], pattern: Option<&Pattern>) -> Result<Vec<String>, String> {
    const MOST: usize = 1_000_000;
    let (mut names, mut seen, mut prefix) = (Vec::new(), HashSet::new(), &b""[..]);
    for (index, line) in crate::util::text::lines(text).enumerate() {
        let name = match pattern.map(|pattern| (pattern, pattern.captures(line))) {
            None => Some(line.trim_ascii()).filter(|line| !line.starts_with(b"#")),
            Some((_, Some(found))) if found.name("prefix").is_some() => {
                prefix = found.name("prefix").map_or(b"", |group| group.as_bytes());
                None
            }
            Some((pattern, _)) => pattern.extract(line).map(<[u8]>::trim_ascii),
        };
        let Some(name) = name.filter(|name| !name.is_empty()) else { continue };
        if prefix.len() + name.len() > LONGEST_NAME {
            return Err(format!("the name on line {} is over {LONGEST_NAME} bytes", index + 1));
        }
        let name = String::from_utf8([prefix, name].concat()).ok().filter(|name| !name.contains('\0'));
        let name = name.ok_or_else(|| format!("the name on line {} holds NUL, or is not UTF-8", index + 1))?;
        if seen.insert(name.clone()) {
            names.push(name);
        }
        if names.len() > MOST {
            return Err(format!("there are over {MOST} names"));
        }
    }
    match (names.is_empty(), pattern) {
        (true, Some(_)) if !text.trim_ascii().is_empty() => Err("no line of the listing matches `name_pattern`".into()),
        (true, _) => Err("the listing names none".into()),
        _ => Ok(names),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Cause, Command};
    use crate::util::blob::Blob;

    #[test]
    fn a_listing_is_trimmed_and_each_name_counts_once() {
        assert_eq!(names(b"# all\r\n a b \r\n\n  # no\nc/#d\na b", None).unwrap(), ["a b", "c/#d"]);
        assert!(names(b"# none\n", None).is_err() && names(b"a\0", None).is_err());
    }

    #[test]
    fn a_prefix_holds_until_the_next() {
        let pattern = r"^(?<prefix>\S+\.)$|^  (\S+)".parse().unwrap();
        assert_eq!(names(b"Banner\nA.\n  x  # 1\n  y\nB.\n  x\n", Some(&pattern)).unwrap(), ["A.x", "A.y", "B.x"]);
    }

    #[test]
    fn any_listing_gives_usable_names_or_a_reason() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..5000 {
            let text: Vec<u8> = (0..random.usize(..20)).map(|_| b"ab# \n\r\0\xff"[random.usize(..8)]).collect();
            for name in names(&text, None).unwrap_or_default() {
                assert!(!name.is_empty() && name.trim() == name && !name.contains(['\0', '\n']), "{text:?}");
            }
        }
    }

    #[test]
    fn a_name_may_be_as_long_as_the_limit() {
        assert_eq!([0, 1].map(|more| names(&b"a".repeat(LONGEST_NAME + more), None).is_ok()), [true, false]);
    }

    fn step<'a>(command: &'a Command, status: i32, [stdout, stderr]: [&str; 2]) -> LastStep<'a> {
        let (product, stderr) = (Blob::Held(stdout.into()), Blob::Held(stderr.into()));
        LastStep { command, ending: Ok(Ending::Status(status)), product, stderr, is_final: true }
    }

    #[test]
    fn only_the_last_step_or_one_that_allows_errors_may_give_the_stated_exit() {
        let said = |is_final, allow_error, exit| {
            let command = Command { allow_error, ..Command::new("run", Vec::new()) };
            let reason = wrong_exit(&LastStep { is_final, ..step(&command, 3, ["", ""]) }, Ending::Status(3), &exit);
            reason.map(|it| it.to_string().replace("step `run` exited with status 3", "wrong"))
        };
        assert_eq!([said(true, false, Exit::NonZero), said(false, true, Exit::NonZero)], [None, None]);
        assert!(said(false, false, Exit::NonZero).unwrap().starts_with("wrong, which only the last step"));
        assert_eq!(said(true, true, Exit::default()).unwrap(), "wrong");
        assert_eq!(said(true, true, Exit::OneOf(vec![2])).unwrap(), "wrong, but the test expects status 2");
    }

    #[test]
    fn a_case_passes_only_with_proof_that_it_ran() {
        let unlike = Some(Shape::default().with(["ran nothing"]));
        let proof = Proof { ran: "ran".parse().ok(), skipped: "skip".parse().ok(), unlike };
        for (status, streams, cause) in [
            (0, ["ran it", ""], None),
            (0, ["", "ran it"], None),
            (0, ["skip", ""], Some(Cause::Skipped)),
            (1, ["skip", "ran it"], Some(Cause::ExitStatus)),
            (0, ["", ""], Some(Cause::NotRun)),
            (0, ["ran nothing", ""], Some(Cause::NotRun)),
        ] {
            let outcome = of_case(&step(&Command::new("run", Vec::new()), status, streams), &Exit::default(), &proof);
            assert_eq!(outcome.unwrap().cause(), cause, "{streams:?}");
        }
    }
}
