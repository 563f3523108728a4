//! How the tiles of a team start and end its function. [`crate::team`] has their switches' side.

use super::{Convention, Selector, operations::binary_opcode};
use crate::code::{Constant, EntryId, Exit, Inst, Routine, Var};
use dilp_ir::ValueId;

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
        let opcode = binary_opcode(team.reduction, self.function.ty(result));
        for _ in 1..team.size() {
            let next = self.code.vars.fresh();
            self.push(Inst::operation(
                opcode,
                next,
                &[total, Var::NETWORK],
                self.site,
            ));
            total = next;
        }
        Some(total)
    }
}
