//! A study's results as a table for a terminal, and as CSV.

use super::{Results, Row};
use crate::svm::Breakdown;
use dilp_simulator::Activity;

/// A column of both forms; an empty cell is a figure that does not exist.
struct Column {
    heading: &'static str,
    cell: fn(&Row) -> Option<String>,
}

const COLUMNS: [Column; 8] = [
    Column {
        heading: "series",
        cell: |row| Some(row.series.into()),
    },
    Column {
        heading: "point",
        cell: |row| Some(row.point.label.clone()),
    },
    Column {
        heading: "outcome",
        cell: |row| Some(row.outcome().into()),
    },
    Column {
        heading: "cycles",
        cell: |row| Some(row.cycles()?.to_string()),
    },
    Column {
        heading: "fewest",
        cell: |row| Some(row.spread.as_ref()?.start().to_string()),
    },
    Column {
        heading: "most",
        cell: |row| Some(row.spread.as_ref()?.end().to_string()),
    },
    Column {
        heading: "speed-up",
        cell: |row| Some(format!("{:.2}", row.speed_up?)),
    },
    Column {
        heading: "paper",
        cell: |row| Some(format!("{:.2}", row.point.paper?)),
    },
];

impl Results {
    /// Leaves out the columns that say nothing.
    pub fn table(&self) -> String {
        let rows: Vec<Row> = self.rows().collect();
        let mut lines = vec![String::new(); rows.len() + 1];
        for Column { heading, cell } in COLUMNS {
            let cells: Vec<String> = rows
                .iter()
                .map(|row| cell(row).unwrap_or_default())
                .collect();
            let one_seed = self.study.seeds == 1 && matches!(heading, "fewest" | "most");
            if one_seed || cells.iter().all(String::is_empty) {
                continue;
            }
            let width = cells
                .iter()
                .map(String::len)
                .fold(heading.len(), usize::max);
            let texts = [heading]
                .into_iter()
                .chain(cells.iter().map(String::as_str));
            for (line, text) in lines.iter_mut().zip(texts) {
                *line += &format!("{text:>width$}  ");
            }
        }
        lines.extend(self.breakdown_lines());
        lines
            .iter()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect()
    }

    fn breakdown_lines(&self) -> Vec<String> {
        let breakdowns = self.breakdowns();
        let Some(width) = breakdowns.iter().map(|(name, _)| name.len()).max() else {
            return Vec::new();
        };
        let line = |name: &str, cells: Vec<String>| {
            let cells = cells.iter().zip(Breakdown::headings());
            let cells = cells.map(|(cell, heading)| format!("  {cell:>0$}", heading.len().max(6)));
            format!("{name:>width$}{}", cells.collect::<String>())
        };
        let rows = breakdowns.iter().map(|(name, breakdown)| {
            line(
                name,
                breakdown
                    .figures()
                    .map(|figure| format!("{figure:.2}"))
                    .collect(),
            )
        });
        let headings = line("", Breakdown::headings().map(Into::into).collect());
        [String::new(), Breakdown::CAPTION.into(), headings]
            .into_iter()
            .chain(rows)
            .collect()
    }

    /// Every column, then the processors' cycles in each activity, then any SVM breakdowns.
    pub fn csv(&self) -> String {
        let mut csv = csv::Writer::from_writer(Vec::new());
        let mut write =
            |record: Vec<String>| csv.write_record(record).expect("records are equally long");
        let headings = COLUMNS.map(|column| column.heading).into_iter();
        let whose = if self.breakdowns().is_empty() {
            &[][..]
        } else {
            &["", "paper "]
        };
        let shares = whose
            .iter()
            .flat_map(|whose| Breakdown::headings().map(move |name| format!("{whose}{name} %")));
        write(
            headings
                .chain(Activity::ALL.map(Activity::name))
                .map(Into::into)
                .chain(shares)
                .collect(),
        );
        for row in self.rows() {
            let cells = COLUMNS.map(|column| (column.cell)(&row)).into_iter();
            let stalls =
                Activity::ALL.map(|activity| Some(row.measurement()?.stalls[activity].to_string()));
            let shares = row
                .breakdowns()
                .into_iter()
                .take(whose.len())
                .flat_map(|breakdown| {
                    let mut figures = breakdown.into_iter().flat_map(Breakdown::figures);
                    Breakdown::headings().map(move |_| Some(format!("{:.3}", figures.next()?)))
                });
            write(
                cells
                    .chain(stalls)
                    .chain(shares)
                    .map(Option::unwrap_or_default)
                    .collect(),
            );
        }
        let bytes = csv.into_inner().expect("a vector takes any bytes");
        String::from_utf8(bytes).expect("cells are text")
    }
}
