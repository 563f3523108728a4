//! A study's results as a table for a terminal, and as CSV.

use super::{Results, Row};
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
        lines
            .iter()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect()
    }

    /// Every column, then the processors' cycles in each activity.
    pub fn csv(&self) -> String {
        let mut csv = csv::Writer::from_writer(Vec::new());
        let mut write =
            |record: Vec<String>| csv.write_record(record).expect("records are equally long");
        let headings = COLUMNS.map(|column| column.heading).into_iter();
        write(
            headings
                .chain(Activity::ALL.map(Activity::name))
                .map(Into::into)
                .collect(),
        );
        for row in self.rows() {
            let cells = COLUMNS.map(|column| (column.cell)(&row)).into_iter();
            let stalls =
                Activity::ALL.map(|activity| Some(row.measurement()?.stalls[activity].to_string()));
            write(cells.chain(stalls).map(Option::unwrap_or_default).collect());
        }
        let bytes = csv.into_inner().expect("a vector takes any bytes");
        String::from_utf8(bytes).expect("cells are text")
    }
}
