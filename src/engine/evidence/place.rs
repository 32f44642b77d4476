//! Where a path leads: into the project, to a scratch folder, or elsewhere, and into which
//! checkout.

use crate::model::filename;
use crate::model::tool::{ShellFacts, Tool};
use crate::util::hash::hash;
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
    /// What `~` stands for.
    home: String,
    /// Hashes of the paths at which the session has added worktrees.
    worktrees: Vec<u32>,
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
        Self { project, link: link.map(|link| filename::join("", link)), folder, ..Self::default() }
    }

    pub fn with_home(self, home: &str) -> Self {
        Self { home: filename::join("", home), ..self }
    }

    pub fn with_worktrees(self, worktrees: &[u32]) -> Self {
        Self { worktrees: worktrees.into(), ..self }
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
        let path = self.as_the_host_spells(self.absolute(folder, path));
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

    /// A hash of the checkout that a location lies in, which is 0 for the project's own, and the
    /// path from that checkout's root.
    pub fn checkout_of<'a>(&self, location: &'a Location) -> (u32, &'a str) {
        let path = location.path();
        let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let is_worktree = |end: &usize| {
            let parent = path[..*end].rsplit('/').nth(1).unwrap_or_default();
            is_folder_of_worktrees(parent) || self.worktrees.contains(&hash(&path[..*end]))
        };
        // Elsewhere, a checkout is most often the first folder that is not above the project too.
        let is_apart =
            |end: &usize| *end > 0 && filename::below(&path[..*end], &self.project).is_none();
        let root = ends.clone().rfind(is_worktree).or_else(|| match location {
            Location::Elsewhere(_) => ends.find(is_apart).or(Some(path.len())),
            _ => None,
        });
        root.map_or((0, path), |end| (hash(&path[..end]), path[end..].trim_start_matches('/')))
    }

    /// Whether the project is a part of what lies here, and no worktree in it.
    pub fn is_above_project(&self, location: &Location) -> bool {
        let Location::Elsewhere(folder) = location else { return false };
        let rest = filename::below(folder, &self.project);
        rest.is_some_and(|rest| !rest.split('/').any(is_folder_of_worktrees))
    }

    /// With `~` spelled out. On Windows, Git's shell writes `C:/a` as `/c/a`.
    fn as_the_host_spells(&self, path: String) -> String {
        let Some((drive, _)) = self.project.split_once(":/") else {
            return if self.home.is_empty() {
                path
            } else {
                filename::from_home(&self.home, &path)
            };
        };
        let (first, rest) = path.trim_start_matches('/').split_once('/').unwrap_or_default();
        if first.trim_end_matches(':').eq_ignore_ascii_case(drive) {
            format!("{drive}:/{rest}")
        } else {
            filename::from_home(&self.home, &path)
        }
    }

    pub fn is_scratch(&self, path: &str) -> bool {
        self.locate("", path) == Location::Scratch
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

/// Such as `.claude/worktrees` and `.worktrees`.
fn is_folder_of_worktrees(name: &str) -> bool {
    name.ends_with("worktrees")
}

/// Whether projects commonly have a folder of this name at their top.
pub fn is_usual_folder(name: &str) -> bool {
    (lists(SHARED_FOLDERS, name) || lists(WORKSPACES, name) || name == "app") && name != "build"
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
