//! Turns the rules into a Landlock ruleset. Each step applies it as it starts, so the init process stays outside it.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope,
};
use rustix::fs::{Mode, OFlags};

use super::rules::{Access, Rules};
use crate::model::Layers;

/// The newest version whose rights we use.
pub const NEWEST: u8 = 6;

pub fn kernel_version() -> u8 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads nothing and makes nothing.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) }.clamp(0, 255) as u8
}

struct Builder<'a> {
    ruleset: RulesetCreated,
    rules: &'a Rules,
    abi: ABI,
    /// There is no mount namespace, so only Landlock keeps hidden paths from a step.
    is_alone: bool,
}

pub fn ruleset(rules: &Rules, layers: Layers) -> io::Result<Option<OwnedFd>> {
    if layers.landlock == 0 {
        return Ok(None);
    }
    let abi = ABI::from(i32::from(layers.landlock));
    let mut ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::from_all(abi));
    if abi >= ABI::V6 {
        ruleset = ruleset.and_then(|ruleset| ruleset.scope(Scope::from_all(abi)));
    }
    let ruleset = ruleset.and_then(Ruleset::create).map_err(io::Error::other)?;
    let mut builder = Builder { ruleset, rules, abi, is_alone: !layers.namespaces };
    if layers.namespaces {
        builder.allow(Path::new("/"), AccessFs::ReadDir.into())?;
    }
    for (path, access) in &rules.paths {
        match access {
            Access::Hidden => {}
            Access::Read | Access::Processes => builder.allow_around_hidden(path, AccessFs::from_read(abi))?,
            Access::Write | Access::Private(_) | Access::Device => {
                builder.allow_around_hidden(path, AccessFs::from_all(abi))?
            }
        }
    }
    Ok(builder.ruleset.into())
}

impl Builder<'_> {
    /// Landlock cannot deny a path under one that it allows. So a folder that holds a hidden path is allowed entry by
    /// entry.
    fn allow_around_hidden(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        if !self.is_alone || !self.rules.hides_something_in(path) {
            return self.allow(path, rights);
        }
        self.allow(path, AccessFs::ReadDir.into())?;
        for entry in path.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) && self.rules.shows(&entry.path()) {
                self.allow_around_hidden(&entry.path(), rights)?;
            }
        }
        Ok(())
    }

    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let Ok(file) = rustix::fs::open(path, flags, Mode::empty()).map(std::fs::File::from) else { return Ok(()) };
        let rights = if file.metadata()?.is_dir() { rights } else { rights & AccessFs::from_file(self.abi) };
        (&mut self.ruleset).add_rule(PathBeneath::new(file, rights)).map(drop).map_err(io::Error::other)
    }
}
