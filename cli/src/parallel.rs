//! Shares independent runs among the cores.

use crate::terminal::progress;
use anyhow::Result;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The front ends recurse on nested source, so a worker needs no less than the main thread has.
const STACK_BYTES: usize = 64 << 20;

/// The results are in the order of the items, however the threads were scheduled.
pub fn map<Item: Sync, Made: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Made + Sync,
) -> Result<Vec<Made>> {
    let show = |done| progress(format!("{done} of {} runs", items.len()));
    let done = AtomicUsize::new(0);
    show(0);
    let counted = |item| {
        let made = work(item);
        show(done.fetch_add(1, Ordering::Relaxed) + 1);
        made
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    // Runs differ a thousandfold in length, so they are handed out singly.
    let all = || items.par_iter().with_max_len(1).map(counted).collect();
    Ok(pool.build()?.install(all))
}
