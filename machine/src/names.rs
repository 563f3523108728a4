//! The names that a program's labels, data and data paths have in its text.

use crate::{DataId, LabelId, Program};
use cranelift_entity::SecondaryMap;
use std::collections::{BTreeMap, BTreeSet};

/// Making these reads every label, so whoever prints often keeps them.
#[derive(Clone, Debug)]
pub struct Names {
    pub(crate) labels: SecondaryMap<LabelId, String>,
    pub(crate) data: SecondaryMap<DataId, String>,
    pub(crate) paths: Vec<String>,
}

impl Names {
    pub fn of(program: &Program) -> Names {
        let (mut labels, mut data) = (SecondaryMap::new(), SecondaryMap::new());
        let mut file = Scope::default();
        for (id, object) in &program.data {
            data[id] = file.claim(&object.name, &BTreeSet::new());
        }
        let data_names = file.taken.into_keys().collect();
        let mut scopes: Vec<_> = program.mesh.units().map(|_| Scope::default()).collect();
        for (id, label) in &program.labels {
            labels[id] = scopes[label.unit.index()].claim(&label.name, &data_names);
        }
        let mut array = Scope::default();
        let paths = program
            .paths
            .values()
            .map(|path| array.claim(&path.name, &BTreeSet::new()));
        Names {
            paths: paths.collect(),
            labels,
            data,
        }
    }
}

/// Hands out names that are legal and distinct within one scope.
#[derive(Default)]
pub(crate) struct Scope {
    /// Each name given, with the last suffix tried after it.
    taken: BTreeMap<String, u32>,
}

impl Scope {
    pub fn claim(&mut self, wanted: &str, reserved: &BTreeSet<String>) -> String {
        let mut base = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !base.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) || reserved.contains(&name) {
            let suffix = self.taken.entry(base.clone()).or_insert(1);
            *suffix += 1;
            name = format!("{base}_{suffix}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}
