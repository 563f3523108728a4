//! What users wait for, through the command line and through the page.

use super::table::{Table, times};
use super::workloads::{Workload, prepare};
use crate::dilp::{Dilp, best_time, time};
use crate::process::Run;
use crate::test::playwright;
use anyhow::Result;
use serde::Deserialize;
use std::fs;

/// Every language and target has this number to sweep. web/e2e/waiting.bench.ts uses the same.
const SWEEP: &str = "--over load_latency";

/// In seconds.
struct Native {
    compile: f64,
    simulate: f64,
}

/// What web/e2e/waiting.bench.ts measures, in milliseconds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InPage {
    compile: f64,
    simulate: f64,
    lay_out: f64,
    draw: f64,
    step_back: f64,
    sweep: f64,
}

fn native(dilp: &Dilp, workload: &Workload) -> Result<Native> {
    // It ends at its limit, so its status says nothing; the whole run's does.
    let compile = best_time(|| Ok(dilp.command("run", &workload.compile_only, "").output()?))?;
    let whole = best_time(|| dilp.command("run", &workload.link, "").read())?;
    Ok(Native {
        compile,
        simulate: whole - compile,
    })
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.0}", seconds * 1e3)
}

pub fn command(dilp: &Dilp) -> Result<()> {
    let workloads = prepare(dilp)?;
    let table = Table::new(
        "The command line, in milliseconds",
        "Program | Cycles | Compile | Simulate | Compile and draw | Sweep | Cores' gain",
    );
    for workload in &workloads {
        let Native { compile, simulate } = native(dilp, workload)?;
        let link = &workload.link;
        let cycles = dilp.call("run", link, "")?.figure("cycles")?;
        let has_graph = !workload.name.starts_with("assembly");
        let draw =
            has_graph.then(|| best_time(|| dilp.command("compile", link, "--emit svg").read()));
        let mut sweep = dilp.command("sweep", link, SWEEP);
        let on_all_cores = time(|| sweep.read())?;
        let on_one = time(|| sweep.env("RAYON_NUM_THREADS", "1").read())?;
        let cells = [
            cycles.to_string(),
            milliseconds(compile),
            milliseconds(simulate),
            draw.transpose()?.map(milliseconds).unwrap_or_default(),
            milliseconds(on_all_cores),
            times(on_one / on_all_cores),
        ];
        table.row(&workload.name, &cells);
    }
    Ok(())
}

pub fn browser(dilp: &Dilp) -> Result<()> {
    let workloads = prepare(dilp)?;
    let links = workloads
        .iter()
        .map(|workload| fs::read_to_string(&workload.link));
    let (asked, answered) = (dilp.scratch("links.txt"), dilp.scratch("in-page.json"));
    fs::write(&asked, links.collect::<Result<String, _>>()?)?;
    let mut playwright = playwright("bench")?;
    playwright
        .arg("waiting")
        .env("DILP_LINKS", asked)
        .env("DILP_FIGURES", &answered)
        .run()?;
    let figures: Vec<InPage> = serde_json::from_slice(&fs::read(answered)?)?;
    let table = Table::new(
        "The page in Chromium, in milliseconds; the aim over native is 2.5x",
        "Program | Compile | Over native | Simulate | Over native | Lay out | Draw | Step back | Sweep",
    );
    for (workload, page) in workloads.iter().zip(figures) {
        let native = native(dilp, workload)?;
        let whole = |figure: f64| format!("{figure:.0}");
        let cells = [
            whole(page.compile),
            times(page.compile / 1e3 / native.compile),
            whole(page.simulate),
            times(page.simulate / 1e3 / native.simulate),
            whole(page.lay_out),
            whole(page.draw),
            whole(page.step_back),
            whole(page.sweep),
        ];
        table.row(&workload.name, &cells);
    }
    Ok(())
}
