//! One test as a runner knows it, and which tests stay together.

use std::collections::HashMap;

use allotment_io::junit::{Case, is_go_test};

use super::Grouping;

/// Something that a runner can be told to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Test {
    /// Its file; in Go its package, and in nextest its binary.
    pub(super) file: String,
    /// Its name in the file, with its classes or modules. Empty if it is the whole file.
    pub(super) name: String,
    /// What selects it. In Go and nextest an id selects its namesakes in other files too.
    pub(super) id: String,
}

impl Test {
    /// From a path, or from `path::name`.
    pub(super) fn from_id(id: &str) -> Self {
        let (file, name) = id.split_once("::").unwrap_or((id, ""));
        Self { file: file.to_owned(), name: name.to_owned(), id: id.to_owned() }
    }

    /// A test that its name alone selects.
    pub(super) fn named(file: &str, name: &str) -> Self {
        Self { file: file.to_owned(), name: name.to_owned(), id: name.to_owned() }
    }

    /// The test of a case, for want of a list: in the runner's spelling if the report shows who
    /// wrote it, and otherwise by the name of its job.
    pub(super) fn from_case(case: Case<'_>, job_name: &str) -> Self {
        let (class, name, file) = (case.class(), case.name(), case.file());
        let is_package = class.contains('/') || class.chars().all(char::is_lowercase);
        match case.run_name() {
            _ if case.suite() == "pytest" && !class.is_empty() => {
                // Modules are written in lower case, and classes are not.
                let parts = Vec::from_iter(class.split('.'));
                let modules = parts.iter().rposition(|it| !it.starts_with(char::is_uppercase));
                let (module, classes) = parts.split_at(modules.unwrap_or(0) + 1);
                Self::from_id(&format!(
                    "{}.py::{}",
                    module.join("/"),
                    [classes, &[without_xdist_group(name)]].concat().join("::")
                ))
            }
            "nextest-run" => Self::named(class, name),
            "jest tests" if !file.is_empty() => Self::from_id(file),
            _ if is_go_test(name) && is_package => {
                Self::named(class, name.split('/').next().unwrap_or(name))
            }
            _ => {
                let file = [file, case.suite(), class].into_iter().find(|it| !it.is_empty());
                // The class goes where `class` below looks for it.
                let name = format!("{}::{job_name}", class.replace("::", "."));
                Self { file: file.unwrap_or("").to_owned(), name, id: job_name.to_owned() }
            }
        }
    }

    /// Its outermost class or module in the file; empty if it has none.
    fn class(&self) -> &str {
        let without_parameters = self.name.split('[').next().unwrap_or("");
        without_parameters.split_once("::").map_or("", |(class, _)| class)
    }
}

/// pytest-xdist reports `test_a` of the group `db` as `test_a@db`.
pub(super) fn without_xdist_group(name: &str) -> &str {
    name.rsplit_once('@').filter(|(_, group)| !group.contains(']')).map_or(name, |(name, _)| name)
}

/// Each test's group, and the number of groups. Groups are numbered in the order of their first
/// tests. Tests that share an id are always in one group.
pub(super) fn group(tests: &[Test], by: Grouping) -> (Vec<usize>, usize) {
    // A union-find forest, in which each tree's root is its first test.
    let mut parents = Vec::from_iter(0..tests.len());
    let root = |parents: &mut [usize], mut at: usize| {
        while parents[at] != at {
            parents[at] = parents[parents[at]];
            at = parents[at];
        }
        at
    };
    let (mut by_id, mut by_place) = (HashMap::with_capacity(tests.len()), HashMap::new());
    for (at, test) in tests.iter().enumerate() {
        let neighbour = match by {
            Grouping::Test => at,
            Grouping::Class => *by_place.entry((&test.file, test.class())).or_insert(at),
            Grouping::File => *by_place.entry((&test.file, "")).or_insert(at),
        };
        for other in [*by_id.entry(&test.id).or_insert(at), neighbour] {
            let (a, b) = (root(&mut parents, at), root(&mut parents, other));
            parents[a.max(b)] = a.min(b);
        }
    }
    let (mut groups, mut count) = (Vec::with_capacity(tests.len()), 0);
    for (at, parent) in parents.into_iter().enumerate() {
        groups.push(if parent == at { count } else { groups[parent] });
        count += usize::from(parent == at);
    }
    (groups, count)
}
