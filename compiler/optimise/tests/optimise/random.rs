//! Seeded random loop nests over arrays: aliased pointers, strides, dependences at a distance, trip
//! counts that are zero, uneven or unknown, guards and early exits.

use crate::run_after_every_pass;
use dilp_ir::Ending;
use dilp_optimise::Options;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const PRELUDE: &str = "
volatile int zero;
unsigned a[900], b[900], total, digest;
short narrow[900];
float real[900], real_sum;
void touch(void) { if (zero) touch(); total = total * 3 + a[300]; }
";

const MAIN: &str = r#"
int main(void) {
    unsigned *heap = malloc(900 * sizeof *heap);
    for (int i = 0; i < 900; i++) {
        digest = digest * 1664525 + 1013904223;
        a[i] = digest >> 7; b[i] = digest >> 26; heap[i] = i; narrow[i] = digest >> 9; real[i] = i % 37 / 9.0f;
    }
    kernel(ARGUMENTS);
    for (int i = 0; i < 900; i++) digest = digest * 31 + a[i] + 3 * b[i] + 5 * narrow[i] + 7 * heap[i], real_sum += real[i];
    printf("%u %u %a\n", digest, total, real_sum);
}"#;

const COUNTERS: [&str; 3] = ["i", "j", "k"];

struct Writer {
    random: Xoshiro256PlusPlus,
    /// How many loops are open.
    depth: usize,
}

impl Writer {
    fn below(&mut self, limit: u32) -> u32 {
        self.random.random_range(0..limit)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn counter(&mut self) -> &'static str {
        self.pick(&["n", "i", "j", "k"][self.depth.min(1)..=self.depth])
    }

    fn subscript(&mut self) -> String {
        let (x, y, offset) = (self.counter(), self.counter(), 297 + self.below(6));
        match self.below(8) {
            0 => format!("{offset}"),
            1 => format!("{offset} + {x} * 20 + {y}"),
            2 => format!("{offset} + {x} * n + {y}"),
            3 => format!("{offset} + {x} - 2 * {y}"),
            4 => format!("{offset} + (s & 7)"),
            _ => format!("{offset} + {x}"),
        }
    }

    fn place(&mut self) -> String {
        match self.below(10) {
            0..=2 => self.pick(&["s", "t", "total", "byte", "local[1]"]).into(),
            3 => format!("local[{} & 3]", self.counter()),
            _ => format!(
                "{}[{}]",
                self.pick(&["a", "b", "p", "q", "narrow"]),
                self.subscript()
            ),
        }
    }

    fn value(&mut self, size: u32) -> String {
        if size == 0 {
            return match self.below(6) {
                0 => self.pick(&["0", "1", "2", "255", "-1"]).into(),
                1 => self.counter().into(),
                _ => self.place(),
            };
        }
        let rest = self.below(size);
        let (x, y) = (self.value(size - 1), self.value(rest));
        match self.below(8) {
            0 => format!("({} ? {x} : {y})", self.condition()),
            1 => format!(
                "((int){x} {})",
                self.pick(&["/ 4", "% 7", ">> 3", "% (n + 2)", "/ (m - 99)"])
            ),
            2 => format!(
                "({}){x}",
                self.pick(&["signed char", "unsigned short", "int"])
            ),
            _ => format!(
                "({x} {} (unsigned){y})",
                self.pick(&["+", "+", "-", "*", "^", "&", "|", "<", "=="])
            ),
        }
    }

    fn condition(&mut self) -> String {
        let (x, y) = (self.value(0), self.value(0));
        match self.below(6) {
            0 => format!(
                "({} {} {})",
                self.condition(),
                self.pick(&["&&", "||"]),
                self.condition()
            ),
            1 => format!("({x} & 1)"),
            2 => format!("({} {} 3)", self.counter(), self.pick(&["<", ">=", "=="])),
            _ => format!("({x} {} {y})", self.pick(&["<", "<=", "!="])),
        }
    }

    fn nest(&mut self) -> String {
        let outer = self.counter();
        let bound = self.pick(&["n", "m", "1", "3", "8", "17", "19", outer]);
        let (start, step) = (self.below(3), self.pick(&["1", "1", "1", "2", "3"]));
        let name = COUNTERS[self.depth];
        self.depth += 1;
        let body = self.statements();
        self.depth -= 1;
        match self.below(8) {
            0 => format!(
                "for (int {name} = {bound}; {name} >= {start}; {name} -= {step}) {{\n{body}}}"
            ),
            1 => format!(
                "for (unsigned {name} = {start}; {name} <= {bound}; {name} += {step}) {{\n{body}}}"
            ),
            2 => format!("for (int {name} = {bound}; {name}--;) {{\n{body}}}"),
            3 => format!(
                "{{ int {name} = {start}; do {{\n{body}}} while (({name} += {step}) < {bound}); }}"
            ),
            _ => format!(
                "for (int {name} = {start}; {name} < {bound}; {name} += {step}) {{\n{body}}}"
            ),
        }
    }

    fn assignment(&mut self) -> String {
        let size = self.below(3);
        format!(
            "{} {} {};",
            self.place(),
            self.pick(&["=", "+=", "^="]),
            self.value(size)
        )
    }

    fn statement(&mut self) -> String {
        let (x, y) = (self.subscript(), self.subscript());
        match self.below(12) + 4 * self.depth.min(2) as u32 {
            0..=9 if self.depth < 3 => self.nest(),
            10 => format!("if {} {}", self.condition(), self.assignment()),
            11 => format!(
                "if {} {} else {}",
                self.condition(),
                self.assignment(),
                self.assignment()
            ),
            12 => format!(
                "if {} {};",
                self.condition(),
                self.pick(&["break", "continue", "touch()"])
            ),
            13 => format!("real[{x}] += real[{y}] * 0.125f;"),
            14 => format!("sum = sum * 0.5f + real[{x}] * b[{y}];"),
            _ => self.assignment(),
        }
    }

    fn statements(&mut self) -> String {
        (0..=self.below(3))
            .map(|_| self.statement() + "\n")
            .collect()
    }

    fn program(&mut self) -> String {
        let pointers = ["a", "a + 1", "b", "b + 3", "heap"];
        let (p, q, n, m) = (
            self.pick(&pointers),
            self.pick(&pointers),
            self.below(20),
            self.below(20),
        );
        format!(
            "{PRELUDE}#define ARGUMENTS {p}, {q} + zero, zero + {n}, zero + {m}
            void kernel(unsigned *p, unsigned *q, int n, int m) {{
                unsigned s = 1, t = 2, local[4] = {{3, 4}}; unsigned char byte = 5; float sum = 0;
                {}
                printf(\"%u %u %u %u %a\\n\", s, t, byte, local[0] + local[1] - local[3], sum);
            }}{MAIN}",
            self.statements()
        )
    }
}

/// `DILP_SEEDS` sets how many programs are tried.
#[test]
fn random_loop_nests_keep_their_meaning() {
    let seeds = std::env::var("DILP_SEEDS").map_or(120, |text| text.parse().expect("a number"));
    for seed in 0..seeds {
        let mut writer = Writer {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            depth: 0,
        };
        let options = Options {
            unroll: [None, None, Some(3), Some(4)][writer.below(4) as usize],
            ..Options::default()
        };
        let run = run_after_every_pass(&writer.program(), &options);
        assert_eq!(run.ending, Ending::Exit(0), "seed {seed}");
    }
}
