//! The same regressions, fitted afresh to test rows.

use super::{Continuous, Prepared, Regression, Settings, model_order, problem};
use crate::data::Table;
use crate::model::{GateKind, Member, Mixture, Sharing};
use crate::risk::{Refit, StandIn};
use crate::{Result, Runtime, search};

impl Refit for Regression {
    fn refit(
        &self,
        table: &Table,
        label: Option<&str>,
        search: &search::Settings,
        runtime: &Runtime,
    ) -> Result<StandIn> {
        let estimate = &self.estimate;
        let domain: Vec<String> = estimate.domain.iter().map(|column| column.name.clone()).collect();
        let settings = Settings {
            search: search.clone(),
            domain: (!domain.is_empty()).then_some(domain),
            continuous: estimate.mixture().gate.kind() == GateKind::Intervals(Sharing::Chain),
            group: estimate.group.clone().filter(|group| table.column(group).is_ok()),
            label: label.map(str::to_owned),
            ..Settings::default()
        };
        let prepared = Prepared::new(table, &self.designs, &settings, runtime)?;
        let continuous = settings.continuous.then(|| Continuous::new(&prepared)).transpose()?;
        let problem = problem(&prepared, continuous.as_ref(), &settings)?;
        let found = search::find_models(&problem, search, runtime)?;
        let order = model_order(&found.mixture);
        let members = vec![Member::alone(found.mixture.reordered(&order))];
        let (model, _) = prepared.regression(members, &order, &found.searched_rows);
        let finish = |mixture: Mixture| prepared.in_user_units(mixture.reordered(&order));
        StandIn::new(model, (&problem, search, &found), finish, runtime)
    }
}
