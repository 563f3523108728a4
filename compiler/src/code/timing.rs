//! How long an in-order processor takes over a run of instructions.

use super::{Constant, Inst, Kind, Var};
use dilp_machine::{Class, Instr, Machine, Reg};
use rustc_hash::FxHashMap;

/// The cycles up to and including the issue of an exit that reads `exit_uses`. A block that
/// `repeats` is timed in its second run, which waits for the first one's results.
pub fn block_cycles(insts: &[Inst], exit_uses: &[Var], repeats: bool, machine: &Machine) -> u32 {
    let mut ready: FxHashMap<Var, u32> = FxHashMap::default();
    let (mut now, mut start, mut divider, mut float_divider) = (0, 0, 0, 0);
    let wait = |now: u32, uses: &[Var], ready: &FxHashMap<Var, u32>| {
        uses.iter()
            .filter_map(|var| ready.get(var))
            .fold(now, |a, &b| a.max(b))
    };
    for _ in 0..=u32::from(repeats) {
        start = now;
        for inst in insts {
            now = wait(now, &inst.uses, &ready) + extra_cycles(inst, machine);
            let latency = inst.latency(machine);
            let unit = match inst.kind {
                Kind::Machine(opcode) if opcode.class() == Class::Divide => Some(&mut divider),
                Kind::Machine(opcode) if opcode.class() == Class::FloatDivide => {
                    Some(&mut float_divider)
                }
                _ => None,
            };
            if let Some(free) = unit {
                now = now.max(*free);
                *free = now + latency;
            }
            ready.extend(
                inst.def
                    .filter(|def| def.is_tracked())
                    .map(|def| (def, now + latency)),
            );
            now += 1;
        }
        now = wait(now, exit_uses, &ready) + 1;
    }
    now - start
}

/// What an instruction takes beyond one slot.
fn extra_cycles(inst: &Inst, machine: &Machine) -> u32 {
    match inst.kind {
        Kind::Constant(Constant::Bits(bits)) => {
            Instr::load_constant(Reg::RESULT, bits).len() as u32 - 1
        }
        Kind::Constant(Constant::Address(..) | Constant::Routine(_) | Constant::Entry(_)) => 1,
        Kind::CallIndirect => machine.branch_penalty,
        Kind::Syscall(_) => machine.syscall_latency - 1,
        _ => 0,
    }
}
