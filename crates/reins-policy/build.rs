//! Joins the files in `programs` into one text without their comments and examples, so that a new
//! file needs no other change and the binary carries only the rules.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=programs");
    let mut paths =
        fs::read_dir("programs")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    let mut rules = String::new();
    for path in paths {
        for line in fs::read_to_string(path)?.lines().map(str::trim) {
            if !line.is_empty() && !line.starts_with(['#', '>']) {
                rules.extend(["\n", line]);
            }
        }
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(PathBuf::from(out).join("programs.rules"), rules)
}
