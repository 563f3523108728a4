//! What the page knows, and the one reducer that changes it.

mod selection;
mod snapshot;
mod store;
mod sweep;

pub use selection::{Selection, Tab};
pub use snapshot::{Snapshot, page_request, set_source};
pub use store::{Provider, Store, use_query, use_store};
pub use sweep::use_sweep;

use crate::views::anneal::KeptRun;
use crate::worker::{Event, Job, Summary};
use dilp_c::Diagnostic;
use dilp_engine::study::Study;
use dilp_engine::{Breakpoint, Request};
use std::collections::BTreeSet;
use std::rc::Rc;
use yew::Reducible;

#[derive(Clone, Default, PartialEq)]
pub struct State {
    /// The program and its settings.
    pub request: Rc<Request>,
    pub tab: Tab,
    pub selection: Selection,
    /// The cycle of the run that the views show; none until the user picks one.
    pub cycle: Option<u64>,
    /// Numbers the versions of `request`.
    pub job: Job,
    pub activity: Activity,
    /// The last program that compiled, which may be older than `request`.
    pub summary: Option<Rc<Summary>>,
    /// Why `request` did not compile.
    pub errors: Rc<[Diagnostic]>,
    /// Goes up whenever the worker's answer to a query may have changed.
    pub epoch: u32,
    /// Something that the user should read once.
    pub notice: Option<String>,
    /// The request as it was last opened, before any edit.
    pub opened: Rc<Request>,
    /// What to look at in the example that was opened.
    pub hint: Option<&'static str>,
    /// Goes up whenever the source is replaced other than by typing.
    pub text_version: u32,
    pub lesson: Option<Bookmark>,
    /// What the Compare tab measures.
    pub study: Option<Rc<Study>>,
    pub study_stopped: bool,
    /// Runs that the user has set aside to compare.
    pub pinned: Vec<Rc<Request>>,
    /// Runs of the annealer that its charts lay under the present one.
    pub kept_annealings: Vec<Rc<KeptRun>>,
    pub breakpoints: Breakpoints,
}

pub type Breakpoints = BTreeSet<Breakpoint>;

/// A step of a lesson.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bookmark {
    pub lesson: usize,
    pub step: usize,
}

/// How far the work on the current request has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activity {
    /// Waiting for a pause in the typing.
    Typing,
    #[default]
    Compiling,
    Simulating {
        cycles: u64,
    },
    Done,
    /// Cancelled by the user, or given up after crashes.
    Stopped,
}

pub enum Action {
    /// Changes the request and runs it at once.
    Edit(Box<dyn FnOnce(&mut Request)>),
    /// Changes the request and runs it after a pause.
    Type(Box<dyn FnOnce(&mut Request)>),
    /// Runs the same request again.
    Rerun,
    /// Shows another program, with a line on what to look at.
    Open(Box<Snapshot>, Option<&'static str>),
    Learn(Option<Bookmark>),
    Study(Option<Study>),
    /// Stops the study, or lets it go on.
    StopStudy(bool),
    Pin,
    UnpinAll,
    KeepAnnealings(Vec<Rc<KeptRun>>),
    /// Sets or clears a breakpoint.
    Break(Breakpoint, bool),
    /// Replaces the breakpoints on lines.
    BreakOnLines(Vec<u32>),
    Show(Tab),
    Select(Selection),
    Seek(u64),
    Notify(Option<String>),
    Worker(Event),
}

impl State {
    /// Whether the views show an older program than the editor does.
    pub fn is_stale(&self) -> bool {
        self.summary
            .as_ref()
            .is_some_and(|summary| summary.job != self.job)
    }

    fn start(&mut self, activity: Activity) {
        self.job = self.job.next();
        self.activity = activity;
    }

    fn edit(&mut self, change: impl FnOnce(&mut Request), activity: Activity) {
        let mut request = Request::clone(&self.request);
        change(&mut request);
        if request.source != self.request.source {
            self.hint = None;
            self.selection = Selection::default();
            self.cycle = None;
            self.text_version += u32::from(activity != Activity::Typing);
        }
        if request.is_streamit() && !self.request.is_streamit() {
            self.tab = Tab::Streams;
        }
        if request != *self.request {
            let strip = Tab::strip(&request);
            if !strip.contains(&self.tab) {
                self.tab = strip[0];
            }
            self.request = Rc::new(request);
            self.start(activity);
        }
    }

    pub fn open(&mut self, snapshot: Snapshot, hint: Option<&'static str>) {
        self.edit(|request| *request = snapshot.request, Activity::Compiling);
        self.opened = self.request.clone();
        self.tab = snapshot.tab;
        self.selection = snapshot.selection;
        self.cycle = snapshot.cycle;
        self.hint = hint;
        self.breakpoints.clear();
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            request: Request::clone(&self.request),
            tab: self.tab,
            selection: self.selection,
            cycle: self.cycle,
        }
    }

    fn hear(&mut self, event: Event) {
        match event {
            Event::Result(summary) => {
                if summary.job == self.job {
                    self.errors = Rc::default();
                    self.activity = match summary.ending {
                        Some(_) => Activity::Done,
                        None => Activity::Simulating { cycles: 0 },
                    };
                }
                self.summary = Some(summary);
                self.epoch += 1;
            }
            Event::Progress { job, cycles } if job == self.job => {
                self.activity = Activity::Simulating { cycles };
            }
            Event::Rejected { job, errors } if job == self.job => {
                self.errors = errors.into();
                self.activity = Activity::Done;
            }
            Event::Stopped { job } if job == self.job => self.activity = Activity::Stopped,
            Event::Restarted { reason } => {
                self.notice = Some(format!(
                    "The compiler's worker stopped and was restarted; your text is safe. ({reason})"
                ));
            }
            Event::Progress { .. } | Event::Rejected { .. } | Event::Stopped { .. } => {}
        }
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        match action {
            Action::Edit(change) => state.edit(change, Activity::Compiling),
            Action::Type(change) => state.edit(change, Activity::Typing),
            Action::Rerun => state.start(Activity::Compiling),
            Action::Open(snapshot, hint) => state.open(*snapshot, hint),
            Action::Learn(bookmark) => state.lesson = bookmark,
            Action::Study(study) => {
                state.study = study.map(Rc::new);
                state.study_stopped = false;
            }
            Action::StopStudy(stopped) => state.study_stopped = stopped,
            Action::Pin => state.pinned.push(state.request.clone()),
            Action::UnpinAll => state.pinned.clear(),
            Action::KeepAnnealings(runs) => state.kept_annealings = runs,
            Action::Break(breakpoint, true) => _ = state.breakpoints.insert(breakpoint),
            Action::Break(breakpoint, false) => _ = state.breakpoints.remove(&breakpoint),
            Action::BreakOnLines(lines) => {
                state
                    .breakpoints
                    .retain(|breakpoint| !matches!(breakpoint, Breakpoint::Line(_)));
                for line in lines {
                    state.breakpoints.insert(Breakpoint::Line(line));
                }
            }
            Action::Show(tab) => state.tab = tab,
            Action::Select(selection) => state.selection = selection,
            Action::Seek(cycle) => state.cycle = Some(cycle),
            Action::Notify(notice) => state.notice = notice,
            Action::Worker(event) => state.hear(event),
        }
        Rc::new(state)
    }
}
