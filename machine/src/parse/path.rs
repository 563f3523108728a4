//! Data paths: the `.path` directive, and the nodes after it.

use super::{Cursor, Parsed, Parser, Section};
use crate::array::*;
use crate::*;
use smallvec::SmallVec;

impl<'a> Parser<'a> {
    /// `.path NAME configuration N interval N`
    pub(super) fn declare_path(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let span = cursor.here();
        let name = cursor.name("the data path's name")?;
        let [configuration, interval] = path_figures(cursor)?;
        let id = self.program.paths.push(DataPath {
            name: name.into(),
            configuration,
            interval,
            nodes: PathNodes::new(),
        });
        self.section = Section::Path(id);
        self.path_lines.push(vec![span.number]);
        match self.paths.insert(name, id) {
            Some(_) => Err(span.error(format!("there is already a data path `{name}`"))),
            None => Ok(()),
        }
    }

    pub(super) fn enter_path(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        (self.section, self.site) = (Section::Path(self.path(cursor)?), SiteId::default());
        path_figures(cursor).map(drop)
    }

    pub(super) fn path(&self, cursor: &mut Cursor<'a>) -> Parsed<PathId> {
        let span = cursor.here();
        let name = cursor.name("the name of a data path")?;
        let found = self.paths.get(name).copied();
        found.ok_or_else(|| span.error(format!("there is no data path `{name}`")))
    }

    pub(super) fn declare_node(&mut self, cursor: &mut Cursor<'a>, path: PathId) -> Parsed<()> {
        let span = cursor.here();
        let lines = &mut self.path_lines[path.as_u32() as usize];
        let id = PathNodeId::from_u32(lines.len() as u32 - 1);
        lines.push(span.number);
        if cursor.eat("%") && self.nodes.insert((path, cursor.word()), id).is_some() {
            return Err(cursor
                .since(span)
                .error("this data path already has a node of that name"));
        }
        Ok(())
    }

    /// `[%NAME =] OPERATION OPERAND, ... [if|unless OPERAND] at CYCLE`
    pub(super) fn define_node(&mut self, cursor: &mut Cursor<'a>, path: PathId) -> Parsed<()> {
        let name = cursor.eat("%").then(|| cursor.word());
        if name.is_some() {
            cursor.expect("=")?;
        }
        let span = cursor.here();
        let word = cursor.name("an operation")?;
        let operation = Operation::from_name(word)
            .ok_or_else(|| span.error(format!("the array has no operation `{word}`")))?;
        let mut operands = SmallVec::new();
        while if operands.is_empty() {
            !cursor.at_name()
        } else {
            cursor.eat(",")
        } {
            operands.push(self.node_operand(cursor, path)?);
        }
        let negated = cursor.eat_word("unless");
        let tested = (negated || cursor.eat_word("if")).then(|| self.node_operand(cursor, path));
        let guard = tested.transpose()?.map(|value| Guard { value, negated });
        cursor.expect("at")?;
        self.program.paths[path].nodes.push(PathNode {
            operation,
            operands,
            guard,
            at: cursor.unsigned()?,
            name: name.map(Name::from),
            site: self.site,
        });
        Ok(())
    }

    fn node_operand(&self, cursor: &mut Cursor<'a>, path: PathId) -> Parsed<Operand> {
        let span = cursor.here();
        if cursor.eat("%") {
            let node = self
                .nodes
                .get(&(path, cursor.word()))
                .copied()
                .map(Operand::Node);
            node.ok_or_else(|| {
                cursor
                    .since(span)
                    .error("this data path has no node of that name")
            })
        } else if cursor.at(|first| first == '$') {
            coprocessor_register(cursor).map(Operand::Register)
        } else {
            Ok(Operand::Number(cursor.sized(4)? as i32))
        }
    }
}

fn path_figures(cursor: &mut Cursor) -> Parsed<[u32; 2]> {
    cursor.expect("configuration")?;
    let configuration = cursor.unsigned()?;
    cursor.expect("interval")?;
    Ok([configuration, cursor.unsigned()?])
}

pub(super) fn coprocessor_register(cursor: &mut Cursor) -> Parsed<u8> {
    cursor.register("a register from `$c0` to `$c63`", |word| {
        let number: u8 = word.strip_prefix("$c")?.parse().ok()?;
        (usize::from(number) < COPROCESSOR_REGISTERS).then_some(number)
    })
}
