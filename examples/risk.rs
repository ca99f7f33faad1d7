//! From simulated data to a model's risk: simulate, fit, assign, risk.
//!
//!     cargo run --release --example risk

use plurifit::assign::{Rule, assign};
use plurifit::data::Formula;
use plurifit::simulate::Scenario;
use plurifit::{Result, Runtime, regression, risk};

fn main() -> Result<()> {
    let (scenario, runtime) = (Scenario::Overlapping, Runtime::default());
    let (train, test) = (scenario.draw(200, 1)?, scenario.draw(5000, 2)?);

    let formula = Formula::parse("y ~ x")?;
    let model = regression::fit(&train, &[formula], &regression::Settings::default(), &runtime)?.model;
    for line in model.models() {
        println!("y = {:.3} {:+.3} x", line.parameters[0], line.parameters[1]);
    }

    let assignment = assign(&model, &test, &Rule::default())?;
    println!("the first test rows go to {:?}", assignment.class[..8].iter().flatten().collect::<Vec<_>>());

    let settings = risk::Settings::default();
    let known = risk::against(&model, scenario.truth().model(), &test, &settings, &runtime)?;
    println!("total risk against the truth: {:.5}", known.total.value);
    let risk::Figure { value, standard_error } = risk::estimate(&model, &test, &settings, &runtime)?.total;
    println!("estimated without the truth:  {value:.5} ± {:.5}", standard_error.unwrap_or_default());
    Ok(())
}
