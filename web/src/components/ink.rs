//! Whatever a cycle can be counted as, with its name, its definition and its colour.

use super::activity_class;
use dilp_simulator::{Activity, Duty, EngineActivity};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ink {
    Activity(Activity),
    Duty(Duty),
    Engine(EngineActivity),
}

impl Ink {
    pub fn name(self) -> &'static str {
        match self {
            Ink::Activity(activity) => activity.name(),
            Ink::Duty(duty) => duty.name(),
            Ink::Engine(activity) => activity.name(),
        }
    }

    pub fn definition(self) -> &'static str {
        match self {
            Ink::Activity(activity) => activity.definition(),
            Ink::Duty(duty) => duty.definition(),
            Ink::Engine(activity) => activity.definition(),
        }
    }

    /// The class that sets `--part` to its colour.
    pub fn class(self) -> String {
        match self {
            Ink::Activity(activity) => activity_class(activity),
            _ => format!("doing-{}", self.name().to_lowercase().replace(' ', "-")),
        }
    }
}
