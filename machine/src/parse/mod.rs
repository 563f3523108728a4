//! Assembly text to a [`Program`], in two passes: the first finds the names, the second the rest.

mod cursor;
mod directive;
mod instruction;
mod path;

use crate::array::{PathId, PathNodeId};
use crate::*;
use cursor::Cursor;
use std::collections::BTreeMap;
use std::fmt;

/// The longest text that is assembled, in bytes.
pub const ASSEMBLY_LIMIT: usize = 256 << 20;
const MOST_ERRORS: usize = 20;

/// A mistake in assembly text. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssemblyError {
    pub message: String,
    pub line: u32,
    pub column: u32,
    /// Just past the last character.
    pub end_column: u32,
}

impl fmt::Display for AssemblyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

type Parsed<T> = Result<T, AssemblyError>;

/// Reads a program, and notes the line of each instruction. Gives the first mistakes, in order.
pub fn assemble(text: &str) -> Result<(Program, Listing), Vec<AssemblyError>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.len() > ASSEMBLY_LIMIT {
        let message = format!(
            "assembly text may be at most {} MiB long",
            ASSEMBLY_LIMIT >> 20
        );
        return Err(vec![Cursor::new("", 1).here().error(message)]);
    }
    let mut parser = Parser::new(mesh(text).map_err(|error| vec![error])?);
    parser.pass(text, Parser::declare)?;
    parser.pass(text, Parser::define)?;
    Ok((
        parser.program,
        Listing {
            text: text.into(),
            lines: parser.lines,
            path_lines: parser.path_lines,
        },
    ))
}

/// The lines that hold more than a comment.
fn statements(text: &str) -> impl Iterator<Item = Cursor<'_>> {
    let lines = text
        .lines()
        .zip(1..)
        .map(|(line, number)| Cursor::new(line, number));
    lines.filter(|cursor| !cursor.at_end())
}

fn mesh(text: &str) -> Parsed<Mesh> {
    let mut cursor = statements(text).next().unwrap_or(Cursor::new("", 1));
    if !cursor.eat_word(".mesh") {
        return Err(cursor
            .here()
            .error("assembly starts with its mesh, such as `.mesh 2x2`"));
    }
    let span = cursor.here();
    let mesh = cursor
        .word()
        .parse()
        .map_err(|message: String| span.error(message))?;
    cursor.finish().map(|()| mesh)
}

#[derive(Clone, Copy)]
enum Section {
    None,
    Data(DataId),
    Code(Unit),
    Path(PathId),
}

struct Parser<'a> {
    program: Program,
    lines: Vec<Vec<u32>>,
    section: Section,
    site: SiteId,
    data: BTreeMap<&'a str, DataId>,
    labels: BTreeMap<(Unit, &'a str), LabelId>,
    paths: BTreeMap<&'a str, PathId>,
    nodes: BTreeMap<(PathId, &'a str), PathNodeId>,
    path_lines: Vec<Vec<u32>>,
    /// By the numbers that the text gives them.
    files: BTreeMap<u32, FileId>,
    sites: BTreeMap<u32, SiteId>,
    /// The bytes of data held in memory, to bound what a short text can ask for.
    data_held: usize,
}

impl<'a> Parser<'a> {
    fn new(mesh: Mesh) -> Self {
        Parser {
            program: Program::new(mesh),
            lines: mesh.units().map(|_| Vec::new()).collect(),
            section: Section::None,
            site: SiteId::default(),
            data: BTreeMap::new(),
            labels: BTreeMap::new(),
            paths: BTreeMap::new(),
            nodes: BTreeMap::new(),
            path_lines: Vec::new(),
            files: BTreeMap::new(),
            sites: [(0, SiteId::default())].into(),
            data_held: 0,
        }
    }

    fn pass(
        &mut self,
        text: &'a str,
        line: fn(&mut Self, &mut Cursor<'a>) -> Parsed<()>,
    ) -> Result<(), Vec<AssemblyError>> {
        self.section = Section::None;
        let failures = statements(text)
            .skip(1)
            .filter_map(|mut cursor| line(self, &mut cursor).err());
        let errors: Vec<_> = failures.take(MOST_ERRORS).collect();
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }

    fn declare(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        loop {
            let span = cursor.here();
            let name = match label(cursor) {
                Some(name) => name,
                None if cursor.eat_word(".func") => cursor.name("the function's name")?,
                None => break,
            };
            let Section::Code(unit) = self.section else {
                return Err(span.error(
                    "a label belongs after `.tile` or `.switch`; data is named by `.data`",
                ));
            };
            if self
                .labels
                .insert((unit, name), self.program.add_label(unit, name))
                .is_some()
            {
                return Err(span.error(format!("{unit} already has a label `{name}`")));
            }
        }
        if cursor.eat_word(".data") {
            self.declare_data(cursor)
        } else if cursor.eat_word(".target") {
            self.target_directive(cursor)
        } else if cursor.eat_word(".path") {
            self.declare_path(cursor)
        } else if let Section::Path(path) = self.section
            && !cursor.at(|first| first == '.')
        {
            self.declare_node(cursor, path)
        } else {
            self.enter_code(cursor).map(drop)
        }
    }

    fn define(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        while let Some(name) = label(cursor) {
            self.bind(name);
        }
        if cursor.at(|first| first == '.') {
            if !self.enter_code(cursor)? {
                self.directive(cursor)?;
            }
        } else if let Section::Path(path) = self.section {
            self.define_node(cursor, path)?;
        } else if !cursor.at_end() {
            let Section::Code(unit) = self.section else {
                return Err(cursor
                    .here()
                    .error("an instruction belongs after `.tile` or `.switch`"));
            };
            let line = cursor.here().number;
            match unit {
                Unit::Processor(tile) => self.processor_line(cursor, tile)?,
                Unit::Switch(tile) => self.switch_line(cursor, tile)?,
            }
            self.lines[unit.index()].resize(self.program.code_len(unit) as usize, line);
        }
        cursor.finish()
    }

    /// Reads `.tile N` or `.switch N`, if that is what stands here.
    fn enter_code(&mut self, cursor: &mut Cursor<'a>) -> Parsed<bool> {
        let unit = if cursor.eat_word(".tile") {
            Unit::Processor
        } else if cursor.eat_word(".switch") {
            Unit::Switch
        } else {
            return Ok(false);
        };
        self.section = Section::Code(unit(self.tile(cursor)?));
        self.site = SiteId::default();
        Ok(true)
    }

    fn tile(&self, cursor: &mut Cursor<'a>) -> Parsed<TileId> {
        let (span, mesh) = (cursor.here(), self.program.mesh);
        let number = cursor.unsigned()?;
        let tile = mesh.tiles().nth(number as usize);
        tile.ok_or_else(|| {
            span.error(format!(
                "a {mesh} mesh has tiles 0 to {}",
                mesh.tile_count() - 1
            ))
        })
    }

    fn own_label(&self, name: &'a str) -> Option<LabelId> {
        let Section::Code(unit) = self.section else {
            return None;
        };
        self.labels.get(&(unit, name)).copied()
    }

    fn bind(&mut self, name: &'a str) -> Option<LabelId> {
        self.own_label(name)
            .inspect(|&label| self.program.bind(label))
    }

    /// A label written as `tile5.loop` or `switch5.loop`.
    fn qualified_label(&self, name: &'a str) -> Option<LabelId> {
        let (section, name) = name.split_once('.')?;
        let tile = |prefix| Some(TileId(section.strip_prefix(prefix)?.parse().ok()?));
        let unit = tile("tile")
            .map(Unit::Processor)
            .or_else(|| tile("switch").map(Unit::Switch))?;
        self.labels.get(&(unit, name)).copied()
    }

    /// A label that the present unit can branch to.
    fn target(&self, cursor: &mut Cursor<'a>) -> Parsed<LabelId> {
        let span = cursor.here();
        let name = cursor.name("a label")?;
        let own = |&label: &LabelId| matches!(self.section, Section::Code(unit) if unit == self.program.labels[label].unit);
        let label = self
            .own_label(name)
            .or_else(|| self.qualified_label(name).filter(own));
        label.ok_or_else(|| span.error(format!("this section has no label `{name}`")))
    }

    /// `name`, `name+offset` or `name-offset`.
    fn address(&self, cursor: &mut Cursor<'a>) -> Parsed<Address> {
        let span = cursor.here();
        let name = cursor.name("the name of data or of a label")?;
        let symbol = (self.own_label(name).map(Symbol::Code))
            .or_else(|| self.data.get(name).copied().map(Symbol::Data))
            .or_else(|| self.qualified_label(name).map(Symbol::Code))
            .ok_or_else(|| {
                span.error(format!("nothing is named `{name}`; a label of another section is written like `tile0.loop`"))
            })?;
        let offset = if cursor.at(|sign| matches!(sign, '+' | '-')) {
            cursor.sized(4)? as i32
        } else {
            0
        };
        Ok(Address { symbol, offset })
    }
}

/// Reads `name:`, if that is what stands here.
fn label<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let mut ahead = cursor.clone();
    let name = ahead.word();
    (cursor.at_name() && ahead.eat(":")).then(|| {
        *cursor = ahead;
        name
    })
}

#[cfg(test)]
mod tests;
