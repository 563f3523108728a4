//! Reads the words, numbers and strings of one line of assembly.

use super::{AssemblyError, Parsed};

/// A stretch of one line, from which an error can be made later.
#[derive(Clone, Copy)]
pub(super) struct Span<'a> {
    line: &'a str,
    pub number: u32,
    start: usize,
    end: usize,
}

impl Span<'_> {
    pub fn error(self, message: impl Into<String>) -> AssemblyError {
        let column = |offset: usize| self.line[..offset].chars().count() as u32 + 1;
        AssemblyError {
            message: message.into(),
            line: self.number,
            column: column(self.start),
            end_column: column(self.end).max(column(self.start) + 1),
        }
    }
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    line: &'a str,
    number: u32,
    /// Starts with a token, or is empty.
    rest: &'a str,
    /// Where the last token ended.
    previous: usize,
}

fn in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a str, number: u32) -> Cursor<'a> {
        let mut cursor = Cursor {
            line,
            number,
            rest: line,
            previous: 0,
        };
        cursor.advance(0);
        cursor
    }

    fn offset(&self) -> usize {
        self.line.len() - self.rest.len()
    }

    /// Passes `length` bytes, and the spaces and any comment after them.
    fn advance(&mut self, length: usize) -> &'a str {
        self.previous = self.offset() + length;
        let (token, rest) = self.rest.split_at(length);
        let rest = rest.trim_ascii_start();
        // Only pasted text has other spaces, and decoding characters is slow.
        let rest = match rest.as_bytes() {
            [b'!'..=b'~', ..] | [] => rest,
            _ => rest.trim_start(),
        };
        self.rest = if let [b'#', ..] = rest.as_bytes() {
            ""
        } else {
            rest
        };
        token
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn at(&self, test: impl Fn(char) -> bool) -> bool {
        self.rest.starts_with(test)
    }

    pub fn at_name(&self) -> bool {
        self.at(|first| first.is_ascii_alphabetic() || first == '_')
    }

    /// The next token.
    pub fn here(&self) -> Span<'a> {
        let first = self.rest.chars().next().map_or(0, char::len_utf8);
        let tail = if self.at(|first| in_word(first) || first == '$') {
            word_length(&self.rest[first..])
        } else {
            0
        };
        let start = if self.at_end() {
            self.previous
        } else {
            self.offset()
        };
        Span {
            line: self.line,
            number: self.number,
            start,
            end: start + first + tail,
        }
    }

    /// From `start` through the last token read.
    pub fn since(&self, start: Span<'a>) -> Span<'a> {
        Span {
            end: self.previous.max(start.start),
            ..start
        }
    }

    pub fn expected(&self, what: &str) -> AssemblyError {
        let span = self.here();
        let found: String = self.line[span.start..span.end].chars().take(40).collect();
        span.error(match found.as_str() {
            "" => format!("expected {what} before the end of the line"),
            _ => format!("expected {what}, found `{}`", found.escape_debug()),
        })
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.starts_with(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.rest.starts_with(word) && word_length(self.rest) == word.len() && self.eat(word)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text)
            .then_some(())
            .ok_or_else(|| self.expected(&format!("`{text}`")))
    }

    pub fn finish(&self) -> Parsed<()> {
        self.at_end()
            .then_some(())
            .ok_or_else(|| self.expected("the end of the line"))
    }

    /// Letters, digits, underscores and full stops; perhaps none.
    pub fn word(&mut self) -> &'a str {
        self.advance(word_length(self.rest))
    }

    pub fn name(&mut self, what: &str) -> Parsed<&'a str> {
        if self.at_name() {
            Ok(self.word())
        } else {
            Err(self.expected(what))
        }
    }

    /// A word that starts with `$`, which `read` makes sense of.
    pub fn register<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let length = self
            .rest
            .strip_prefix('$')
            .map_or(0, |name| 1 + word_length(name));
        let value = read(&self.rest[..length]).ok_or_else(|| self.expected(what))?;
        self.advance(length);
        Ok(value)
    }

    /// A decimal, hexadecimal or binary number or a character, within `least..=most`.
    pub fn integer(&mut self, least: i128, most: i128) -> Parsed<i128> {
        let start = self.here();
        let negative = !self.eat("+") && self.eat("-");
        let size = if self.at(|first| first == '\'') {
            self.character()?
        } else {
            self.magnitude()?
        };
        let value = if negative {
            -i128::from(size)
        } else {
            size.into()
        };
        if !(least..=most).contains(&value) {
            return Err(self
                .since(start)
                .error(format!("this number must be from {least} to {most}")));
        }
        Ok(value)
    }

    pub fn unsigned(&mut self) -> Parsed<u32> {
        Ok(self.integer(0, u32::MAX.into())? as u32)
    }

    /// A number of `bytes` bytes, signed or not.
    pub fn sized(&mut self, bytes: usize) -> Parsed<i64> {
        Ok(self.integer(-1 << (8 * bytes - 1), (1 << (8 * bytes)) - 1)? as i64)
    }

    fn magnitude(&mut self) -> Parsed<u64> {
        let word = &self.rest[..word_length(self.rest)];
        let value = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16),
            Some(("0b" | "0B", digits)) => u64::from_str_radix(digits, 2),
            _ => word.parse(),
        };
        let value = value.map_err(|_| self.expected("a whole number of at most 64 bits"))?;
        self.word();
        Ok(value)
    }

    fn character(&mut self) -> Parsed<u64> {
        let start = self.here();
        match self.quoted(b'\'')?[..] {
            [byte] => Ok(byte.into()),
            _ => Err(self.since(start).error("a character is one byte")),
        }
    }

    pub fn float<F: std::str::FromStr>(&mut self) -> Parsed<F> {
        let length = self
            .rest
            .find(|next| !in_word(next) && !matches!(next, '+' | '-'));
        let length = length.unwrap_or(self.rest.len());
        let value = self.rest[..length]
            .parse()
            .map_err(|_| self.expected("a number"))?;
        self.advance(length);
        Ok(value)
    }

    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        self.quoted(b'"')
    }

    fn quoted(&mut self, quote: u8) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest.as_bytes().strip_prefix(&[quote]) else {
            return Err(self.expected("a string in double quotes"));
        };
        let mut bytes = Vec::new();
        loop {
            match rest.split_off_first() {
                None => return Err(self.here().error("this quote is never closed")),
                Some(&byte) if byte == quote => break,
                Some(b'\\') => bytes.push(escape(&mut rest).ok_or_else(|| {
                    self.here()
                        .error(r#"the escapes are \n, \t, \r, \0, \\, \', \" and \xHH"#)
                })?),
                Some(&byte) => bytes.push(byte),
            }
        }
        self.advance(self.rest.len() - rest.len());
        Ok(bytes)
    }
}

fn word_length(text: &str) -> usize {
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest
        && in_word(char::from(*first))
    {
        rest = after;
    }
    text.len() - rest.len()
}

fn escape(rest: &mut &[u8]) -> Option<u8> {
    match *rest.split_off_first()? {
        b'n' => Some(b'\n'),
        b't' => Some(b'\t'),
        b'r' => Some(b'\r'),
        b'0' => Some(0),
        b'x' => u8::from_str_radix(str::from_utf8(rest.split_off(..2)?).ok()?, 16).ok(),
        byte @ (b'\\' | b'\'' | b'"') => Some(byte),
        _ => None,
    }
}
