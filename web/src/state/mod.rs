//! What the page knows, and the one reducer that changes it.

mod selection;
mod store;

pub use selection::{Selection, Tab};
pub use store::{Provider, Store, use_query, use_store};

use crate::worker::{Event, Job, Summary};
use dilp_c::Diagnostic;
use dilp_engine::Request;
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
        if request != *self.request {
            self.request = Rc::new(request);
            self.start(activity);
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
            Action::Show(tab) => state.tab = tab,
            Action::Select(selection) => state.selection = selection,
            Action::Seek(cycle) => state.cycle = Some(cycle),
            Action::Notify(notice) => state.notice = notice,
            Action::Worker(event) => state.hear(event),
        }
        Rc::new(state)
    }
}
