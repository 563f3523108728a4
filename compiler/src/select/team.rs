//! How the tiles of a team start and end its function. [`crate::team`] has their switches' side.

use super::{Convention, Selector, operations::binary_opcode};
use crate::code::{Constant, EntryId, Exit, Inst, Kind, Routine, Var};
use dilp_ir::{Compare, Reduction, ValueId};
use dilp_machine::Opcode;

impl Selector<'_> {
    /// The leader names the function to the mesh, and broadcasts its arguments.
    pub(super) fn summon(&mut self, entry: EntryId) {
        let entry = self.code.vars.constant(Constant::Entry(entry));
        self.push(Inst::copy(Var::NETWORK, entry, self.site));
        for &param in self.function.params() {
            let var = self.var(param);
            self.push(Inst::copy(Var::NETWORK, var, self.site));
        }
    }

    pub(super) fn receive_arguments(&mut self) {
        for &param in self.function.params() {
            let var = self.var(param);
            self.push(Inst::copy(var, Var::NETWORK, self.site));
        }
    }

    fn release_switch(&mut self) {
        if crate::team::has_routes(self.function) {
            let finish = self.code.vars.constant(Constant::Routine(Routine::Finish));
            self.push(Inst::copy(Var::NETWORK, finish, self.site));
        }
    }

    /// A member sends its result, or any word at all to say that it is done.
    pub(super) fn report(&mut self, result: Option<ValueId>) -> Exit {
        self.release_switch();
        let word = result.map_or(Var::ZERO, |result| self.var(result));
        self.push(Inst::copy(Var::NETWORK, word, self.site));
        Exit::Idle
    }

    /// The leader hears from every member: each result, or one word for them all.
    pub(super) fn collect(&mut self, result: Option<ValueId>) -> Option<Var> {
        let Convention::Leader(team, _) = self.convention else {
            return result.map(|result| self.var(result));
        };
        self.release_switch();
        let Some(result) = result else {
            self.push(Inst::copy(Var::ZERO, Var::NETWORK, self.site));
            return None;
        };
        let mut total = self.var(result);
        for _ in 1..team.size() {
            total = self.reduce(team.reduction, total, result);
        }
        Some(total)
    }

    fn reduce(&mut self, reduction: Reduction, total: Var, like: ValueId) -> Var {
        let (next, site) = (self.code.vars.fresh(), self.site);
        let (compare, keeps_lesser) = match reduction {
            Reduction::Combine(binary) => {
                let opcode = binary_opcode(binary, self.function.ty(like));
                self.push(Inst::operation(opcode, next, &[total, Var::NETWORK], site));
                return next;
            }
            Reduction::Least(compare) => (compare, true),
            Reduction::Greatest(compare) => (compare, false),
        };
        let less = if matches!(compare, Compare::Lt | Compare::Le) {
            Opcode::Slt
        } else {
            Opcode::Sltu
        };
        let (word, is_less) = (self.code.vars.fresh(), self.code.vars.fresh());
        self.push(Inst::copy(word, Var::NETWORK, site));
        self.push(Inst::operation(less, is_less, &[word, total], site));
        let take = if keeps_lesser {
            Opcode::Movn
        } else {
            Opcode::Movz
        };
        self.push(Inst::new(
            Kind::Select(take),
            Some(next),
            &[word, is_less, total],
            site,
        ));
        next
    }
}
