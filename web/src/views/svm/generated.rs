//! The C that the high-level compiler wrote, as a sheet whose rows point at their `doloop`s.

use super::model::Picture;
use crate::views::code::{Column, Row, RowKind, Sheet};
use dilp_compiler::high_level::Report;

const MOST_ROWS: usize = 12_000;

pub fn picture(report: Option<&Report>) -> Picture {
    let Some(report) = report else {
        return Picture::Nothing(
            "This run is of assembly text, which the compiler has not touched.".into(),
        );
    };
    // A function of a loop's is named after it, and ends with a brace in the first column.
    let loop_of = |text: &str| {
        let mut tiled = report
            .loops
            .iter()
            .filter_map(|record| Some((record.line, record.tiling.as_ref()?)));
        tiled
            .find(|(_, tiling)| text.contains(&format!("{}_", tiling.name)))
            .map(|(line, _)| line)
    };
    let mut within = None;
    let rows = report.source.lines().take(MOST_ROWS).map(|text| {
        let opens = text.ends_with('{') && !text.starts_with(' ');
        let line = within.or_else(|| loop_of(text));
        if opens || text.starts_with('}') {
            within = line.filter(|_| opens);
        }
        Row {
            line: line.unwrap_or(0),
            ..Row::new(
                if opens { RowKind::Label } else { RowKind::Text },
                text.into(),
            )
        }
    });
    let column = Column {
        heading: "C over svm.h".into(),
        unit: None,
        partition: 0,
        rows: rows.collect(),
    };
    Picture::Generated(
        Sheet {
            columns: vec![column],
            trails: Vec::new(),
        }
        .into(),
    )
}
