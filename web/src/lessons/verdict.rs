//! Works out a step's answer from what was measured.

use super::Ask;
use dilp_engine::study::{Results, Row};

/// What the reader may answer.
pub fn choices(ask: Ask, labels: impl Iterator<Item = String>) -> Vec<String> {
    match ask {
        Ask::Quickest => labels.collect(),
        Ask::Finishes => vec!["It finishes".into(), "It gets stuck".into()],
        Ask::Try => vec!["Compare mine".into()],
    }
}

/// `choice` indexes [`choices`]; `own` is the cycles of what the reader has on the page.
pub fn verdict(ask: Ask, results: &Results, choice: usize, own: Option<u64>) -> String {
    let rows: Vec<Row> = results.rows().collect();
    let judged = |right| if right { "Right." } else { "Not this time." };
    let fewest = rows.iter().filter_map(Row::cycles).min();
    match (ask, fewest, own) {
        (Ask::Finishes, ..) => {
            let last = rows.last().expect("a step has variants");
            let ending = last
                .cycles()
                .map_or(format!("ends in a {}", last.outcome()), |_| {
                    "finishes".into()
                });
            format!(
                "{} It {ending}.",
                judged(last.cycles().is_some() == (choice == 0))
            )
        }
        (_, None, _) => "None of these runs finished.".into(),
        (Ask::Quickest, Some(fewest), _) => {
            let winners = rows.iter().filter(|row| row.cycles() == Some(fewest));
            let winners: Vec<_> = winners.map(|row| row.point.label.as_str()).collect();
            let most = rows.iter().filter_map(Row::cycles).max().unwrap_or(fewest);
            let judged = judged(rows[choice].cycles() == Some(fewest));
            if winners.len() == rows.len() {
                return "They tie.".into();
            }
            let ratio = most as f64 / fewest as f64;
            format!(
                "{judged} Quickest: {}, at {ratio:.2}x the speed of the slowest.",
                winners.join(" and ")
            )
        }
        (Ask::Try, _, None) => "Yours has not finished.".into(),
        (Ask::Try, Some(fewest), Some(own)) if own < fewest => {
            format!("You win, by {} cycles.", fewest - own)
        }
        (Ask::Try, Some(fewest), Some(own)) if own == fewest => {
            "You are level with the best of these.".into()
        }
        (Ask::Try, Some(fewest), Some(own)) => format!(
            "The best of these is {} cycles ahead. Keep trying.",
            own - fewest
        ),
    }
}
