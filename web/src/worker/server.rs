//! The worker's work: compiles, simulates in slices, and answers queries between them.

use super::message::{Order, Reply};
use super::query::Work;
use std::cell::RefCell;
use std::rc::Rc;
use yew::Callback;

#[derive(Clone)]
pub struct Server {
    work: Rc<RefCell<Option<Work>>>,
    replies: Callback<Reply>,
}

impl Server {
    pub fn start(replies: Callback<Reply>) -> Server {
        replies.emit(Reply::Ready);
        Server {
            work: Rc::default(),
            replies,
        }
    }

    pub fn obey(&self, order: Order) {
        match order {
            Order::Run { job, .. } => self.replies.emit(Reply::Began(job)),
            Order::Stop => {}
            Order::Ask(query) => {
                let answer = self
                    .work
                    .borrow_mut()
                    .as_mut()
                    .map(|work| query.answer(work));
                self.replies.emit(Reply::Answer(answer));
            }
        }
    }
}
