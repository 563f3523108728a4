//! Random loops print on the array what they print in software, however their kernels are chosen.

use super::finished;
use dilp_engine::compiler::Target;
use dilp_engine::study::{KERNELS, in_software};
use dilp_engine::{Ending, Request};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

/// `p` and `q` point into `a` or `b` as the input says, so they may alias either, or each other.
const PROGRAM: &str = r#"
#include <stdio.h>
unsigned a[400], b[400];
signed char c[400];
unsigned short h[400];
int main(void) {
    int n, k;
    unsigned x = 1, y = 2, z = 3;
    double d = 0;
    scanf("%d %d", &n, &k);
    for (int i = 0; i < 400; i++) a[i] = x = x * 69069 + n, b[i] = x >> 27, c[i] = x >> 11, h[i] = x >> 9;
    unsigned *p = (k & 1 ? a : b) + k, *q = (k & 2 ? a : b) + 2;
LOOPS
    for (int i = 0; i < 400; i++) z = z * 31 + a[i] + 3 * b[i] + 5 * c[i] + 7 * h[i];
    printf("%u %u %u %g\n", x, y, z, d);
}
"#;

struct Writer(Xoshiro256PlusPlus);

impl Writer {
    /// One of `forms`, with each capital letter written out: Expression, Statement, Condition,
    /// Place, Variable, Index and Number.
    fn expand(&mut self, forms: &[&str], depth: u32) -> String {
        let form = *forms.choose(&mut self.0).unwrap();
        let below = depth.saturating_sub(1);
        let piece = |letter: char| match (letter, depth) {
            ('N', _) => self.0.random_range(0..7).to_string(),
            ('V', _) => self.expand(&["x", "y", "z"], 0),
            ('I', _) => self.expand(
                &[
                    "i",
                    "i + N",
                    "i + N",
                    "i - N",
                    "2 * i + N",
                    "200 - i",
                    "i * k",
                    "N",
                    "V & 63",
                ],
                0,
            ),
            ('P', _) => self.expand(&["a[I]", "a[I]", "b[I]", "c[I]", "h[I]", "p[I]", "q[I]"], 0),
            ('C', _) => self.expand(
                &[
                    "(P & 3) == 1",
                    "V < V",
                    "c[I] < N",
                    "V & 4 && P & 1",
                    "(V & 7) == N || i < 12",
                ],
                0,
            ),
            ('E', 0) => self.expand(&["V", "P", "P", "N", "i"], 0),
            ('E', _) => self.expand(EXPRESSIONS, below),
            ('S', 0) => self.expand(&["V = E;", "V += E;", "V++;", "P = E;", "P += E;"], 1),
            ('S', _) => self.expand(STATEMENTS, below),
            _ => letter.to_string(),
        };
        form.chars().map(piece).collect()
    }
}

const EXPRESSIONS: &[&str] = &[
    "(0u + E + E)",
    "(0u + E - E)",
    "(E ^ E)",
    "(E | E)",
    "(1u * E * E)",
    "(E * -N5u)",
    "(E >> N)",
    "(1u * E << (V & 7))",
    "(C ? E : E)",
    "(short)E",
    "E",
    "(1u * E / 1N)",
];
const STATEMENTS: &[&str] = &[
    "S",
    "S",
    "{ S S }",
    "{ S S }",
    "if (C) { S }",
    "if (C) { S } else { S }",
    "if (C) a[i] = E; else a[i] = E;",
    "if (C) continue;",
    "if ((P & 31) == N) break;",
    "if (C) d += V;",
    "if (C) { V /= P | 1u; S }",
    "if (C) putchar(97 + (V & 15));",
    "switch (P & 7) { case 0: S break; case 1: S case 2: V++; break; case 4: case 5: S break; case 6: V ^= N; }",
    "if (C) for (unsigned j = V & 3; j; j--) { V += a[j]; S }",
];
const LOOPS: &[&str] = &[
    "for (int i = 8; i < n; i++) { S S }\n",
    "for (int i = n; i >= 8; i--) { S S }\n",
    "for (int i = 8; i < 70; i += 2) { S S S }\n",
    "for (int r = 0; r < k; r++) for (int i = 8 + r; i < n; i++) { S }\n",
    "for (int i = 8; i < n; i++) { a[i] = a[i - N] + a[i + N] + E; c[i] = c[i - 1] + h[i] + h[i - N]; S }\n",
];

#[test]
fn random_loops_print_the_same_on_the_array() {
    let mut paths = 0;
    for seed in 0..40 {
        let mut writer = Writer(Xoshiro256PlusPlus::seed_from_u64(seed));
        let loops: String = (0..4).map(|_| writer.expand(LOOPS, 2)).collect();
        let mut request = Request {
            source: PROGRAM.replace("LOOPS", &loops),
            input: format!(
                "{} {}",
                writer.0.random_range(7..90),
                writer.0.random_range(0..4)
            ),
            ..Request::default()
        };
        let software = finished(&in_software(&request).request);
        assert_eq!(software.report().outcome, Ending::Exit, "{loops}");
        request.options.target = Target::Coprocessor;
        request.run.jitter = Some(seed);
        for (kernels, force) in [
            (KERNELS[0].0, true),
            (KERNELS[1].0, true),
            (KERNELS[seed as usize % 2].0, false),
        ] {
            (
                request.options.coprocessor.kernels,
                request.options.coprocessor.force,
            ) = (kernels, force);
            let array = finished(&request);
            assert_eq!(
                array.output(),
                software.output(),
                "seed {seed}, {kernels:?}, {}:\n{loops}",
                request.input
            );
            paths += array.program().paths.len();
        }
    }
    assert!(paths > 40 * 3 * 3, "only {paths} loops went on the array");
}
