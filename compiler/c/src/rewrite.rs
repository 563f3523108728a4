//! Programs made from scraps of a parsed one and of new text. Kept tokens keep their lines.

use crate::context::Checked;
use crate::lex::{self, Kind, Token};
use crate::preprocess::{Packing, Preprocessed};
use crate::{Diagnostics, Parsed, Translation};
use dilp_ir::Origin;
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Scrap {
    /// Some of the program's tokens.
    Kept(Range<usize>),
    /// C that needs no preprocessing. It counts as written on the line of token `beside`.
    Written { text: String, beside: usize },
    /// A built-in header that the program does not include yet.
    Header(&'static str),
}

impl Parsed<'_> {
    /// Translates the scraps in place of this program, with this program's warnings.
    pub fn translate_scraps(&mut self, scraps: &[Scrap]) -> Result<Translation, Diagnostics> {
        let before = self.job.cx.problem_count();
        let translated = self.assemble(scraps).and_then(|tokens| {
            let (program, start) = self.job.parse(tokens)?;
            self.job.lower(&self.whole, &program, start)
        });
        let errors = translated.is_err().then(|| self.job.cx.diagnostics());
        self.job.cx.forget_since(before);
        errors.map_or_else(|| self.finish(translated), Err)
    }

    fn assemble(&mut self, scraps: &[Scrap]) -> Checked<Preprocessed> {
        let mut output = Preprocessed {
            headers: self.program.headers.clone(),
            ..Preprocessed::default()
        };
        for scrap in scraps {
            match *scrap {
                Scrap::Kept(ref range) => {
                    for index in range.clone() {
                        let packing = self.packing_at(index).map(|packing| Packing {
                            from_token: output.tokens.len(),
                            ..*packing
                        });
                        output.packings.extend(packing);
                        output.tokens.push(self.program.tokens[index]);
                    }
                }
                Scrap::Written { ref text, beside } => {
                    let names = &mut self.job.cx.names;
                    for mut token in lex::scan(names, text, 0) {
                        lex::classify(names, &mut token);
                        token.span = self.program.tokens[beside].span;
                        output.tokens.push(token);
                    }
                }
                Scrap::Header(name) => {
                    output.packings.push(Packing {
                        from_token: output.tokens.len(),
                        alignment: None,
                    });
                    let piece = self.job.including(&[name]);
                    let mut header = self.job.preprocess(&[piece])?;
                    header.tokens.pop();
                    output.tokens.append(&mut header.tokens);
                    output.headers.append(&mut header.headers);
                }
            }
        }
        output.tokens.push(self.program.tokens[self.end()]);
        Ok(output)
    }

    fn packing_at(&self, token: usize) -> Option<&Packing> {
        let packings = &self.program.packings;
        packings.iter().rfind(|packing| packing.from_token == token)
    }

    /// The index of the token that ends the program, after which the library's follow.
    pub fn end(&self) -> usize {
        let ends = |token: &Token| token.kind == Kind::End;
        self.program.tokens.iter().position(ends).unwrap_or(0)
    }

    /// The scraps as one file that needs only built-in headers. Macros stand expanded.
    pub fn spell(&mut self, scraps: &[Scrap]) -> String {
        let headers = self.program.headers.iter();
        let mut text: String = headers
            .map(|header| format!("#include <{}>\n", header.name))
            .collect();
        let mut previous: Option<Token> = None;
        for scrap in scraps {
            match scrap {
                Scrap::Kept(range) => {
                    for index in range.clone() {
                        if let Some(packing) = self.packing_at(index) {
                            let bytes = packing.alignment.map(|bytes| bytes.to_string());
                            text += &format!("\n#pragma pack({})\n", bytes.unwrap_or_default());
                        }
                        let token = self.program.tokens[index];
                        if self.job.cx.origin(token.span) != Origin::Library {
                            let space = self.space_before(token, previous, &text);
                            text.extend([&space, self.job.cx.text(token)]);
                            previous = Some(token);
                        }
                    }
                }
                Scrap::Written { text: new, .. } => {
                    text += new;
                    previous = None;
                }
                Scrap::Header(name) if self.program.packings.is_empty() => {
                    text += &format!("\n\n#include <{name}>\n");
                }
                Scrap::Header(name) => text += &format!("\n#pragma pack()\n#include <{name}>\n"),
            }
        }
        text.trim().to_owned() + "\n"
    }

    /// The source's own space and comments where they can be kept, and else the like of them.
    fn space_before(&mut self, token: Token, previous: Option<Token>, so_far: &str) -> String {
        let cx = &mut self.job.cx;
        let at = cx.written_at(token.span).start;
        let before = previous.map(|previous| cx.written_at(previous.span));
        let file = cx.files.at(at);
        if let Some(before) = before.filter(|it| (file.start..=at).contains(&it.end)) {
            let gap = &file.text[file.offset(before.end)..file.offset(at)];
            if !gap.is_empty() && lex::scan(&mut cx.names, gap, 0).is_empty() {
                return gap.into();
            }
        }
        let line = &file.text[file.line_range(file.line(at)).start..file.offset(at)];
        let begins_line = line.trim().is_empty() && before.is_none_or(|it| it.start != at);
        if begins_line {
            let is_fresh = so_far.ends_with('\n');
            let breaks = match (is_fresh, line.is_empty()) {
                (true, _) => "",
                (false, true) => "\n\n",
                (false, false) => "\n",
            };
            return format!("{breaks}{line}");
        }
        let class = |letter: char| match letter {
            '(' | ')' | '[' | ']' | '{' | '}' | ';' | ',' | ' ' | '\n' => None,
            _ => Some(letter.is_alphanumeric() || "_.$\"'".contains(letter)),
        };
        let last = so_far.chars().next_back().and_then(class);
        let would_join = last.is_some() && last == cx.text(token).chars().next().and_then(class);
        let spaced = would_join || token.after_space && !so_far.ends_with(' ');
        if spaced { " " } else { "" }.into()
    }

    /// The space that the source has before a token, for one who writes something in its place.
    pub fn space_of(&mut self, index: usize) -> String {
        let tokens = &self.program.tokens;
        let previous = index.checked_sub(1).map(|previous| tokens[previous]);
        let so_far = previous.map_or("", |previous| self.job.cx.text(previous));
        self.space_before(tokens[index], previous, &String::from(so_far))
    }
}
