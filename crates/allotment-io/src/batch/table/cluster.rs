//! A table with a row for each machine.

use super::roles::{Field, resource_key, resource_role};
use super::unknown::has_word;
use crate::batch::draft::{Draft, MachineDraft};
use crate::batch::{CORES, MEMORY};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_SLOTS};
use crate::output::text::{listed, quoted};
use crate::table::heading::{is_among, key};
use crate::table::{Row, Table, best_row, is_missing, list_items};
use crate::values::decimal::Decimal;

const NAME_KEYS: [&str; 8] =
    ["machine", "name", "node", "nodename", "host", "hostname", "hostnames", "nodelist"];

/// Words for what changes a plan, and is no resource.
const RULES: &str = "busy window windows from until available availability unavailable downtime \
    maintenance offline enabled shift calendar setup changeover capacity concurrency parallel jobs \
    factor efficiency performance cost price";

enum Property {
    Speed,
    Slots,
    Count,
    Tags,
    Family,
    Price,
    Resource(String),
}

pub(crate) fn read(source: Source<'_>) -> Result<Draft> {
    let names_machines = |row: &Row| row.filled().any(|cell| NAME_KEYS.contains(&&*key(cell)));
    let score = |row: &Row| if names_machines(row) { row.words() } else { 0 };
    let mut table =
        Table::open(source.on_sheet(None, "machines cluster nodes")?.tabular()?, &|rows| {
            best_row(rows, score)
        })?;
    let Some(header) = table.header().cloned() else {
        return Err(table.lacks("JSON, or a table whose header has a column `machine`"));
    };
    let known = NAME_KEYS.into_iter().find(|&known| header.cells().any(|cell| key(cell) == known));
    let name_column = table.named_column(known.unwrap_or("machine"))?;
    let (mut columns, mut others) = (Vec::new(), Vec::new());
    for column in (0..header.width()).filter(|&column| column != name_column) {
        let name = header.get(column);
        columns.push((
            column,
            match (key(name).as_str(), resource_role(name)) {
                ("speed", _) => Property::Speed,
                ("slots", _) => Property::Slots,
                ("count" | "quantity" | "nodes", _) => Property::Count,
                ("tags" | "tag" | "features" | "availfeatures" | "labels", _) => Property::Tags,
                (_, Some(Field::Cores)) => Property::Resource(CORES.to_owned()),
                (_, Some(Field::Memory)) => Property::Resource(MEMORY.to_owned()),
                ("family", _) => Property::Family,
                (key, _) if is_price(key) => Property::Price,
                _ if has_word(name, RULES) && !has_word(name, "disk storage memory") => {
                    let fault = format!(
                        "column {} cannot be honoured: a table has `count`, `slots`, `speed`, `price` \
                         per hour, `tags`, `family` and resources, and JSON has times and set-ups",
                        quoted(name)
                    );
                    return Err(Error::at(header.line, fault));
                }
                _ => {
                    others.push(column);
                    continue;
                }
            },
        ));
    }
    table.keep_numeric(&mut others);
    let unusual = others.iter().map(|&at| header.get(at));
    let unusual = listed(unusual.filter(|name| !is_among("gpu licence disk", &resource_key(name))));
    columns
        .extend(others.into_iter().map(|at| (at, Property::Resource(header.get(at).to_owned()))));

    let mut draft = Draft::default();
    while table.advance()? {
        let line = table.row().line;
        add_row(&mut table, name_column, &columns, &mut draft)
            .map_err(|error| error.on_line(line))?;
    }
    table.refuse_total()?;
    if draft.machines.iter().any(|machine| machine.has(CORES)) {
        for machine in draft.machines.iter_mut().filter(|machine| !machine.has(CORES)) {
            machine.set_amount(CORES, Decimal::new(machine.slots.unwrap_or(1) as u64, 0));
        }
    }
    draft.warnings = table.finish()?;
    if !unusual.is_empty() {
        draft.warnings.push(format!(
            "these columns are resources, which count only for jobs that need them: {unusual}"
        ));
    }
    Ok(draft)
}

/// Such as `price`, `cost per hour` or `price (USD/h)`.
fn is_price(key: &str) -> bool {
    let rest =
        ["price", "hourlyprice", "hourlycost", "cost"].iter().find_map(|it| key.strip_prefix(it));
    let rest = rest.map(|rest| {
        ["usd", "eur", "gbp"].iter().fold(rest.to_owned(), |rest, it| rest.replace(it, ""))
    });
    rest.is_some_and(|rest| {
        is_among("h hr hour perhour", &rest) || rest.is_empty() && !key.starts_with("cost")
    })
}

fn add_row(
    table: &mut Table<'_>,
    name: usize,
    columns: &[(usize, Property)],
    draft: &mut Draft,
) -> Result<()> {
    let (mut machine, mut count) = (MachineDraft::PLAIN, None);
    for &(column, ref property) in columns {
        let cell = table.row().get(column);
        let amount = match property {
            _ if is_missing(cell) => None,
            Property::Tags => {
                machine.tags.extend(list_items(cell).map(str::to_owned));
                None
            }
            Property::Family => {
                machine.family = Some(cell.to_owned());
                None
            }
            Property::Price => table.money(column)?,
            Property::Resource(name) if name == MEMORY => {
                table.memory_for(column, Decimal::ONE, None)?
            }
            _ => table.exact(column, None)?,
        };
        let Some(amount) = amount else { continue };
        let whole = || {
            let count = amount.exactly(0).and_then(|count| usize::try_from(count).ok());
            count.ok_or_else(|| table.fault(column, "expected a whole number"))
        };
        match property {
            Property::Speed if amount.digits == 0 => {
                return Err(table.fault(column, "expected a number above 0"));
            }
            Property::Speed => machine.speed = amount,
            Property::Slots => machine.slots = Some(whole()?),
            Property::Count => count = Some(whole()?),
            Property::Resource(name) if machine.has(name) => {
                return Err(table.fault(column, "another column means the same; keep one"));
            }
            Property::Resource(name) => machine.set_amount(name, amount),
            Property::Price => machine.price = Some(amount),
            Property::Tags | Property::Family => {}
        }
    }
    limits::ensure(machine.slots.unwrap_or(1), MAX_SLOTS, "slots")?;
    let name = table.text(name)?;
    match count {
        None | Some(1) => draft.add_machine(name, machine),
        Some(count) => (1..=count)
            .try_for_each(|at| draft.add_machine(&format!("{name}-{at}"), machine.clone())),
    }
}
