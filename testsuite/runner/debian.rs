//! Debian's source packages, fetched from the system's own mirrors without changing its list of them.

use std::path::Path;
use std::process::Command;

use crate::common::{Result, cached_folder, checked, require_packages};

/// Makes `destination` the upstream sources of `package`, without Debian's patches.
pub fn unpack(package: &str, destination: &Path) -> Result {
    require_packages(&["dpkg-dev", "make"])?;
    let state = cached_folder("debian/apt", fetch_lists)?;
    let folder = cached_folder(&format!("debian/{package}"), |folder| {
        checked(apt_get(&state).args(["source", "--only-source", "--download-only", package]).current_dir(folder))
            .map(drop)
    })?;
    let mut files = folder.read_dir()?.flatten().map(|entry| entry.path());
    let description =
        files.find(|path| path.extension().is_some_and(|suffix| suffix == "dsc")).ok_or("apt fetched no .dsc file")?;
    checked(Command::new("dpkg-source").args(["--skip-patches", "--no-copy", "-x"]).arg(description).arg(destination))
        .map(drop)
}

fn fetch_lists(state: &Path) -> Result {
    let format = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)";
    let targets = checked(Command::new("apt-get").args(["indextargets", "--no-release-info", "--format", format]))?;
    let mut lines: Vec<&str> =
        str::from_utf8(&targets)?.lines().filter(|line| line.contains("debian") && line.ends_with(" main")).collect();
    lines.sort_unstable();
    lines.dedup();
    std::fs::write(state.join("sources.list"), lines.join("\n") + "\n")?;
    std::fs::create_dir_all(state.join("lists/partial"))?;
    checked(apt_get(state).arg("update")).map(drop)
}

/// apt with its lists in the folder `state`.
fn apt_get(state: &Path) -> Command {
    let mut command = Command::new("apt-get");
    for (option, name) in
        [("Etc::SourceList", "sources.list"), ("Etc::SourceParts", "none"), ("State::Lists", "lists"), ("Cache", "")]
    {
        command.arg("-o").arg(format!("Dir::{option}={}", state.join(name).display()));
    }
    command
}
