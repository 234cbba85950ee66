//! Decides what each column of a batch's table is used for.

use super::exports::Export;
use super::machines::{marked, show_machines};
use super::roles::{Field, JOB_KEYS, Role, resource_key, resource_role, role};
use super::unknown::{Unknown, is_measurement, looks_like_rule};
use crate::batch::{CORES, Cluster, MEMORY, ReadOptions};
use crate::error::{Error, Result};
use crate::output::text::listed;
use crate::table::heading::{self, is_among};
use crate::table::{Row, Table, Unit, is_missing, is_numeric};

#[derive(Default)]
pub(super) struct Columns {
    pub(super) job: usize,
    /// A second name for each job, by which dependencies may call it.
    pub(super) alias: Option<usize>,
    /// That name is an id or a row number, which tells apart rows of one name.
    pub(super) has_ids: bool,
    pub(super) fields: Vec<(Field, usize)>,
    pub(super) predecessors: Vec<usize>,
    pub(super) successors: Vec<usize>,
    /// One of durations for each machine, in a table without the field.
    pub(super) machines: Vec<usize>,
    pub(super) needs: Vec<(usize, String)>,
    pub(super) spends: Vec<(usize, String)>,
    pub(super) export: Option<&'static Export>,
}

/// How much a row looks like the header; 0 if it cannot be that.
pub(super) fn header_score(row: &Row) -> usize {
    let names_jobs = row.filled().any(|name| JOB_KEYS.contains(&heading::key(name).as_str()));
    if !names_jobs && Export::of(row).is_none() {
        return 0;
    }
    let roles: Vec<_> = row.filled().map(role).collect();
    let known = roles.iter().filter(|&&role| role != Role::Unknown).count();
    match roles.len() > 1 {
        // A row that is split inside its list of dependencies may name a job `test`.
        true if roles[0] != Role::Job && row.get(0).contains([',', ';', '|', '\t']) => 1,
        // Of two rows that name jobs, the wordier is the header and the other a line such as `Name,Q3`.
        true => known + row.words(),
        false => 0,
    }
}

impl Columns {
    /// The columns that are read, and those whose cells must be watched.
    pub(super) fn of(
        table: &mut Table<'_>,
        header: &Row,
        options: &ReadOptions,
    ) -> Result<(Self, Vec<Unknown>)> {
        let (export, cluster) = (Export::of(header), options.any_cluster());
        let roles = roles_of(table, header, export, options)?;
        let keys = export.map_or(JOB_KEYS.to_vec(), |export| export.job.split(' ').collect());
        let job = keys.iter().find(|&&key| {
            header
                .cells()
                .zip(&roles)
                .any(|(name, &role)| role != Role::Ignored && heading::key(name) == key)
        });
        let job = table.named_column(job.unwrap_or(&"job"))?;
        let fields = best_columns(&roles, header, export.is_some())?;
        let mut columns = Self { job, fields, export, ..Self::default() };
        for (field, name) in [(Field::Cores, CORES), (Field::Memory, MEMORY)] {
            columns.needs.extend(columns.get(field).map(|at| (at, name.to_owned())));
        }
        let has_duration = columns.get(Field::Duration).is_some();
        let has_levels = columns.get(Field::Level).or(columns.get(Field::Outline)).is_some();
        let others = || (0..roles.len()).filter(|&at| at != job && roles[at] != Role::Ignored);
        let is_id = |name: &str| {
            heading::is_row_number(name) || is_among("id taskid jobid", &heading::key(name))
        };
        let id = others().find(|&at| is_id(header.get(at)));
        let has_links = roles.contains(&Role::Predecessors) || roles.contains(&Role::Successors);
        columns.alias = id.or(others().find(|&at| has_links && roles[at] == Role::Job));
        columns.has_ids = id.is_some();

        let (mut unused, mut unknown) = (Vec::new(), Vec::new());
        for (at, name) in others().map(|at| (at, header.get(at))) {
            let budget = cluster.and_then(|cluster| cluster.budget_named(name));
            match roles[at] {
                _ if columns.fields.iter().any(|field| field.1 == at) => {}
                _ if columns.alias == Some(at) && has_links => {}
                Role::Predecessors => columns.predecessors.push(at),
                Role::Successors => columns.successors.push(at),
                Role::Machine => columns.machines.push(at),
                Role::Resource => {
                    let known = cluster.and_then(|cluster| cluster.resource_named(name));
                    columns.needs.push((at, known.unwrap_or(name).to_owned()));
                }
                Role::Refused(remedy, neutral) => {
                    unknown.push(Unknown::refused(at, name, (remedy, neutral), !has_duration))
                }
                Role::Unknown if let Some(budget) = budget => {
                    columns.spends.push((at, budget.to_owned()))
                }
                Role::Unknown if has_levels && heading::key(name) == "summary" => unused.push(at),
                Role::Unknown if !is_measurement(name) => {
                    let column = Unknown::new(at, name, !has_duration);
                    unused.extend(column.is_tolerated().then_some(at));
                    unknown.push(column);
                }
                _ => unused.push(at),
            }
        }
        if has_duration && !columns.machines.is_empty() {
            return Err(Error::new(
                "the table has both a duration and a column for a machine; keep one",
            ));
        }
        table.warn_unused(unused);
        Ok((columns, unknown))
    }

    pub(super) fn get(&self, wanted: Field) -> Option<usize> {
        self.fields.iter().find(|(field, _)| *field == wanted).map(|&(_, column)| column)
    }
}

fn roles_of(
    table: &Table<'_>,
    header: &Row,
    export: Option<&Export>,
    options: &ReadOptions,
) -> Result<Vec<Role>> {
    let cells =
        |at| table.preview().iter().map(move |row| row.get(at)).filter(|it| !is_missing(it));
    let named = header.cells().take(header.width()).enumerate();
    let mut roles = Vec::from_iter(named.map(|(at, name)| {
        match export.map_or_else(|| role(name), |it| it.role(name)) {
            _ if marked(name).is_some() => Role::Machine,
            // A size such as `large` predicts nothing.
            Role::Holds(Field::Size, _)
                if !cells(at).all(|it| it.starts_with(char::is_numeric)) =>
            {
                Role::Unused
            }
            role => role,
        }
    }));
    for name in &options.machine_columns {
        roles[table.named_column(name)?] = Role::Machine;
    }
    for (role, name) in roles.iter_mut().zip(header.cells()) {
        if options.ignored_columns.iter().any(|ignored| heading::same_name(name, ignored)) {
            *role = Role::Ignored;
        }
    }
    let is_settled =
        roles.iter().any(|it| matches!(it, Role::Holds(Field::Duration, _) | Role::Machine));
    let cluster = options.any_cluster();
    let mut open = Vec::new();
    for (at, (role, name)) in roles.iter_mut().zip(header.cells()).enumerate() {
        let is_numbers = cells(at).any(is_numeric) || cells(at).nth(1).is_none();
        if !is_settled
            && is_numbers
            && cluster.is_some_and(|it| it.has_machine(name))
            && matches!(role, Role::Unknown | Role::Refused(..))
        {
            *role = Role::Machine;
        } else if *role == Role::Unknown {
            // Where no column is a machine, `cpu` and `gpu` are amounts.
            match amount_role(name, cluster).filter(|_| is_settled || cluster.is_some()) {
                Some(amount) => *role = amount,
                None if !is_settled && is_numbers && !is_measurement(name) => open.push(at),
                None => {}
            }
        }
    }
    if !roles.contains(&Role::Machine) {
        let shown = show_machines(&Vec::from_iter(open.iter().map(|&at| header.get(at))));
        let is_counted = open.len() > 1
            && options.machines == Some(open.len())
            && !open.iter().any(|&at| looks_like_rule(header.get(at)));
        for (&at, _) in open.iter().zip(shown).filter(|&(_, shown)| shown || is_counted) {
            roles[at] = Role::Machine;
        }
    }
    Ok(roles)
}

fn amount_role(name: &str, cluster: Option<&Cluster>) -> Option<Role> {
    let is_resource = resource_key(name) == "gpu" && !name.contains('%')
        || cluster.is_some_and(|it| it.resource_named(name).is_some());
    resource_role(name)
        .map(|field| Role::Holds(field, usize::MAX))
        .or(is_resource.then_some(Role::Resource))
}

/// For each field, the column of the lowest rank.
fn best_columns(roles: &[Role], header: &Row, is_export: bool) -> Result<Vec<(Field, usize)>> {
    let held = roles.iter().enumerate().filter_map(|(at, role)| match *role {
        Role::Holds(field, rank) => Some((field, rank, at)),
        _ => None,
    });
    let mut held: Vec<_> = held.collect();
    held.sort_by_key(|&(field, rank, _)| (field as u8, rank));
    let is_unit = |at| Unit::named(header.get(at)).is_some();
    // To pass over a second rule would be to drop it, and `hours` and `minutes` may add up.
    let may_yield = |field, first, second| match field {
        Field::Duration => !(is_unit(first) && is_unit(second)),
        _ => is_export || matches!(field, Field::Size | Field::Outline),
    };
    let best = held.chunk_by(|a, b| a.0 == b.0).map(|rivals| match *rivals {
        [(field, rank, first), (_, other, second), ..]
            if rank == other || !may_yield(field, first, second) =>
        {
            let names = listed([header.get(first), header.get(second)]);
            Err(Error::new(format!("two columns mean the same: {names}; keep one")))
        }
        _ => Ok((rivals[0].0, rivals[0].2)),
    });
    best.collect()
}
