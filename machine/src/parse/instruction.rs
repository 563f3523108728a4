//! The instructions of processors and of switches.

use super::path::coprocessor_register;
use super::{Cursor, Parsed, Parser};
use crate::*;
use smallvec::{SmallVec, smallvec};

impl<'a> Parser<'a> {
    pub(super) fn processor_line(&mut self, cursor: &mut Cursor<'a>, tile: TileId) -> Parsed<()> {
        let start = cursor.here();
        let name = cursor.name("an instruction")?;
        let bang = cursor.eat("!");
        let mut instrs = match Opcode::from_mnemonic(name) {
            Some(op) => smallvec![self.operands(cursor, op)?],
            None if matches!(name, "li" | "la" | "move") => self.shorthand(cursor, name)?,
            None => return Err(start.error(unknown_instruction(name))),
        };
        if let Some(last) = instrs.last_mut() {
            last.bang |= bang;
        }
        let span = cursor.since(start);
        let note = self.note(cursor)?;
        for instr in instrs {
            self.program
                .admit(&instr)
                .map_err(|message| span.error(message))?;
            self.program.push(tile, instr, note);
        }
        Ok(())
    }

    fn shorthand(&self, cursor: &mut Cursor<'a>, name: &str) -> Parsed<SmallVec<[Instr; 4]>> {
        let dest = register(cursor)?;
        cursor.expect(",")?;
        Ok(match name {
            "move" => smallvec![Instr::copy(dest, register(cursor)?)],
            "la" => Instr::load_address(dest, self.address(cursor)?)
                .into_iter()
                .collect(),
            _ => {
                // A number of 32 bits, signed or not, is an `int` and so is sign-extended.
                let value = cursor.sized(8)?;
                Instr::load_constant(dest, u32::try_from(value).map_or(value, Bits::bits))
            }
        })
    }

    fn operands(&self, cursor: &mut Cursor<'a>, op: Opcode) -> Parsed<Instr> {
        let (form, mut instr) = (op.form(), Instr::bare(op));
        if let Form::Load(_) | Form::Store(_) = form {
            *(if form.has_dest() {
                &mut instr.dest
            } else {
                &mut instr.b
            }) = register(cursor)?;
            cursor.expect(",")?;
            instr.imm = if cursor.at(|first| first == '(') {
                Imm::Int(0)
            } else {
                self.immediate(cursor)?
            };
            cursor.expect("(")?;
            instr.a = register(cursor)?;
            return cursor.expect(")").map(|()| instr);
        }
        let mut first = true;
        let mut comma = |cursor: &mut Cursor| {
            if std::mem::take(&mut first) {
                Ok(())
            } else {
                cursor.expect(",")
            }
        };
        let fields = [
            (form.has_dest(), &mut instr.dest),
            (form.reads_a(), &mut instr.a),
            (form.reads_b(), &mut instr.b),
        ];
        for (_, field) in fields.into_iter().filter(|(named, _)| *named) {
            comma(cursor)?;
            *field = register(cursor)?;
        }
        if !form.registers_only() {
            comma(cursor)?;
            instr.imm = self.last_operand(cursor, form)?;
        }
        Ok(instr)
    }

    fn last_operand(&self, cursor: &mut Cursor<'a>, form: Form) -> Parsed<Imm> {
        match form {
            Form::Compare | Form::Test | Form::Jump => Ok(Imm::Label(self.target(cursor)?)),
            // A field of a transfer goes by its bare number.
            Form::Put if !cursor.at(|first| first == '$') => self.immediate(cursor),
            Form::Put | Form::Get => Ok(Imm::Int(coprocessor_register(cursor)?.into())),
            Form::Path => Ok(Imm::Int(self.path(cursor)?.as_u32().cast_signed())),
            Form::Service => {
                let span = cursor.here();
                let name = cursor.name("the name of a service, such as `exit`")?;
                let service = Service::from_name(name).map(Imm::Service);
                service.ok_or_else(|| span.error(format!("there is no service `{name}`")))
            }
            Form::Extract(_) | Form::Insert(_) => {
                let position = cursor.integer(0, 63)? as u8;
                cursor.expect(",")?;
                Ok(Imm::Field {
                    position,
                    size: cursor.integer(1, 64)? as u8,
                })
            }
            _ => self.immediate(cursor),
        }
    }

    fn immediate(&self, cursor: &mut Cursor<'a>) -> Parsed<Imm> {
        let half = if cursor.eat("%hi") {
            Imm::Hi
        } else if cursor.eat("%lo") {
            Imm::Lo
        } else {
            return Ok(Imm::Int(
                cursor.integer(i32::MIN.into(), i32::MAX.into())? as i32
            ));
        };
        cursor.expect("(")?;
        let address = self.address(cursor)?;
        cursor.expect(")").map(|()| half(address))
    }

    pub(super) fn switch_line(&mut self, cursor: &mut Cursor<'a>, tile: TileId) -> Parsed<()> {
        let start = cursor.here();
        let mut instr = SwitchInstr::default();
        if !cursor.clone().eat_word("route") {
            instr.op = self.switch_operation(cursor)?;
        }
        let mut more = cursor.eat_word("route");
        while more {
            let from = source(cursor)?;
            cursor.expect("->")?;
            let what = "a destination: `$csti`, `$cNo`, `$cEo`, `$cSo`, `$cWo` or `$sw0` to `$sw3`";
            let to = cursor.register(what, |name| port(name, "$csti", "o"))?;
            instr.routes.push(Route { from, to });
            more = cursor.eat(",");
        }
        let span = cursor.since(start);
        instr
            .validate(self.program.mesh, tile)
            .map_err(|message| span.error(message))?;
        self.program.push_switch(tile, instr, self.note(cursor)?);
        Ok(())
    }

    fn switch_operation(&self, cursor: &mut Cursor<'a>) -> Parsed<SwitchOp> {
        let span = cursor.here();
        let name = cursor.word();
        Ok(match name {
            "nop" => SwitchOp::Nop,
            "halt" => SwitchOp::Halt,
            "j" => SwitchOp::J(self.target(cursor)?),
            "jal" => SwitchOp::Jal(self.target(cursor)?),
            "jr" => SwitchOp::Jr(source(cursor)?),
            "beqz" | "bnez" | "bnezd" => {
                let operand = cursor.here();
                let tested = source(cursor)?;
                cursor.expect(",")?;
                let target = self.target(cursor)?;
                match (name, tested) {
                    ("beqz", _) => SwitchOp::Beqz(tested, target),
                    ("bnez", _) => SwitchOp::Bnez(tested, target),
                    (_, Port::Register(number)) => SwitchOp::Bnezd(number, target),
                    _ => return Err(operand.error("`bnezd` counts in one of `$sw0` to `$sw3`")),
                }
            }
            _ => {
                return Err(span.error("a switch has `route`, `nop`, `j`, `jal`, `jr`, `beqz`, `bnez`, `bnezd` and `halt`"));
            }
        })
    }

    fn note(&self, cursor: &mut Cursor<'a>) -> Parsed<Note> {
        let tag = cursor.eat("@").then(|| cursor.unsigned()).transpose()?;
        Ok(Note {
            site: self.site,
            tag,
        })
    }
}

/// Says what MIPS programmers most often mean by a name that the machine lacks.
fn unknown_instruction(name: &str) -> String {
    let spellings = [
        name.to_ascii_lowercase(),
        format!("{name}u"),
        format!("{name}c"),
        format!("{name}.s"),
    ];
    match spellings
        .iter()
        .find(|spelling| Opcode::from_mnemonic(spelling).is_some())
    {
        Some(known) => format!("there is no instruction `{name}`; did you mean `{known}`?"),
        None if name == "route" => {
            "only a switch can `route`; start its code with `.switch`".into()
        }
        None => format!("there is no instruction `{name}`"),
    }
}

fn register(cursor: &mut Cursor) -> Parsed<Reg> {
    cursor.register(
        "a register: `$0` to `$31`, `$csti` or `$csto`",
        |name| match name {
            "$csti" => Some(Reg::CSTI),
            "$csto" => Some(Reg::CSTO),
            "$zero" => Some(Reg::ZERO),
            "$sp" => Some(Reg::STACK),
            "$ra" => Some(Reg::LINK),
            _ => name
                .get(1..)?
                .parse()
                .ok()
                .map(Reg)
                .filter(|reg| reg.index() < Reg::COUNT),
        },
    )
}

fn source(cursor: &mut Cursor) -> Parsed<Port> {
    let what = "a source: `$csto`, `$cNi`, `$cEi`, `$cSi`, `$cWi` or `$sw0` to `$sw3`";
    cursor.register(what, |name| port(name, "$csto", "i"))
}

/// Sources and destinations differ in the processor's queue, and in a link's last letter.
fn port(name: &str, processor: &str, suffix: &str) -> Option<Port> {
    Port::all().find(|&port| match port {
        Port::Processor => name == processor,
        Port::Link(side) => {
            name.strip_prefix("$c")
                .and_then(|rest| rest.strip_prefix(side.letter()))
                == Some(suffix)
        }
        Port::Register(number) => name
            .strip_prefix("$sw")
            .is_some_and(|digit| digit.parse() == Ok(number)),
    })
}
