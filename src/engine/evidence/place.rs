//! Where a path leads: into the project, to a scratch folder, or elsewhere.

use crate::model::filename;
use crate::model::tool::{ShellFacts, Tool};
use crate::util::text::lists;

const TEMPORARY_FOLDERS: [&str; 6] =
    ["/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev"];
/// Folders whose subfolders are the packages of a workspace.
const WORKSPACES: &str = "packages apps crates services libs modules plugins projects";
/// Folders that belong to the project as a whole. A check that runs in one is not limited to it.
const SHARED_FOLDERS: &str = "src lib cmd internal pkg test tests spec e2e build scripts bin tools";

/// The folders that a call's paths are read against. All have been through `filename::join`.
#[derive(Clone, Debug, Default)]
pub struct Place {
    project: String,
    /// The project's path as the host spells it, if that goes through a link.
    link: Option<String>,
    folder: String,
}

#[derive(Debug, PartialEq)]
pub enum Location {
    /// With its path from the project's root.
    Project(String),
    Scratch,
    /// Perhaps in another checkout. With its whole path.
    Elsewhere(String),
}

impl Place {
    /// `folder` is where the host says that the call ran.
    pub fn new(project: &str, link: Option<&str>, folder: Option<&str>) -> Self {
        let project = filename::join("", project);
        let folder = filename::join(&project, folder.unwrap_or_default());
        Self { project, link: link.map(|link| filename::join("", link)), folder }
    }

    /// `None` at the project's root.
    pub fn other_folder(&self) -> Option<&str> {
        if self.in_project(&self.folder) == Some("") { None } else { Some(&self.folder) }
    }

    /// The place where a call began. Once it has ended, Claude Code reports where it ended.
    pub fn of_call(&self, tool: &Tool, has_ended: bool) -> Self {
        let Some(ShellFacts { workdir, last_folder, .. }) = &tool.shell else {
            return self.clone();
        };
        let mut folder = self.folder.as_str();
        if has_ended
            && let Some(before) =
                folder.strip_suffix(last_folder).and_then(|rest| rest.strip_suffix('/'))
            && self.in_project(before).is_some()
        {
            folder = before;
        }
        Self { folder: filename::join(folder, workdir), ..self.clone() }
    }

    /// `folder` is an action's own, and `path` leads from it.
    pub fn locate(&self, folder: &str, path: &str) -> Location {
        let path = self.absolute(folder, path);
        if let Some(inside) = self.in_project(&path) {
            return Location::Project(inside.into());
        }
        // Such as `~/.claude/plans`. Hosts keep their worktrees in hidden folders too.
        let is_hidden = path.contains("/.") && !path.contains("worktree");
        if Self::is_temporary(&path) || is_hidden {
            Location::Scratch
        } else {
            Location::Elsewhere(path)
        }
    }

    pub fn is_temporary(path: &str) -> bool {
        TEMPORARY_FOLDERS.iter().any(|top| filename::below(top, path).is_some())
            || path.contains("/AppData/Local/Temp/")
    }

    /// A whole path, with the project in it spelled as it really is.
    pub fn unlinked(&self, path: String) -> String {
        self.in_project(&path).map(|inside| filename::join(&self.project, inside)).unwrap_or(path)
    }

    pub fn absolute(&self, folder: &str, path: &str) -> String {
        filename::join(&filename::join(&self.folder, folder), path)
    }

    pub fn in_project<'a>(&self, path: &'a str) -> Option<&'a str> {
        filename::below(&self.project, path).or_else(|| filename::below(self.link.as_ref()?, path))
    }
}

impl Location {
    pub fn path(&self) -> &str {
        match self {
            Self::Project(path) | Self::Elsewhere(path) => path,
            Self::Scratch => "",
        }
    }
}

/// The package of a workspace that a path of the project lies in, as `api` in `packages/api/a.ts`.
pub fn package_of(path: &str) -> Option<&str> {
    let mut names = path.split('/');
    if lists(WORKSPACES, names.next()?) { names.next() } else { None }
}

/// The part of the project that a file belongs to. One at the top belongs to every part.
pub fn part_of_file(path: &str) -> Option<&str> {
    let (folder, _) = path.rsplit_once('/')?;
    package_of(folder).or(folder.split('/').next())
}

/// The part of the project that a check is limited to by running in this folder.
pub fn part_of_folder(folder: &str) -> Option<&str> {
    let top = folder.split('/').next()?;
    let is_shared = top.is_empty() || top.starts_with(['.', '_']) || lists(SHARED_FOLDERS, top);
    if is_shared || lists(WORKSPACES, top) { package_of(folder) } else { Some(top) }
}
