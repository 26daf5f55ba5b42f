//! Laying out a commit, and then the working tree, in one folder.
//!
//! Both are built at the same path, since paths reach the code through symbols' hashes and messages.
//! The folder has a git repository of its own, so the user's index, objects and worktrees stay as they are.

use crate::exit::{CommandResult, Exit};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

/// What git prints, without its last line end.
fn output(command: &mut Command) -> CommandResult<Vec<u8>> {
    let ran = command.stdin(Stdio::null()).output();
    let ran = ran.map_err(|e| Exit::unjudged(format_args!("--since needs git: {e}")))?;
    match ran.status.success() {
        true => Ok(ran.stdout.strip_suffix(b"\n").unwrap_or(&ran.stdout).into()),
        false => {
            Err(Exit::unjudged(format_args!("git says: {}", String::from_utf8_lossy(&ran.stderr))))
        }
    }
}

fn ask(arguments: &[&str]) -> CommandResult<PathBuf> {
    Ok(OsStr::from_bytes(&output(Command::new("git").arg("rev-parse").args(arguments))?).into())
}

/// The git repository that we were started in.
pub(super) struct Repository {
    pub(super) root: PathBuf,
    /// The current folder, from the root.
    pub(super) prefix: PathBuf,
    objects: PathBuf,
}

impl Repository {
    pub(super) fn here() -> CommandResult<Self> {
        let root = ask(&["--show-toplevel"]).map_err(|why| match why {
            Exit::Unjudged(why) => {
                Exit::bad_input(format_args!("run --since in a git repository; {why}"))
            }
            other => other,
        })?;
        Ok(Self {
            prefix: ask(&["--show-prefix"])?,
            objects: ask(&["--path-format=absolute", "--git-path", "objects"])?,
            root,
        })
    }

    pub(super) fn commit(&self, revision: &str) -> CommandResult<String> {
        let found =
            ask(&["--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let unknown = |_| {
            Exit::bad_input(format_args!(
                "{revision} is not a commit here; fetch it, or name another"
            ))
        };
        Ok(found.map_err(unknown)?.display().to_string())
    }
}

pub(super) struct Checkout<'a> {
    repository: &'a Repository,
    work: PathBuf,
    /// The copy of the repository's root.
    pub(super) root: PathBuf,
}

impl<'a> Checkout<'a> {
    /// A checkout under `work`, which may be left from an earlier run.
    pub(super) fn new(repository: &'a Repository, work: &Path) -> CommandResult<Self> {
        let name = repository.root.file_name().unwrap_or("root".as_ref());
        let checkout = Self { repository, work: work.into(), root: work.join("tree").join(name) };
        let prepare = || {
            fs::create_dir_all(&checkout.root)?;
            fs::write(work.join(".gitignore"), "*")?;
            // Builds reach the repository's neighbours by paths such as `../library`.
            let neighbours =
                repository.root.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
            for neighbour in neighbours.filter(|entry| entry.path().is_dir()) {
                let _there_already =
                    symlink(neighbour.path(), work.join("tree").join(neighbour.file_name()));
            }
            io::Result::Ok(())
        };
        prepare().map_err(|e| checkout.unwritable(e))?;
        output(checkout.git(&checkout.root, "index").args(["init", "--quiet", "--template="]))?;
        let alternates = work.join("git/objects/info/alternates");
        fs::write(alternates, repository.objects.as_os_str().as_bytes())
            .map_err(|e| checkout.unwritable(e))?;
        Ok(checkout)
    }

    fn unwritable(&self, error: io::Error) -> Exit {
        Exit::unjudged(format_args!("cannot write to {}: {error}", self.work.display()))
    }

    /// git on our own repository. In a hook, inherited variables would aim it at the user's.
    fn git(&self, tree: &Path, index: &str) -> Command {
        let mut git = Command::new("git");
        git.env("GIT_DIR", self.work.join("git")).env("GIT_WORK_TREE", tree);
        git.env("GIT_INDEX_FILE", self.work.join("git").join(index));
        git.env_remove("GIT_OBJECT_DIRECTORY").env_remove("GIT_COMMON_DIR").current_dir(tree);
        git
    }

    /// The name of a tree that holds the working tree, less the untracked files that git ignores.
    pub(super) fn snapshot(&self) -> CommandResult<String> {
        let git = || self.git(&self.repository.root, "snapshot");
        output(git().arg("read-tree").arg(self.repository.commit("HEAD")?))?;
        output(git().args(["add", "--all", "--no-warn-embedded-repo"]))?;
        Ok(String::from_utf8_lossy(&output(git().arg("write-tree"))?).into())
    }

    /// Makes the folder hold `tree` and nothing else. Files that are the same keep their times, so cargo
    /// rebuilds only what differs. A submodule is a link to the working tree's.
    pub(super) fn switch_to(&self, tree: &str) -> CommandResult {
        let git = || self.git(&self.root, "index");
        self.submodules()?.into_iter().for_each(|path| drop(fs::remove_file(self.root.join(path))));
        output(git().args(["read-tree", "--reset", "-u", tree]))?;
        // A lock file that is not committed stays, so that both sides get the same dependencies.
        output(git().args(["clean", "-ffdxq", "--exclude=Cargo.lock"]))?;
        for path in self.submodules()? {
            let (link, real) = (self.root.join(&path), self.repository.root.join(&path));
            fs::remove_dir(&link)
                .and_then(|()| symlink(real, link))
                .map_err(|e| self.unwritable(e))?;
        }
        Ok(())
    }

    fn submodules(&self) -> CommandResult<Vec<PathBuf>> {
        const SUBMODULE_MODE: &[u8] = b"160000 ";
        let entries = output(self.git(&self.root, "index").args(["ls-files", "--stage", "-z"]))?;
        let entries =
            entries.split(|&byte| byte == 0).filter(|entry| entry.starts_with(SUBMODULE_MODE));
        let paths = entries.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1));
        Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
    }
}
