//! The DMA engines and signals, cycle by cycle.

use super::run_on;
use dilp_machine::host::{Host, Input};
use dilp_machine::{Cycle, Machine, TileId, Unit, assemble, local_base};
use dilp_simulator::*;

const DATA: &str = ".data main home 0; .word 1, 2, 3, 4, 5, 6, 7, 8; .space 8160
                    .data fixed everywhere; .word 9; .data far home 1; .space 64
                    .data fence everywhere; .word 0, -1";

/// Each tile's lines, parted by `;`. They start in cycle 4, with `$20` at `main` and `$21` at the
/// tile's local memory.
fn text(tiles: &[&str]) -> String {
    let code = tiles.iter().zip(0..).map(|(lines, tile)| {
        let local = local_base(TileId(tile));
        format!("; .tile {tile}; la $20, main; li $21, {local}; nop; {lines}")
    });
    format!(".mesh 2x4; .target svm; {DATA}{}", code.collect::<String>()).replace(';', "\n")
}

fn run(tiles: &[&str]) -> Simulator {
    run_on(&text(tiles), Config::default())
}

/// Eight instructions that describe a transfer.
fn fields(from: &str, to: &str, [bytes, pieces, stride]: [i32; 3]) -> String {
    format!(
        "mtc2 {from}, 0; mtc2 {to}, 1; li $9, {bytes}; mtc2 $9, 2; li $9, {pieces}; mtc2 $9, 3
         li $9, {stride}; mtc2 $9, 4"
    )
}

/// Queues a move from `main` to local memory, in cycle 12 if it comes first.
fn fetch(bytes: i32) -> String {
    format!("{}; dma.move $2", fields("$20", "$21", [bytes, -1, -1]))
}

fn transfers(simulator: &Simulator) -> Vec<Transfer> {
    let entries = simulator.journal().entries().iter();
    let queued = entries.filter_map(|entry| match entry.deed {
        Deed::Queue(transfer) => Some(transfer),
        _ => None,
    });
    queued.collect()
}

fn times(simulator: &Simulator) -> Vec<[Cycle; 3]> {
    let times = |transfer: Transfer| {
        [
            transfer.queued,
            transfer.started.unwrap(),
            transfer.done.unwrap(),
        ]
    };
    transfers(simulator).into_iter().map(times).collect()
}

fn local_words(simulator: &mut Simulator, tile: u8, count: u32) -> Vec<i32> {
    let word = |index| {
        simulator
            .peek(local_base(TileId(tile)) + 4 * index)
            .unwrap()
            .0
    };
    (0..count).map(word).collect()
}

fn fault(tiles: &[&str]) -> String {
    match run(tiles).outcome() {
        Some(Outcome::Fault(fault)) => fault.kind.to_string(),
        Some(Outcome::Exit(0)) => "none".into(),
        other => panic!("{tiles:?} ends in {other:?}"),
    }
}

#[test]
fn a_move_waits_200_cycles_and_then_takes_8_bytes_a_cycle() {
    for (bytes, beats) in [(0, 0), (1, 1), (8, 1), (9, 2), (800, 100)] {
        let simulator = run(&[&format!("{}; dma.wait $2", fetch(bytes))]);
        assert_eq!(times(&simulator), [[12, 212, 212 + beats]]);
        assert_eq!(simulator.now(), 213 + beats);
        let tally = simulator.tally(Unit::Processor(TileId(0)));
        assert_eq!(
            (tally[Activity::Busy], tally[Activity::Dma]),
            (14, 199 + beats)
        );
    }
}

#[test]
fn the_latency_overlaps_the_transfer_before() {
    let simulator = run(&[&format!(
        "{}; dma.move $2; dma.wait $2; dma.move $2; dma.wait $2",
        fetch(80)
    )]);
    assert_eq!(
        times(&simulator),
        [[12, 212, 222], [13, 222, 232], [233, 433, 443]]
    );
    assert_eq!(simulator.registers(Unit::Processor(TileId(0)))[2].value, 3);
}

#[test]
fn strided_transfers_take_whole_cycles_for_each_piece() {
    let strided = |from, shape, op| {
        let lines = format!(
            "addiu $22, $20, 28; {}; {op} $2; dma.wait $2",
            fields(from, "$21", shape)
        );
        let mut simulator = run(&[&lines]);
        let [_, started, done] = times(&simulator)[0];
        (done - started, local_words(&mut simulator, 0, 6))
    };
    assert_eq!(
        strided("$20", [4, 3, 8], "dma.gather"),
        (3, vec![1, 3, 5, 0, 0, 0])
    );
    assert_eq!(
        strided("$20", [12, 2, 16], "dma.gather"),
        (4, vec![1, 2, 3, 5, 6, 7])
    );
    assert_eq!(
        strided("$22", [4, 4, -4], "dma.gather"),
        (4, vec![8, 7, 6, 5, 0, 0])
    );
    assert_eq!(
        strided("$20", [4, 2, 0], "dma.gather"),
        (2, vec![1, 1, 0, 0, 0, 0])
    );
    assert_eq!(
        strided("$20", [4, 3, 8], "dma.scatter"),
        (3, vec![1, 0, 2, 0, 3, 0])
    );
    assert_eq!(strided("$0", [4, 0, 8], "dma.scatter"), (0, vec![0; 6]));
}

#[test]
fn the_ninth_transfer_waits_until_the_first_is_done() {
    let simulator = run(&[&format!(
        "{}{}; dma.wait $2",
        fetch(8),
        "; dma.move $2".repeat(8)
    )]);
    assert_eq!(times(&simulator)[7..], [[19, 219, 220], [213, 413, 414]]);
}

#[test]
fn main_memory_serves_four_engines_a_cycle_in_rotation() {
    let lines = format!("{}; dma.wait $2", fetch(80));
    let done = |engines| {
        let times = times(&run(&vec![&*lines; engines]));
        times
            .iter()
            .map(|[_, started, done]| done - started)
            .collect::<Vec<_>>()
    };
    assert_eq!(done(4), [10; 4]);
    assert_eq!(done(5), [12, 12, 12, 13, 13]);
    assert_eq!(done(8), [19, 19, 19, 19, 20, 20, 20, 20]);
}

#[test]
fn only_main_memory_has_ports() {
    let sources = [
        ("la $22, main", true),
        ("la $22, fixed", true),
        ("li $22, 0x7effff00", true),
        ("la $22, far", false),
        ("li $22, 0x7dffff00", false),
        ("li $22, 0x04000000", false),
    ];
    for (source, uses_main) in sources {
        let lines = format!(
            "{source}; {}; dma.move $2; dma.wait $2",
            fields("$22", "$21", [4, 0, 0])
        );
        assert_eq!(
            transfers(&run(&["", &lines]))[0].uses_main,
            uses_main,
            "{source}"
        );
    }
    let local = format!(
        "addiu $22, $21, 800; {}; dma.move $2; dma.wait $2",
        fields("$22", "$21", [80, 0, 0])
    );
    assert_eq!(times(&run(&[&*local; 8])), [[13, 213, 223]; 8]);
}

#[test]
fn a_signal_takes_20_cycles() {
    let simulator = run(&[
        "li $4, 1; signal $4, $0; signal $4, $0",
        "li $4, 2; await $0, $4; await $0, $0",
    ]);
    assert_eq!(simulator.now(), 6 + 20 + 2);
    assert_eq!(
        simulator.tally(Unit::Processor(TileId(1)))[Activity::Signal],
        21
    );
    assert_eq!(simulator.counters(TileId(1))[0], 2);
}

#[test]
fn the_machine_sets_each_figure() {
    let machine = Machine {
        dma_latency: 5,
        dma_width: 2,
        dma_ports: 1,
        dma_pending: 1,
        signal_latency: 3,
        ..Machine::default()
    };
    let lines = format!("{}; dma.move $2; dma.wait $2", fetch(8));
    let signalling = format!("{lines}; signal $0, $0; await $0, $2");
    let config = Config {
        machine,
        ..Config::default()
    };
    let simulator = run_on(
        &text(&[&signalling, &format!("{lines}; signal $0, $0")]),
        config,
    );
    assert_eq!(
        times(&simulator),
        [[12, 17, 24], [12, 17, 25], [24, 29, 36], [25, 30, 37]]
    );
    assert_eq!(simulator.now(), 38 + 3 + 1);
}

#[test]
fn bad_orders_are_faults() {
    let order =
        |from, to, shape| format!("la $22, fixed; {}; dma.gather $2", fields(from, to, shape));
    let cases = [
        (order("$0", "$21", [4, 1, 0]), "a null pointer"),
        (order("$20", "$22", [4, 1, 0]), "is a constant"),
        (order("$20", "$21", [-4, 1, 0]), "cannot have -4 bytes"),
        (
            order("$20", "$21", [4, -1, 0]),
            "cannot have -1 bytes or pieces",
        ),
        (
            order("$20", "$21", [8, 2, 8188]),
            "byte 8192 is outside `main`",
        ),
        (
            order("$20", "$21", [8, i32::MAX, 0]),
            "byte 262144 is outside the local memory of tile 0",
        ),
        ("li $4, 1; dma.wait $4".into(), "transfer 1 is waited for"),
        ("dma.wait $0".into(), "none"),
        ("li $4, 8; signal $4, $0".into(), "no tile 8"),
        ("li $4, 128; signal $0, $4".into(), "no counter 128"),
        ("li $4, -1; await $4, $0".into(), "no counter -1"),
        ("lui $4, 0x420; lw $4, 0($4)".into(), "its home on tile 1"),
    ];
    for (lines, message) in cases {
        let fault = fault(&[&lines]);
        assert!(fault.contains(message), "{lines}: {fault}");
    }
}

#[test]
fn bytes_in_flight_are_out_of_bounds_until_done() {
    let gather = format!(
        "lw $4, 0($21); {}; dma.gather $2",
        fields("$20", "$21", [4, 2, 8])
    );
    let cases = [
        ("lb $4, 7($21)", "still writing"),
        ("sw $4, 0($21)", "still writing"),
        ("rlw $4, 4($21)", "still writing"),
        ("move $4, $21; syscall puts", "still writing"),
        (
            "move $4, $21; li $5, 8; li $6, 8; la $7, fence; li $8, 1; syscall place",
            "still writing",
        ),
        ("sw $4, 8($20)", "still reading"),
        ("sd $4, 4($20)", "still reading"),
        (
            "lw $4, 8($21); sw $4, 8($21); lw $4, 0($20); sw $4, 4($20); sw $4, 12($20)",
            "none",
        ),
        (
            "lw $4, 8($21); dma.wait $2; lw $4, 0($21); sw $4, 0($20)",
            "none",
        ),
        ("dma.gather $3; dma.wait $2; lw $4, 0($21)", "still writing"),
    ];
    for (lines, message) in cases {
        let fault = fault(&[&format!("{gather}; {lines}")]);
        assert!(fault.contains(message), "{lines}: {fault}");
    }
    let after = |nops| {
        fault(&[&format!(
            "{}{}; lw $4, 0($21)",
            fetch(8),
            "; nop".repeat(nops)
        )])
    };
    assert!(after(199).contains("still writing"));
    assert_eq!(after(200), "none");
}

#[test]
fn engines_may_race_in_main_memory_alone() {
    let copy = |from, to| {
        format!(
            "lui $22, 0x400; {}; dma.move $2; dma.wait $2",
            fields(from, to, [8, 0, 0])
        )
    };
    let (fill, drain) = (copy("$20", "$22"), copy("$22", "$21"));
    assert!(fault(&["", &fill, &drain]).contains("tile 1 is still writing"));
    assert!(fault(&["", &drain, &fill]).contains("tile 1 is still reading"));
    assert_eq!(
        fault(&["", &copy("$21", "$20"), &copy("$20", "$21")]),
        "none"
    );
    let mut relayed = run(&["", &format!("{}; {drain}", fill.replace("dma.wait $2", ""))]);
    assert_eq!(local_words(&mut relayed, 1, 3), [1, 2, 0]);
}

#[test]
fn place_fences_rows() {
    let fenced = "move $4, $21; li $5, 64; li $6, 8; la $7, fence; li $8, 2; syscall place";
    assert_eq!(
        fault(&[&format!(
            "{fenced}; {}; dma.wait $2; ld $4, 16($21)",
            fetch(32)
        )]),
        "none"
    );
    assert!(
        fault(&[&format!("{fenced}; lw $4, 8($21)")])
            .starts_with("a pointer made from a row has left that row")
    );
    assert!(
        fault(&[&format!("{}; sw $4, 8($20)", fenced.replace("$21", "$20"))]).ends_with("no home")
    );
}

#[test]
fn waits_on_counters_form_cycles_that_leave_idle_workers_out() {
    let wait = |counter: &u8| {
        format!("syscall clock; li $4, {counter}; li $5, 1; beq $0, $0, on; on: await $4, $5")
    };
    let stuck = |counters: &[u8]| {
        let tiles: Vec<_> = counters.iter().map(wait).collect();
        let simulator = run(&tiles.iter().map(String::as_str).collect::<Vec<_>>());
        let Some(Outcome::Deadlock(deadlock)) = simulator.outcome() else {
            panic!("no deadlock")
        };
        [&deadlock.cycle, &deadlock.chain].map(|waits| {
            waits
                .iter()
                .map(|wait| wait.holder.tile().0)
                .collect::<Vec<_>>()
        })
    };
    assert_eq!(stuck(&[65, 2, 1, 64]), [vec![2, 1], vec![1]]);
    assert_eq!(stuck(&[0, 64]), [vec![0], vec![]]);
    assert_eq!(stuck(&[65, 64]), [vec![], vec![1]]);
}

#[test]
fn a_duty_comes_from_the_innermost_function_that_has_one() {
    let simulator = run(&[&format!(
        r#".file 0 "a.c"; .site 1 file 0 line 1 in "doloop12_share" user
           .site 2 file 0 line 2 in "doloop12_work" user from 1; .site 3 file 0 line 3 in "min" user from 1
           .site 4 file 0 line 4 in "svm_kernelRun" library
           {}; .loc 4; jal work; .loc 3; nop; dma.wait $2; halt; .loc 2; work: nop; jr $31"#,
        fetch(8)
    )]);
    let usage = simulator.usage(TileId(0));
    assert_eq!(Duty::ALL.map(|duty| usage[duty]), [7 + 5, 1, 6 + 3, 193, 0]);
    assert_eq!(
        EngineActivity::ALL.map(|activity| usage[activity]),
        [1, 0, 0, 199, 15]
    );
}

/// Eight tiles fetch uneven blocks and pass a signal round, three times over.
fn crowd(jitter: Option<u64>) -> Simulator {
    let lines = |tile: i32| {
        format!(
            "li $6, 3; again: {}; dma.move $2; li $4, {}; signal $4, $0; addiu $7, $7, 1; await $0, $7
             dma.wait $2; lw $8, 4($21); bne $7, $6, again",
            fetch(200 + 312 * tile),
            (tile + 1) % 8
        )
    };
    let tiles: Vec<_> = (0..8).map(lines).collect();
    let text = text(&tiles.iter().map(String::as_str).collect::<Vec<_>>());
    let config = Config {
        jitter,
        ..Config::default()
    };
    Simulator::new(
        assemble(&text).unwrap().0.into(),
        config,
        Host::new(Input::closed("")),
    )
    .unwrap()
}

#[test]
fn single_steps_and_checkpoints_agree_with_one_whole_run() {
    for jitter in [None, Some(1), Some(2)] {
        let (mut whole, mut stepped) = (crowd(jitter), crowd(jitter));
        assert_eq!(whole.run(), &Outcome::Exit(0));
        let mut counted = [Usage::default(); 8];
        let mut checkpoint = stepped.checkpoint();
        while stepped.outcome().is_none() {
            let activities: Vec<_> = stepped
                .engines()
                .map(|tile| stepped.engine(tile).activity)
                .collect();
            let served = activities
                .iter()
                .filter(|&&activity| activity == EngineActivity::Main)
                .count();
            assert!(served == 4 || served < 4 && !activities.contains(&EngineActivity::NoPort));
            for tile in stepped.engines() {
                counted[tile.index()][activities[tile.index()]] += 1;
                counted[tile.index()][stepped.duty(tile)] += 1;
            }
            if stepped.now() == 400 {
                checkpoint = stepped.checkpoint();
            }
            stepped.run_until(stepped.now() + 1);
        }
        assert_eq!(stepped.journal().entries(), whole.journal().entries());
        stepped.restore(&checkpoint);
        stepped.run();
        for tile in whole.engines() {
            assert_eq!(
                [whole.usage(tile), stepped.usage(tile)],
                [counted[tile.index()]; 2]
            );
            assert_eq!(local_words(&mut stepped, tile.0, 2), [1, 2]);
        }
    }
}

#[test]
fn pieces_hold_exactly_the_bytes_that_move() {
    let shapes = (0..4).flat_map(|bytes| {
        (0..4).flat_map(move |count| {
            (-5..6).map(move |stride| Pieces::strided(100, bytes, count, stride))
        })
    });
    let other = Pieces::strided(93, 2, 4, 5);
    let holds = |pieces: Pieces, byte: &u32| pieces.ranges().any(|piece| piece.contains(byte));
    for pieces in shapes {
        for window in (85..115).flat_map(|start| [1, 7].map(|length| start..start + length)) {
            let found: Vec<_> = pieces.parts_in(window.clone()).flatten().collect();
            assert_eq!(
                found,
                Vec::from_iter(window.filter(|byte| holds(pieces, byte))),
                "{pieces:?}"
            );
        }
        let shared = (80..120).find(|byte| holds(pieces, byte) && holds(other, byte));
        assert_eq!(pieces.shared_byte(other), shared, "{pieces:?}");
    }
}
