//! Random programs on random machines print what the interpreter prints for their unoptimised IR.
//! `DILP_SEEDS=FIRST-LAST` runs other seeds, or more.

use crate::generator::Generator;
use dilp_engine::c::{NoIncludes, Source, translate};
use dilp_engine::compiler::{Strategy, Target};
use dilp_engine::machine::Mesh;
use dilp_engine::study::KERNELS;
use dilp_engine::{Ending, Request};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

type Settings = fn(&mut Xoshiro256PlusPlus) -> Request;

/// Every feasible loop is forced onto the array.
fn on_the_array(random: &mut Xoshiro256PlusPlus) -> Request {
    let mut request = Request::default();
    request.options.target = Target::Coprocessor;
    request.options.coprocessor.kernels = KERNELS[usize::from(random.random_bool(0.5))].0;
    request.options.coprocessor.force = true;
    request
}

fn on_a_mesh(random: &mut Xoshiro256PlusPlus) -> Request {
    let mut request = Request::default();
    let options = &mut request.options;
    let [rows, cols] = [(); 2].map(|()| [1, 2, 2, 3, 4, 5][random.random_range(0..6u32) as usize]);
    options.mesh = Mesh::new(rows, cols).expect("the sides are in range");
    options.strategy = if random.random_bool(0.15) {
        Strategy::Reptile
    } else {
        Strategy::Fast
    };
    options.seed = random.random();
    // Loops as short as these are seldom shared out by estimate.
    options.techniques.choose_by_estimate = random.random_bool(0.25);
    options.techniques.spread_memory = random.random_bool(0.9);
    options.techniques.outer_loops = random.random_bool(0.9);
    options.machine.queue_depth = random.random_range(1..=4);
    if random.random_bool(0.2) {
        options.machine.send_depth = random.random_range(1..=3);
        options.machine.receive_depth = random.random_range(1..=2);
    }
    request.run.jitter = random.random_bool(0.5).then(|| random.random());
    request
}

/// Gives what went wrong, if anything did.
fn try_seed(seed: u64, settings: Settings) -> Option<String> {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let request = Request {
        source: Generator::program(random),
        ..settings(random)
    };
    let source = Source::new(&request.name, &request.source);
    let translation = translate(&source, &Default::default(), &NoIncludes);
    let module = translation
        .unwrap_or_else(|errors| panic!("seed {seed}: {errors}"))
        .module;
    let expected = dilp_ir::interpret(&module, b"", u64::MAX);
    let run = std::panic::catch_unwind(|| crate::run(request.clone()));
    let flaw = match run {
        Ok(session) => {
            let (report, output) = (session.report(), session.output());
            let exit = report.status.filter(|_| report.outcome == Ending::Exit);
            if exit.map(dilp_ir::Ending::Exit) == Some(expected.ending) && output == expected.output
            {
                return None;
            }
            report.message.unwrap_or("wrong output".into())
        }
        Err(_) => "a panic".into(),
    };
    Some(format!(
        "seed {seed}: {flaw}\n{:?}\n{:?}\n{}",
        request.options, request.run, request.source
    ))
}

#[test]
fn the_mesh_agrees_with_the_interpreter() {
    try_seeds(on_a_mesh);
}

#[test]
fn the_array_agrees_with_the_interpreter() {
    try_seeds(on_the_array);
}

fn try_seeds(settings: Settings) {
    let seeds = std::env::var("DILP_SEEDS").unwrap_or("1-40".into());
    let (first, last) = seeds
        .split_once('-')
        .expect("seeds are given as FIRST-LAST");
    let [first, last] = [first, last].map(|seed| seed.parse::<u64>().expect("a seed is a number"));
    let failures: Vec<_> = (first..=last)
        .filter_map(|seed| try_seed(seed, settings))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
