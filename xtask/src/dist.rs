//! `cargo xtask dist`: the site as an archive.

use crate::process::{Run, command, root};
use crate::tools;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::Write;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub fn run() -> Result<()> {
    tools::for_site()?;
    // Not dist/, where a running `trunk serve` writes a page that asks it for reloads.
    let site = root().join("target/dilp-explorer");
    command(tools::TRUNK.ensure()?)
        .args(["build", "--dist"])
        .arg(&site)
        .run()?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), site.join(licence))?;
    }
    let files = fs::read_dir(&site)?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    files.sort();

    let path = site.with_file_name(concat!("dilp-explorer-", env!("CARGO_PKG_VERSION"), ".zip"));
    let mut archive = ZipWriter::new(File::create(&path)?);
    for file in files {
        let name = file.file_name().context("a file has a name")?;
        archive.start_file(
            name.display(),
            SimpleFileOptions::default().unix_permissions(0o644),
        )?;
        archive.write_all(&fs::read(file)?)?;
    }
    archive.finish()?;
    println!("{}", path.display());
    Ok(())
}
