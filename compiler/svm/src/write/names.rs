//! Names for the generated code that hide nothing of the program's, and that nothing there hides.

use crate::survey::{CaptureId, Nest};
use crate::text::{Text, extent_of, holds};
use cranelift_entity::PrimaryMap;
use dilp_c::syntax::{Kind, Num};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub struct Names {
    /// What the nest's functions start with.
    pub prefix: String,
    /// Each with whether it is an `int`.
    captures: PrimaryMap<CaptureId, (String, bool)>,
    given: RefCell<Given>,
}

struct Given {
    taken: BTreeSet<String>,
    by_wish: BTreeMap<String, String>,
}

impl Names {
    pub fn new(text: &Text, nest: &Nest, prefix: &str) -> Names {
        let words = (0..text.end).filter(|&token| text.kind(token) == Kind::Name);
        let words: BTreeSet<&str> = words.map(|token| text.word(token)).collect();
        let mut names = Names {
            prefix: prefix.into(),
            captures: PrimaryMap::new(),
            given: RefCell::new(Given {
                taken: words.into_iter().map(String::from).collect(),
                by_wish: BTreeMap::new(),
            }),
        };
        let callees = nest.copied.iter().filter_map(|&it| text.definition(it));
        let copied: Vec<_> = callees.map(extent_of).chain([nest.doloop.at()]).collect();
        let locals = text.program.locals.values();
        let inner = locals.filter(|local| copied.iter().any(|&at| holds(at, local.at.first)));
        let inner: BTreeSet<&str> = inner.map(|local| &*local.name).collect();
        for capture in nest.captures.values() {
            let wish: Vec<_> = capture
                .text
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .collect();
            let namesakes = nest
                .captures
                .values()
                .filter(|it| it.text.starts_with(&capture.text) && it.is_local != capture.is_local);
            let is_private = nest
                .private
                .iter()
                .any(|&it| *text.program.locals[it].name == capture.text);
            let is_free = wish.len() == 1
                && !inner.contains(wish[0])
                && !is_private
                && !(capture.is_local && namesakes.count() > 0);
            let name = match wish
                .iter()
                .rfind(|word| word.starts_with(char::is_alphabetic))
            {
                _ if is_free => capture.text.clone(),
                last => names.fresh(last.unwrap_or(&"bound")),
            };
            names
                .captures
                .push((name, capture.ty.arithmetic() == Some(Num::Int)));
        }
        names
    }

    /// A name that has not been given before.
    pub fn fresh(&self, wish: &str) -> String {
        let numbered = (2..).map(|number| format!("{wish}_{number}"));
        let mut names = std::iter::once(wish.to_owned()).chain(numbered);
        let name = names.find(|name| self.given.borrow_mut().taken.insert(name.clone()));
        name.expect("the numbers do not run out")
    }

    /// The same name for the same wish.
    pub fn of(&self, wish: &str) -> String {
        let known = self.given.borrow().by_wish.get(wish).cloned();
        let name = known.unwrap_or_else(|| self.fresh(wish));
        self.given
            .borrow_mut()
            .by_wish
            .insert(wish.into(), name.clone());
        name
    }

    /// One of the nest's functions or structures.
    pub fn item(&self, what: &str) -> String {
        self.of(&format!("{}_{what}", self.prefix))
    }

    pub fn capture(&self, capture: CaptureId) -> &str {
        &self.captures[capture].0
    }

    pub fn as_int(&self, capture: CaptureId) -> String {
        match &self.captures[capture] {
            (name, true) => name.clone(),
            (name, false) => format!("(int){name}"),
        }
    }
}
