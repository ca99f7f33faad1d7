//! The same motions, fitted afresh to test matches.

use super::{Motions, Prepared, Settings, matches_of, problem};
use crate::data::Table;
use crate::model::{Member, Mixture};
use crate::risk::{Refit, StandIn};
use crate::{Error, Result, Runtime, search};

impl Refit for Motions {
    /// Every motion takes the richest of the saved kinds.
    fn refit(
        &self,
        table: &Table,
        label: Option<&str>,
        search: &search::Settings,
        runtime: &Runtime,
    ) -> Result<StandIn> {
        if label.is_some() {
            return Err(Error::Settings("motions are fitted without labels; leave the label out".into()));
        }
        let kinds = self.motions().into_iter().map(|motion| motion.kind);
        let prepared = Prepared::new(&matches_of(table)?, kinds.max_by_key(|&kind| kind as usize))?;
        let search = search::Settings { noise: Settings::default().search.noise, ..search.clone() };
        let problem = problem(&prepared, None);
        let found = search::find_models(&problem, &search, runtime)?;
        let order = found.mixture.by_falling_weight();
        let members = vec![Member::alone(found.mixture.reordered(&order))];
        let (model, _) = prepared.motions(members, problem.families.clone(), &found.searched_rows);
        let finish = |mixture: Mixture| prepared.in_user_units(mixture.reordered(&order), &problem.families);
        StandIn::new(model, (&problem, &search, &found), finish, runtime)
    }
}
