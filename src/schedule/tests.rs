use std::sync::Arc;
use std::time::Duration;

use super::pace::Pace;
use super::slot::Slot;
use super::*;
use crate::model::{Exit, Job, Judging, Reason, Report, Settings};

const NO_NAMES: &str = r#"echo '{"Report": {"Names": [[], null]}}'"#;
const LONG: Duration = Duration::from_secs(60);

fn job() -> Job {
    Job::new(Vec::new(), Judging::by_status(Exit::Any), None, Settings::default())
}

/// Its workers are this shell script.
fn pool(script: &str) -> Arc<Pool> {
    Arc::new(Pool::new(["sh", "-c", script].map(Into::into).into(), Default::default()))
}

struct FastFailing;

impl Feed for FastFailing {
    fn job(&self, _: usize) -> Result<Job, Report> {
        Ok(job())
    }

    fn stops_at(&self, report: &Report) -> bool {
        report.is_failure()
    }
}

#[test]
fn jobs_can_be_submitted_after_the_session_has_been_idle() {
    let session = Session::new(pool(&format!("while read -r batch; do {NO_NAMES}; done")), 2);
    for _ in 0..50 {
        let tickets = [(); 3].map(|()| session.submit(Ok(job())));
        for ticket in tickets.into_iter().rev() {
            assert!(matches!(session.report_of(ticket, LONG), Some(Report::Names(..))));
        }
    }
    assert_eq!(session.finished(), 150);
}

#[test]
fn cancelling_one_job_leaves_the_others() {
    let session = Session::new(pool("cat >/dev/null"), 1);
    let [running, waiting, other] = [(); 3].map(|()| session.submit(Ok(job())));
    for ticket in [waiting, running] {
        session.cancel(ticket);
        assert!(session.report_of(ticket, LONG).unwrap().is_cancelled());
    }
    assert!(session.report_of(other, Duration::from_millis(20)).is_none());
}

#[test]
fn a_fast_failure_cancels_no_earlier_job_that_was_sent_behind_a_later_one() {
    // The worker has finished its first job, and is in its second, when it is hung up on.
    let session = Session::new(pool(&format!("cat >/dev/null; {NO_NAMES}")), 0);
    session.feed(Arc::new(FastFailing), 0..100, Vec::new());
    let shared = &session.0;
    let [earlier, failing, later] = [(); 3].map(|()| shared.take(false).unwrap());
    shared.state().queue.give_back(earlier);
    let pace = Pace::of(2, Duration::from_millis(1));
    let mut slot = Slot { session: shared.clone(), worker: None, pace, loan: None, is_counted: false };
    let left = shared.state().queue.left();
    std::thread::scope(|scope| {
        scope.spawn(|| slot.run_batch(later));
        while shared.state().queue.left() == left {
            std::thread::yield_now();
        }
        shared.deliver(failing.ticket, &failing.feed, Reason::UnexpectedPass.into());
    });
    let reported: Vec<_> = session.collect(Duration::ZERO).reports.iter().map(|(ticket, _)| ticket.number).collect();
    assert_eq!(reported, [1, 2]);
    assert_eq!(shared.take(false).map(|task| task.ticket.number), Some(0));
}
