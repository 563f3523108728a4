//! Guided lessons. Each step sets up a real state, asks for a prediction, and measures the answer.

mod card;
mod content;
mod verdict;

pub use card::LessonCard;
pub use content::LESSONS;

use crate::state::{Action, Bookmark, Snapshot, Store, Tab};
use dilp_engine::Request;
use dilp_engine::study::{Point, Study};

pub struct Lesson {
    pub title: &'static str,
    pub summary: &'static str,
    steps: &'static [Step],
}

/// No text of a step states a result: results are measured when it is played.
struct Step {
    text: &'static str,
    scene: fn() -> Request,
    tab: Tab,
    pointer: Pointer,
    question: &'static str,
    ask: Ask,
    /// The runs that answer the question, made from the scene.
    variants: fn(&Request) -> Vec<Point>,
    /// Shown with the answer: the reason behind it.
    moral: &'static str,
}

/// The part of the page that a step rings.
#[derive(Clone, Copy)]
enum Pointer {
    Stage,
    Source,
    Targets,
    Result,
}

#[derive(Clone, Copy, PartialEq)]
enum Ask {
    /// The reader picks the variant with the fewest cycles.
    Quickest,
    /// The reader says whether the last variant runs to its end.
    Finishes,
    /// The reader changes the scene, and the result is set beside the variants'.
    Try,
}

impl Step {
    fn at(bookmark: Bookmark) -> &'static Step {
        &LESSONS[bookmark.lesson].steps[bookmark.step]
    }

    fn study(&self) -> Study {
        Study::of(self.question, "", (self.variants)(&(self.scene)()))
    }
}

pub fn open_step(store: &Store, bookmark: Bookmark) {
    let step = Step::at(bookmark);
    store.visit(Snapshot::of((step.scene)(), step.tab), None);
    store.dispatch(Action::Learn(Some(bookmark)));
}

/// The value of `data-point` for which styles/lessons.css draws the ring.
pub fn pointed_at(bookmark: Bookmark) -> &'static str {
    match Step::at(bookmark).pointer {
        Pointer::Stage => "stage",
        Pointer::Source => "source",
        Pointer::Targets => "targets",
        Pointer::Result => "result",
    }
}
