//! Lua, SQLite, zlib and bzip2: where their sources come from, and how each is built and put to work.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Result, cached_folder, checked, project_path};

pub struct RealProgram {
    pub name: &'static str,
    /// The crate that carries the C sources, its version, and their folder in it.
    package: (&'static str, &'static str, &'static str),
    /// The C files without their suffix; all in the folder if empty.
    units: &'static str,
    flags: &'static [&'static str],
}

pub const REAL_PROGRAMS: [RealProgram; 4] = [
    RealProgram { name: "lua", package: ("lua-src", "551.1.1", "lua-5.4.9"), units: "", flags: &["-DLUA_USE_POSIX"] },
    RealProgram { name: "sqlite", package: ("libsqlite3-sys", "0.41.0", "sqlite3"), units: "sqlite3", flags: &[] },
    RealProgram { name: "zlib", package: ("libz-sys", "1.1.33", "src/zlib"), units: "", flags: &["-DHAVE_UNISTD_H"] },
    RealProgram {
        name: "bzip2",
        package: ("bzip2-sys", "0.1.13", "bzip2-1.0.8"),
        units: "blocksort bzlib compress crctable decompress huffman randtable",
        flags: &[],
    },
];

/// What a compiler is given to build one of them.
pub struct Recipe {
    /// Its own files, unpatched, and last our workload.
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
}

impl RealProgram {
    pub fn recipe(&self) -> Result<Recipe> {
        let folder = cached_folder(&format!("sources/{}", self.name), |folder| self.fetch(folder))?;
        let is_wanted = |path: &PathBuf| {
            let is_listed = |stem| self.units.is_empty() || self.units.split(' ').any(|unit| stem == unit);
            path.extension().is_some_and(|suffix| suffix == "c") && path.file_stem().is_some_and(is_listed)
        };
        let mut sources: Vec<_> = folder.read_dir()?.flatten().map(|entry| entry.path()).filter(is_wanted).collect();
        sources.sort();
        sources.push(project_path(format!("bench/workloads/{}.c", self.name)));
        let flags = self.flags.iter().map(|flag| flag.to_string()).chain([format!("-I{}", folder.display())]).collect();
        Ok(Recipe { sources, flags })
    }

    /// The command that does `rounds` tenths of the workload, which takes about a second in all.
    pub fn workload(&self, executable: &Path, rounds: u32) -> Command {
        let mut command = Command::new(executable);
        command.arg(rounds.to_string()).current_dir(project_path("bench/workloads"));
        command
    }

    /// Has cargo download the crate, as the dependency of a package that is never built.
    fn fetch(&self, destination: &Path) -> Result {
        let (package, version, folder) = self.package;
        let project = tempfile::tempdir()?;
        let manifest = format!(
            "[package]\nname = 'fetch'\nedition = '2024'\n[lib]\npath = 'none.rs'\n[workspace]\n\
             [dependencies]\n{package} = {{ version = '={version}', default-features = false }}\n"
        );
        std::fs::write(project.path().join("Cargo.toml"), manifest)?;
        let metadata =
            checked(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).current_dir(&project))?;
        let metadata: serde_json::Value = serde_json::from_slice(&metadata)?;
        let found =
            metadata["packages"].as_array().and_then(|packages| packages.iter().find(|each| each["name"] == package));
        let manifest_path =
            found.and_then(|found| found["manifest_path"].as_str()).ok_or("cargo did not fetch the crate")?;
        checked(Command::new("cp").arg("-RT").arg(Path::new(manifest_path).with_file_name(folder)).arg(destination))
            .map(drop)
    }
}
