//! Times Vortex 0.90 on the shapes of its own array benchmarks.
//!
//! Run it from a copy of this folder, so that no lock file or build output lands here:
//!
//! ```text
//! RUSTFLAGS="-C target-cpu=native" cargo run --release [-- PART_OF_A_NAME...]
//! ```
//!
//! Each case checks its result once. After about 20 seconds comes one line per case:
//! `name<TAB>nanoseconds per call`. The first build takes about 15 minutes on two cores.

mod bench;
mod kernels;
mod row_fns;
mod rules;

use vortex_array::VortexSessionExecute;
use vortex_error::VortexResult;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Every case runs in every round, so that a slow spell on a shared machine spoils none of them.
const ROUNDS: usize = 10;

fn main() -> VortexResult<()> {
    let session = vortex_array::array_session();
    vortex_fastlanes::initialize(&session);
    let filters = std::env::args().skip(1).collect();
    let mut bench = bench::Bench::new(session.create_execution_ctx(), filters);

    for _ in 0..ROUNDS {
        row_fns::run(&mut bench)?;
        kernels::run(&mut bench)?;
        rules::run(&mut bench)?;
    }
    bench.print();
    Ok(())
}
