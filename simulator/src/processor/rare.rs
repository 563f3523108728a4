//! What the processor's inner loop leaves out: calls, divisions, services, remote accesses, orders
//! to the coprocessor and the DMA engine, and faults.

use super::{Decoded, Effect, Event, Processor, World};
use crate::memory::Refusal;
use crate::{Activity, FaultKind, Tally};
use dilp_machine::array::PathId;
use dilp_machine::host::Stop;
use dilp_machine::*;

impl Processor {
    /// Finishes an instruction that `pace` has already passed. False when it could not be done.
    #[inline(never)]
    pub(super) fn complete(
        &mut self,
        effect: Effect,
        op: &Decoded,
        world: &mut World,
        charged: &mut Tally,
    ) -> bool {
        let at = self.pace.pc - 1;
        let outcome = match effect {
            Effect::Mispredict(target) => {
                self.pace.pc = target;
                Ok((Activity::Branch, world.image.machine.branch_penalty.into()))
            }
            Effect::Refused(refusal) => Err(self.refused(world, self.address(op), refusal)),
            _ => self.execute_slowly(op, world),
        };
        match outcome {
            Ok((cause, cycles)) => {
                self.pace.hold(cause, cycles, at, charged);
                true
            }
            Err(event) => {
                let exits = matches!(event, Event::Stop(Stop::Exit(_)));
                if exits {
                    self.pace.pc = world.image.program.code_len(Unit::Processor(self.tile));
                }
                world.event = Some(event);
                exits
            }
        }
    }

    fn refused(&self, world: &World, address: u32, refusal: Refusal) -> Event {
        let image = world.image;
        let stack_pointer = self.register(Reg::STACK).value as u32;
        // A frame may be so large that it reaches past the unmapped space below the stack.
        let below = image.data_end()..image.stack(self.tile).start;
        let overrun = below.contains(&stack_pointer) && below.contains(&address);
        Event::Fault(if overrun {
            FaultKind::StackFull
        } else {
            FaultKind::of_access(image, world.memory, self.tile, address, refusal)
        })
    }

    /// The rarer instructions. Gives what then holds the processor, and for how long.
    fn execute_slowly(
        &mut self,
        op: &Decoded,
        world: &mut World,
    ) -> Result<(Activity, Cycle), Event> {
        const NO_HOLD: (Activity, Cycle) = (Activity::Busy, 0);
        let now = self.pace.next - 1;
        let (a, b) = (self.register(op.a).value, self.register(op.b).value);
        match op.opcode.class() {
            Class::Divide if op.opcode.divides_by_zero(b) => {
                Err(Event::Fault(FaultKind::DivisionByZero))
            }
            class @ (Class::Divide | Class::FloatDivide) => {
                let ready = now + Cycle::from(op.latency);
                *(if class == Class::Divide {
                    &mut self.divider_free
                } else {
                    &mut self.float_divider_free
                }) = ready;
                self.deliver(op, op.opcode.evaluate(a, b, 0, 0), ready, world.network);
                Ok(NO_HOLD)
            }
            Class::RemoteLoad | Class::RemoteStore => match self.remote(op, now, world) {
                Ok(cycles) => Ok((Activity::Remote, cycles - 1)),
                Err(refusal) => Err(self.refused(world, self.address(op), refusal)),
            },
            Class::Coprocessor => {
                let number = op.imm.cast_unsigned();
                self.transfers +=
                    Cycle::from(op.opcode != Opcode::Cop2 && !world.image.program.svm);
                match op.opcode {
                    Opcode::Mtc2 => self.coprocessor[number as usize] = a as i32,
                    Opcode::Mfc2 => {
                        let value = self.coprocessor[number as usize].into();
                        self.deliver(op, value, now + 1, world.network);
                    }
                    _ => world.event = Some(Event::PathStarted(PathId::from_u32(number))),
                }
                Ok(NO_HOLD)
            }
            Class::Dma => {
                let point = self.user_point(&world.image.program, self.pace.pc - 1);
                let result = self.order(op).issue(&self.coprocessor, point, now, world);
                self.deliver(
                    op,
                    result.map_err(Event::Fault)?.bits(),
                    now + 1,
                    world.network,
                );
                world.event = Some(Event::Ordered);
                Ok(NO_HOLD)
            }
            Class::Jump => {
                self.call(op.imm.cast_unsigned(), now, world);
                Ok(NO_HOLD)
            }
            Class::IndirectJump => {
                let end = world.image.program.code_len(Unit::Processor(self.tile));
                let target = code_index(a as u32).filter(|&index| index <= end);
                let target = target.ok_or(Event::Fault(FaultKind::BadJump(a as u32)))?;
                match op.opcode {
                    Opcode::Jalr => self.call(target, now, world),
                    _ => self.jump_or_return(target, world),
                }
                Ok((Activity::Branch, world.image.machine.branch_penalty.into()))
            }
            _ if let Some(service) = op.service => {
                Ok((Activity::Syscall, self.syscall(service, now, world)? - 1))
            }
            _ => {
                self.pace.pc = world.image.program.code_len(Unit::Processor(self.tile));
                Ok(NO_HOLD)
            }
        }
    }

    /// The access takes effect as it issues. Gives the cycles that it blocks.
    fn remote(&mut self, op: &Decoded, now: Cycle, world: &mut World) -> Result<Cycle, Refusal> {
        let (address, machine) = (self.address(op), &world.image.machine);
        let home = world.memory.check(None, address)?.unwrap_or(self.tile);
        let hops = world.image.program.mesh.hops(self.tile, home);
        let size = op.opcode.form().access_bytes();
        if op.opcode.class() == Class::RemoteStore {
            world
                .memory
                .store_bytewise(None, address, size, self.register(op.b).value)?;
            return Ok(machine.remote_store_cycles(hops).into());
        }
        let bytes = world.memory.load_bytewise(None, address, size)?;
        let cycles = Cycle::from(machine.remote_load_cycles(hops));
        self.deliver(
            op,
            op.opcode.evaluate(bytes, 0, 0, 0),
            now + cycles,
            world.network,
        );
        Ok(cycles)
    }

    fn syscall(&mut self, service: Service, now: Cycle, world: &mut World) -> Result<Cycle, Event> {
        let args = Reg::ARGUMENTS.map(|reg| self.register(reg).value);
        let reply =
            world
                .host
                .call(service, &args, world.memory, now)
                .map_err(|stop| match stop {
                    Stop::BadAddress(address) => {
                        let refusal = world.memory.check_store(None, address).err();
                        self.refused(world, address, refusal.unwrap_or(Refusal::Constant))
                    }
                    stop => Event::Stop(stop),
                })?;
        let machine = &world.image.machine;
        let cycles = Cycle::from(machine.syscall_latency)
            + Cycle::from(reply.bytes) * Cycle::from(machine.syscall_byte);
        if service.signature().result.is_some() {
            self.set(Reg::RESULT, reply.value, now + cycles);
        }
        Ok(cycles)
    }

    fn call(&mut self, target: u32, now: Cycle, world: &mut World) {
        let entry = CodePoint {
            unit: Unit::Processor(self.tile),
            index: target,
        };
        if world.image.focus == Some(entry) && self.focus_depth.is_none() {
            self.focus_depth = Some(self.calls.len());
            world.event = Some(Event::FocusChanged);
        }
        // No more calls than this can have saved their way back; a `jal` may be a mere jump.
        if self.calls.len() < world.image.machine.stack_bytes as usize / 4 {
            self.calls.push(self.pace.pc - 1);
        }
        self.set(Reg::LINK, code_address(self.pace.pc).bits(), now + 1);
        self.pace.pc = target;
    }

    /// A jump to just after the latest open call is its return.
    fn jump_or_return(&mut self, target: u32, world: &mut World) {
        self.pace.pc = target;
        if self.calls.pop_if(|call| *call + 1 == target).is_some()
            && self.focus_depth == Some(self.calls.len())
        {
            self.focus_depth = None;
            world.event = Some(Event::FocusChanged);
        }
    }
}
