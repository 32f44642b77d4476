//! Which rules hold in a place: the user's, and those of each `.inner-os.toml` from there upwards.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layout::Store;
use super::machine::{Machine, main_checkout_of};
use super::settings::project::ProjectFile;
use super::settings::rules::RuleFile;
use super::settings::{Layers, file};
use super::touched::Touched;
use crate::model::filename;
use crate::model::rule::{Rule, RuleOrigin};
use crate::util::paths;

/// Paths are whole, and have been through `filename::join`.
#[derive(Default)]
pub struct RuleBook {
    users: Arc<RuleFile>,
    sessions: Arc<RuleFile>,
    /// The session's project, whose file is already read.
    project: String,
    projects: Arc<RuleFile>,
    /// `None` where the files of today say nothing of the call, as for a past session.
    disk: Option<Disk>,
}

struct Disk {
    /// The search stops below the home, which may be kept in git.
    homes: [PathBuf; 2],
    wants_rules: bool,
    folders: RefCell<HashMap<PathBuf, Folder>>,
    warnings: RefCell<Vec<String>>,
    touched: Touched,
}

#[derive(Clone, Default)]
struct Folder {
    rules: Option<Arc<RuleFile>>,
    is_checkout: bool,
    /// Set if the folder is a Git worktree.
    main_checkout: Option<PathBuf>,
}

/// A checkout, or a folder with an `.inner-os.toml`. The paths in rules lead from it.
pub struct Root {
    pub folder: String,
    pub files: Vec<Arc<RuleFile>>,
}

impl RuleBook {
    /// Only these two files, wherever a call goes in the project.
    pub fn fixed(users: Arc<RuleFile>, projects: Arc<RuleFile>, project: &Path) -> Self {
        Self { users, project: filename::of(project), projects, ..Self::default() }
    }

    /// `layers` are those of `project`.
    pub fn on_disk(machine: &Machine, layers: &Layers, project: &Path) -> Self {
        let disk = Disk {
            homes: [machine.home.clone(), machine.real_home()],
            wants_rules: layers.settings.project_rules,
            folders: RefCell::default(),
            warnings: RefCell::default(),
            touched: Touched::default(),
        };
        let (users, projects) = (layers.users_rules.clone(), layers.projects_rules.clone());
        Self { disk: Some(disk), ..Self::fixed(users, projects, project) }
    }

    /// Adds the rules that bind this session alone.
    pub fn with_session(mut self, store: &Store, id: Option<&str>) -> Self {
        let Some(path) = id.map(|id| store.session_rules(id)) else { return self };
        let mut contents = file::read(&path, RuleOrigin::Session);
        let faults = contents.take_rule_faults(&path).into_iter().chain(contents.faults);
        if let Some(disk) = &mut self.disk {
            disk.warnings.get_mut().extend(faults.map(|fault| fault.to_string()));
        }
        self.sessions = RuleFile { path, list: contents.rules.list, checks: Vec::new() }.into();
        self
    }

    /// The files that the user has written, whose rules hold in every repository.
    pub fn users_files(&self) -> [&Arc<RuleFile>; 2] {
        [&self.users, &self.sessions]
    }

    /// Whether no rule can hold anywhere.
    pub fn is_empty(&self) -> bool {
        let may_find_more = self.disk.as_ref().is_some_and(|disk| disk.wants_rules);
        let known = [&self.users, &self.sessions, &self.projects];
        known.iter().all(|file| file.list.is_empty()) && !may_find_more
    }

    /// The patterns by which the session's project names its checks.
    pub fn project_checks(&self) -> &[String] {
        &self.projects.checks
    }

    /// The roots that this folder lies in, or is. The nearest is first.
    pub fn roots_of(&self, folder: &str) -> Vec<Root> {
        let Some(disk) = &self.disk else {
            let root = Root { folder: self.project.clone(), files: vec![self.projects.clone()] };
            return Vec::from_iter(filename::below(&self.project, folder).map(|_| root));
        };
        let mut chain = Vec::new();
        for ancestor in Path::new(folder).ancestors().filter(|ancestor| ancestor.has_root()) {
            let is_home = disk.homes.iter().any(|home| home == ancestor);
            if !is_home || ancestor == Path::new(&self.project) {
                chain.push((ancestor, self.folder(disk, ancestor)));
            }
            if is_home {
                break;
            }
        }
        let mut roots = Vec::new();
        for (at, (path, folder)) in chain.iter().enumerate() {
            let mut files = Vec::from_iter(folder.rules.clone());
            // A worktree may be of a branch from before the rules, or they may not be committed.
            if let Some((top, checkout)) = chain[at..].iter().find(|(_, above)| above.is_checkout)
                && let Some(main) = &checkout.main_checkout
                && let Ok(inside) = path.strip_prefix(top)
            {
                files.extend(self.folder(disk, &main.join(inside)).rules);
            }
            if folder.is_checkout || !files.is_empty() || *path == Path::new(&self.project) {
                roots.push(Root { folder: filename::of(path), files });
            }
        }
        roots
    }

    /// The files whose rules hold under these roots. The user's are first.
    pub fn files_under<'a>(&'a self, roots: &'a [Root]) -> impl Iterator<Item = &'a Arc<RuleFile>> {
        self.users_files().into_iter().chain(roots.iter().flat_map(|root| &root.files))
    }

    /// Whether some rule under these roots can stop a call.
    pub fn guards(&self, roots: &[Root]) -> bool {
        self.files_under(roots).any(|file| file.list.iter().any(Rule::can_stop_a_call))
    }

    /// `None` where the disk is not to be asked.
    pub fn touched(&self) -> Option<&Touched> {
        self.disk.as_ref().map(|disk| &disk.touched)
    }

    /// What is wrong with the files read so far, other than the user's and the project's own.
    pub fn warnings(&self) -> Vec<String> {
        self.disk.as_ref().map(|disk| disk.warnings.borrow().clone()).unwrap_or_default()
    }

    fn folder(&self, disk: &Disk, path: &Path) -> Folder {
        if let Some(known) = disk.folders.borrow().get(path) {
            return known.clone();
        }
        let rules = if path == Path::new(&self.project) {
            self.projects.clone()
        } else if disk.wants_rules {
            let file = ProjectFile::read(&paths::restore(&paths::native(path)), true);
            disk.warnings.borrow_mut().extend(file.warnings);
            file.rules.into()
        } else {
            Arc::default()
        };
        let git = path.join(".git").metadata().ok();
        let is_worktree = git.as_ref().is_some_and(std::fs::Metadata::is_file);
        let folder = Folder {
            rules: Some(rules).filter(|rules| !rules.path.as_os_str().is_empty()),
            is_checkout: git.is_some(),
            main_checkout: if is_worktree { main_checkout_of(path) } else { None },
        };
        disk.folders.borrow_mut().insert(path.into(), folder.clone());
        folder
    }
}
