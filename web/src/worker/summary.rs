//! What the page's frame shows of a result, whichever tab is open.

use super::Job;
use serde::{Deserialize, Serialize};

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub job: Job,
    /// None while the program is running.
    pub ending: Option<()>,
}
