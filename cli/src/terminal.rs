//! Standard output and error. Colour and the line of progress appear only on a terminal.

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(100);
/// Progress shows after so many ticks in which nothing was written.
const QUIET_TICKS: u32 = 5;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();
const LABELS: [(&str, Style); 8] = [
    ("error:", ERROR),
    ("fault:", ERROR),
    ("deadlock in cycle", ERROR),
    ("limit:", ERROR),
    ("warning:", WARNING),
    ("note:", NOTE),
    ("remark:", NOTE),
    ("help:", NOTE),
];

/// The terminal's last line, which progress borrows while nothing else needs it.
struct Screen {
    progress: String,
    /// The width of the progress that stands on the line.
    drawn: usize,
    quiet_ticks: u32,
    /// The program has left a line unfinished, such as a prompt.
    mid_line: bool,
}

fn screen() -> MutexGuard<'static, Screen> {
    static SCREEN: Mutex<Screen> = Mutex::new(Screen {
        progress: String::new(),
        drawn: 0,
        quiet_ticks: 0,
        mid_line: false,
    });
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    fn tick(&mut self) {
        self.quiet_ticks = self.quiet_ticks.saturating_add(1);
        if self.quiet_ticks >= QUIET_TICKS && !self.mid_line && !self.progress.is_empty() {
            let line = format!("\r{:1$}\r", self.progress, self.drawn);
            self.drawn = self.drawn.max(self.progress.len());
            _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn erase(&mut self) {
        let width = std::mem::take(&mut self.drawn);
        if width > 0 {
            _ = io::stderr().write_all(format!("{:width$}\r", "").as_bytes());
        }
    }

    fn write(&mut self, mut out: impl Write, on_screen: bool, bytes: &[u8]) -> io::Result<()> {
        if on_screen && let Some(&last) = bytes.last() {
            self.erase();
            (self.quiet_ticks, self.mid_line) = (0, last != b'\n');
        }
        out.write_all(bytes)?;
        out.flush()
    }
}

/// Says what is being done, should it take long. An empty text withdraws it.
pub fn progress(text: impl Into<String>) {
    static TICKER: Once = Once::new();
    TICKER.call_once(|| {
        if io::stderr().is_terminal() {
            thread::spawn(|| {
                loop {
                    thread::sleep(TICK);
                    screen().tick();
                }
            });
        }
    });
    let mut screen = screen();
    screen.progress = text.into();
    if screen.progress.is_empty() {
        screen.erase();
        screen.quiet_ticks = 0;
    }
}

/// Writes to standard output.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let on_screen = io::stdout().is_terminal();
    Ok(screen().write(io::stdout(), on_screen, bytes.as_ref())?)
}

/// Passes on what the simulated program wrote to standard error.
pub fn print_errors(bytes: &[u8]) -> Result<()> {
    Ok(screen().write(io::stderr(), true, bytes)?)
}

/// Writes lines to standard error. If that is closed there is nobody left to tell.
pub fn tell(message: impl Display) {
    let lines: String = message.to_string().lines().map(paint).collect();
    // anstream drops the colours unless this is a terminal that wants them.
    _ = screen().write(anstream::stderr(), true, lines.as_bytes());
}

pub fn warn(message: impl Display) {
    tell(format_args!("dilp: warning: {message}"));
}

/// Colours a message's label, or the carets under a quotation, and never the quoted source.
fn paint(line: &str) -> String {
    let span = |start: usize, end: usize, style: Style| {
        let (before, marked, after) = (&line[..start], &line[start..end], &line[end..]);
        format!("{before}{style}{marked}{style:#}{after}\n")
    };
    let labels = LABELS.iter();
    let labels = labels.filter_map(|&(label, style)| Some((line.find(label)?, label, style)));
    let painted = match line.split_once('|') {
        Some((margin, rest)) if margin.trim().is_empty() && rest.trim().starts_with('^') => {
            Some(span(margin.len() + 1, line.len(), ERROR))
        }
        Some((margin, _)) if margin.trim().parse::<u32>().is_ok() => None,
        _ => (labels.min_by_key(|&(start, ..)| start))
            .map(|(start, label, style)| span(start, start + label.len(), style)),
    };
    painted.unwrap_or_else(|| format!("{line}\n"))
}
