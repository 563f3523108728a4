//! Makes a whole program of a fragment.

use crate::context::{Checked, Context};
use crate::files::Piece;
use crate::{Job, Whole};

/// The function that holds a fragment's bare statements.
pub const FUNCTION: &str = "fragment";

pub(crate) fn complete(job: &mut Job, source: Piece) -> Checked<Whole> {
    let pieces = vec![source];
    Ok(Whole {
        tokens: job.preprocess(&pieces)?,
        pieces,
        guesses: Vec::new(),
        focus: None,
    })
}

pub fn text(cx: &Context, pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| cx.files.text(piece)).collect()
}
