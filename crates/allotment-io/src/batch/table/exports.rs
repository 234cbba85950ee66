//! Tables that other programs write. Some of their columns mean something else than the name says.

use super::roles::{Field, Role, role};
use crate::table::heading::{self, is_among};
use crate::table::{Row, Unit};

pub(super) struct Export {
    /// The header has a key of each of these lists.
    signs: [&'static str; 2],
    /// The keys that may name the jobs, the best first.
    pub(super) job: &'static str,
    /// The keys to pass over; `*` ends the start of one. The rest are read as in any table.
    unused: &'static str,
    fields: &'static [(&'static str, Field)],
    /// That of a duration without one.
    pub(super) unit: Unit,
    /// The bytes in an amount of memory without a unit.
    pub(super) bytes: u64,
    /// The states of jobs whose recorded time is not that of a whole run.
    unfinished: &'static str,
    /// A job's steps have rows too, such as `101.batch`.
    pub(super) has_steps: bool,
}

const PLAIN: Export = Export {
    signs: [""; 2],
    job: "",
    unused: "",
    fields: &[],
    unit: Unit::SECOND,
    bytes: 1 << 20,
    unfinished: "",
    has_steps: false,
};

const EXPORTS: [Export; 5] = [
    // Slurm's sacct. Its names repeat, so jobs go by their ids.
    Export {
        signs: ["jobid jobidraw", "elapsedraw elapsed"],
        job: "jobid jobidraw",
        unused: "jobname partition account user group qos cluster nodelist timelimit eligible suspended \
            reserved planned workdir reason flags ntasks reqnodes allocnodes reqtres alloctres \
            consumedenergy* systemcpu usercpu derivedexitcode submitline wckey associd maxrss* \
            maxvm* maxpages* maxdisk* ave* mincpu* tresusage* reqcpufreq*",
        fields: &[("state", Field::State), ("end", Field::State)],
        unfinished: "pending pd running r requeued rq resizing rs suspended s configuring cf unknown",
        has_steps: true,
        ..PLAIN
    },
    // A trace of Nextflow, whose `duration` includes the wait in the queue.
    Export {
        signs: ["taskid hash nativeid", "realtime"],
        job: "name taskid hash",
        unused: "nativeid tag exit module container time disk duration complete attempt queue cpu mem \
            rss vmem peak* rchar wchar syscr syscw readbytes writebytes volctxt invctxt env workdir \
            script scratch erroraction hostname cpumodel",
        fields: &[
            ("realtime", Field::Duration),
            ("process", Field::Kind),
            ("status", Field::State),
        ],
        unit: Unit::MILLISECOND,
        bytes: 1,
        unfinished: "failed aborted new submitted running",
        ..PLAIN
    },
    // Snakemake's benchmarks.
    Export {
        signs: ["s", "hms"],
        job: "job name jobid rulename rule",
        unused: "hms max* ioin ioout meanload wildcards params resources inputsizemb cpuusage",
        fields: &[("s", Field::Duration), ("rulename", Field::Kind)],
        ..PLAIN
    },
    // The job log of GNU parallel.
    Export {
        signs: ["seq", "jobruntime"],
        job: "seq",
        unused: "host send receive exitval signal",
        fields: &[("jobruntime", Field::Duration)],
        ..PLAIN
    },
    // Jira.
    Export {
        signs: ["issuekey", "originalestimate"],
        job: "issuekey",
        unused: "issueid summary issuetype project* reporter* creator* resolution resolved lastviewed votes \
            watchers* labels sprint timespent remainingestimate workratio statuscategory* σ* \
            inwardissuelinkrelates outwardissuelinkrelates",
        fields: &[("originalestimate", Field::Duration)],
        ..PLAIN
    },
];

impl Export {
    pub(super) fn of(header: &Row) -> Option<&'static Self> {
        /// No key of theirs is longer, and any row may be tried as the header.
        const LONGEST: usize = 20;
        let keys = Vec::from_iter(header.cells().filter(|it| it.len() < LONGEST).map(heading::key));
        let has = |list: &&str| keys.iter().any(|key| is_among(list, key));
        let export = EXPORTS.iter().find(|export| export.signs.iter().all(has))?;
        // Anyone may call columns `job id` and `elapsed`.
        let is_own = export.has_steps
            && header.cells().any(|it| role(it) == Role::Holds(Field::Duration, 0));
        (!is_own).then_some(export)
    }

    pub(super) fn role(&self, name: &str) -> Role {
        let key = heading::key(name);
        let is_it =
            |known: &str| known.strip_suffix('*').map_or(known == key, |it| key.starts_with(it));
        match self.fields.iter().position(|field| field.0 == key) {
            Some(rank) => Role::Holds(self.fields[rank].1, rank),
            None if self.unused.split_ascii_whitespace().any(is_it) => Role::Unused,
            None => role(name),
        }
    }

    pub(super) fn is_unfinished(&self, state: &str) -> bool {
        is_among(self.unfinished, &heading::key(state))
    }
}
