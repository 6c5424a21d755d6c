//! Where a worker's steps start from. It lasts from job to job.

use std::io;

use super::warden::Warden;
use crate::model::Job;

#[derive(Default)]
pub struct Cell {
    warden: Option<Warden>,
}

impl Cell {
    pub fn admit(&mut self, job: &Job) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if job.measures_memory && self.warden.is_none() {
            self.warden = Some(Warden::start()?);
        }
        self.warden.take_if(|_| !job.measures_memory);
        Ok(())
    }

    /// Call after each job. An error must end the worker, so that its keeper sweeps up what a lost warden left.
    pub fn clear(&mut self) -> io::Result<()> {
        self.warden.iter().try_for_each(Warden::check_alive)
    }

    pub fn warden(&self) -> Option<&Warden> {
        self.warden.as_ref()
    }
}
