//! How often the 95 % intervals hold the truth.
//!
//!     cargo run --release --example coverage [REPEATS [RESAMPLES [NAME]]]
//!
//! With RESAMPLES above 0 the intervals are the bootstrap's. NAME picks the cases whose names contain it.

mod cases;

use plurifit::{Result, Runtime};

fn main() -> Result<()> {
    let argument = |position: usize| std::env::args().nth(position).unwrap_or_default();
    let (repeats, resamples) = (argument(1).parse().unwrap_or(1000), argument(2).parse().ok());
    println!("| Case | Rows | Two models found | Coefficients | Shares | Breaks | Predictions |");
    println!("|---|---|---|---|---|---|---|");
    for mut case in cases::cases().into_iter().filter(|case| case.name.contains(&argument(3))) {
        case.settings.bootstrap = resamples.filter(|&count| count > 0);
        let all = case.coverage(repeats, &Runtime::default())?;
        let cells = [all.found, all.coefficients, all.shares, all.breaks, all.predictions]
            .map(|tally| tally.percent().map(|percent| format!("{percent:.1}")).unwrap_or_default());
        println!("| {} | {} | {} |", case.name, case.rows, cells.join(" | "));
    }
    Ok(())
}
