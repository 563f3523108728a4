//! Reads the cases' tables, and prints figures as the manual has them, in Markdown.

use crate::process::root;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// A line of a `.tsv` file, by heading.
pub type Row = BTreeMap<String, String>;

pub fn cases(folder: &str) -> PathBuf {
    root().join("tests/cases").join(folder)
}

pub fn kernels(folder: &str) -> Result<Vec<Row>> {
    let text = fs::read_to_string(cases(folder).join("kernels.tsv"))?;
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let headings: Vec<String> = lines.next().into_iter().flatten().collect();
    Ok(lines
        .map(|cells| headings.iter().cloned().zip(cells).collect())
        .collect())
}

/// Prints each row as soon as it is measured.
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    /// `headings` are separated by ` | `. The first column holds names, and the rest figures.
    pub fn new(title: &str, headings: &str) -> Table {
        let headings: Vec<&str> = headings.split(" | ").collect();
        let mut widths: Vec<usize> = headings.iter().map(|text| text.len().max(9)).collect();
        widths[0] = 28;
        let table = Table { widths };
        println!("\n{title}\n");
        table.row(headings[0], &headings[1..]);
        let rules = table.widths[1..]
            .iter()
            .map(|width| "-".repeat(width - 1) + ":");
        table.row(&"-".repeat(table.widths[0]), &Vec::from_iter(rules));
        table
    }

    pub fn row(&self, name: &str, cells: &[impl AsRef<str>]) {
        let cells = cells.iter().zip(&self.widths[1..]);
        let cells: String = cells
            .map(|(cell, width)| format!(" {:>width$} |", cell.as_ref()))
            .collect();
        println!("| {name:0$} |{cells}", self.widths[0]);
    }
}

pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}x")
}

pub fn geometric_mean(figures: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = figures.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
