//! Gives the accesses made through each `restrict` parameter a group of their own.

use cranelift_entity::SecondaryMap;
use dilp_ir::{Binary, Function, Op, ValueId};

/// Where a value comes from.
#[derive(Clone, Copy, Default, PartialEq)]
enum Basis {
    #[default]
    NotSeen,
    /// The group of the parameter that it surely points from.
    Group(u8),
    Other,
}

/// `restricted` has a bit for each such parameter.
pub fn number_groups(function: &mut Function, restricted: u64) {
    let order = function.reverse_postorder();
    let mut bases = SecondaryMap::<ValueId, Basis>::new();
    for (index, &param) in function.params().iter().enumerate() {
        let is_restricted = index < 64 && restricted >> index & 1 == 1;
        bases[param] = match is_restricted {
            true => Basis::Group(index as u8 + 1),
            false => Basis::Other,
        };
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order {
            for &inst in &function.blocks[block].insts {
                let basis = derive(function, inst, &bases);
                changed |= merge(&mut bases[inst], basis);
            }
            for edge in function.blocks[block].end.edges() {
                for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
                    let basis = settled(bases[arg]);
                    changed |= merge(&mut bases[param], basis);
                }
            }
        }
    }
    let insts: Vec<_> = function.insts_in(&order).map(|(_, inst)| inst).collect();
    for inst in insts {
        let value = &mut function.values[inst];
        if let Op::Load(access) | Op::Store(access) = &mut value.op {
            access.group = match bases[value.args[0]] {
                Basis::Group(group) => group,
                _ => 0,
            };
        }
    }
}

/// Definitions are met before their uses, so only a constant has not been seen.
fn settled(basis: Basis) -> Basis {
    match basis {
        Basis::NotSeen => Basis::Other,
        _ => basis,
    }
}

fn merge(known: &mut Basis, basis: Basis) -> bool {
    let agrees = *known == Basis::NotSeen || *known == basis;
    let merged = if agrees { basis } else { Basis::Other };
    std::mem::replace(known, merged) != merged
}

fn derive(function: &Function, inst: ValueId, bases: &SecondaryMap<ValueId, Basis>) -> Basis {
    let of = |index: usize| settled(bases[function.values[inst].args[index]]);
    match function.op(inst) {
        Op::Binary(Binary::Add | Binary::Sub) if of(1) == Basis::Other => of(0),
        Op::Binary(Binary::Add) if of(0) == Basis::Other => of(1),
        Op::Select if of(1) == of(2) => of(1),
        _ => Basis::Other,
    }
}
