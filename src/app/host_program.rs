//! Whether a host is on this machine, and in which version.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::config::machine::Machine;
use crate::hosts::Host;
use crate::model::problem::{Code, Problem};
use crate::util::version;

pub fn is_found(machine: &Machine, host: &Host) -> bool {
    host.programs.iter().any(|name| machine.program(name).is_some())
        || host.setup.folder(machine).is_dir()
}

/// A host's program, if it is on the `PATH` and says its version.
pub struct HostProgram {
    pub version: String,
    oldest: &'static str,
}

impl HostProgram {
    pub fn find(machine: &Machine, host: &Host) -> Option<Self> {
        for (name, oldest) in host.programs.iter().zip(host.oldest) {
            if let Some(program) = machine.trusted_program(name) {
                return Some(Self { version: version::of(&program)?, oldest });
            }
        }
        None
    }

    pub fn too_old(&self, host: &Host) -> Option<Problem> {
        let Self { version, oldest } = self;
        if !version::is_older(version, oldest) {
            return None;
        }
        let what = format!("{} {version} is too old: our hooks need {oldest} or later", host.title);
        Some(Problem::new(Code::TooOld, what, host.upgrade))
    }
}

/// Side by side, as some hosts take seconds to say their version.
pub fn for_each_host<T: Send>(
    hosts: &[&'static Host],
    work: impl Fn(&'static Host) -> T + Sync,
) -> Vec<T> {
    hosts.par_iter().map(|host| work(host)).collect()
}
