use std::fs;

use allotment_io::{JobRows, PastRun, RunTimeLog, RunTimes};

type Run = (String, Option<String>, Option<f64>, f64);

fn runs(text: &str) -> Vec<Run> {
    let history = RunTimes::read(text.as_bytes()).unwrap();
    let runs = history.runs().iter().cloned();
    runs.map(|(job, seconds)| (job.kind, job.machine, job.size, seconds)).collect()
}

fn run(kind: &str, machine: Option<&str>, size: Option<f64>, seconds: f64) -> Run {
    (kind.to_owned(), machine.map(str::to_owned), size, seconds)
}

#[test]
fn a_history_reads_alike_however_it_was_saved() {
    for text in [
        "kind,machine,size,duration\nalign,a,2048,90\n",
        "\u{feff}Duration (min);Size;Node;Job\r\n1,5;2048;a;align\r\n",
        "job,kind,host,input size,runtime_ms\nalign-1,align,a,2048,90000\n",
        "kind,machine,size,duration\nalign,a,2KB,0:01:30\n",
    ] {
        assert_eq!(runs(text), [run("align", Some("a"), Some(2048.0), 90.0)], "{text}");
    }
    assert_eq!(runs(""), []);
    assert_eq!(runs("kind,duration\n"), []);
}

#[test]
fn what_is_passed_over_is_named() {
    let history = RunTimes::read("kind,duration,user\na,NA,x\na,2,y\nA,3,z\n".as_bytes()).unwrap();
    assert_eq!(history.runs().len(), 2);
    let warnings = history.warnings().join("\n");
    assert!(warnings.contains("look like one name"), "{warnings}");
    assert!(warnings.contains("\"user\"") && warnings.contains("1, from line 2"), "{warnings}");
}

#[test]
fn a_fault_names_its_place() {
    for (text, fault) in [
        ("kind,duration\na,-1\n", "line 2: column \"duration\""),
        ("kind,size,duration\na,big,1\n", "line 2: column \"size\""),
        ("kind,duration\n,1\n", "line 2: column \"kind\": the cell is empty"),
        ("kind,machine\na,b\n", "expected a column `duration`"),
        ("JobID    JobName    Elapsed\n11    align   00:01:30\n", "sacct -P"),
        ("1,2\n3,4\n", "the column `kind` or `job`"),
        ("PK\x03\x04", "the file is"),
    ] {
        let message = RunTimes::read(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn jobs_to_estimate_need_only_a_kind() {
    let jobs = JobRows::read("kind\ntest\nname\n".as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(jobs.rows().iter().map(|row| &*row.kind)), ["test", "name"]);
}

#[test]
fn appended_runs_read_back_in_any_layout() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    for old in
        ["", "minutes;note;size;machine;job\n1,234;x;1;m;old", "kind\tmachine\tsize\tduration\r\n"]
    {
        fs::write(&path, old).unwrap();
        for kind in ["=cmd, \"a\"; b", "total"] {
            let row = PastRun::new(kind, 67.5).with_machine("m|1").with_size(1.125);
            let mut log = RunTimeLog::append_to(&path).unwrap();
            log.append(&row).unwrap();
            log.append(&PastRun::new("broken", 1.0).failed()).unwrap();
            let text = fs::read_to_string(&path).unwrap();
            assert_eq!(
                runs(&text).pop(),
                Some(run(kind, Some("m|1"), Some(1.125), 67.5)),
                "{text}"
            );
            assert!(text.starts_with(old) && !text.contains("\n=") && !text.contains("\"="));
        }
    }
}

#[test]
fn a_file_that_is_no_plain_history_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    let utf16 = Vec::from_iter("\u{feff}kind,duration\n".encode_utf16().flat_map(u16::to_le_bytes));
    for content in [&utf16[..], b"notes to self"] {
        fs::write(&path, content).unwrap();
        assert!(RunTimeLog::append_to(&path).is_err());
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn a_history_of_the_first_release_opens_whole_and_gains_the_new_columns() {
    let stored = include_str!("../version1/history.csv");
    let (old, folder) = (runs(stored), tempfile::tempdir().unwrap());
    assert_eq!(old.len(), 6);
    assert_eq!(old.iter().filter(|run| run.0 == "zip, fast" && run.2 == Some(1.5)).count(), 2);

    let path = folder.path().join("history.csv");
    fs::write(&path, stored).unwrap();
    let row = PastRun::new("zip", 2.0)
        .with_job("z3")
        .with_run("007")
        .with_wait(40.5)
        .with_command("zip a");
    (0..2).for_each(|_| RunTimeLog::append_to(&path).unwrap().append(&row).unwrap());
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!(runs(&text)[..6], old);
    let history = RunTimes::read(text.as_bytes()).unwrap();
    assert_eq!(history.runs()[6..], [(row.job.clone(), 2.0), (row.job, 2.0)]);
    assert_eq!(history.warnings(), [""; 0]);
}

#[test]
fn only_whole_successful_runs_count() {
    for text in [
        "JobID|JobName|Elapsed|State\n11|align|00:01:30|COMPLETED\n11.batch|batch|00:01:30|COMPLETED\n\
         11.0|bwa|00:01:29|COMPLETED\n12|align|00:00:04|FAILED\n13|align|00:00:00|CANCELLED by 1000\n\
         14|align|00:00:00|PENDING\n15|align|00:00:09|RUNNING\n16|align|01:00:00|TIMEOUT\n\
         17|align|00:00:07|OUT_OF_MEMORY\n18|align|00:00:07|COMPLETING\n",
        "JobName|ElapsedRaw|ExitCode|\nalign|90|0:0|\nbatch|90|0:0|\nalign|3|1:0|\nalign|3|0:9|\n",
        "kind,duration,status\nalign,90,ok\nalign,2,failed\nalign,,queued\nalign,0,Skipped\n",
        "kind,duration,success\nalign,90,TRUE\nalign,2,FALSE\n",
    ] {
        assert_eq!(runs(text), [run("align", None, None, 90.0)], "{text}");
    }
    let with_totals = "job,duration\na,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nTotal,7\n";
    assert_eq!(Vec::from_iter(runs(with_totals).into_iter().map(|run| run.0)), ["a", "b", "c"]);
}

#[test]
fn the_logs_of_other_tools_are_read_by_their_run_times() {
    let nextflow = "task_id\thash\tname\tstatus\texit\tduration\trealtime\n";
    let parallel = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n";
    let snakemake = "s\th:m:s\tmax_rss\tio_in\tcpu_time";
    for (text, kind) in [
        (format!("{nextflow}1\ta1/0b\tTRIM (s 1)\tCOMPLETED\t0\t40m 1s\t1m 30s\n"), "TRIM"),
        (
            format!(
                "{nextflow}1\ta1/0b\tTRIM\tCACHED\t0\t2401000\t90000\n2\ta2/0c\tTRIM\tABORTED\t-\t-\t-\n"
            ),
            "TRIM",
        ),
        (
            format!(
                "{parallel}1\t:\t1770000000.217\t    90.000\t0\t21\t0\t0\tzip \"a b\"\n2\t:\t1770000000.3\t0.100\t0\t0\t2\t0\tzip c\n"
            ),
            "zip \"a b\"",
        ),
        (format!("{snakemake}\n90.0000\t0:01:30\t487.06\t0.5\t290.58\n"), "benchmark"),
        (format!("{snakemake}\trule_name\n90.0000\t0:01:30\tNA\tNA\tNA\tsort\n"), "sort"),
    ] {
        assert_eq!(runs(&text), [run(kind, None, None, 90.0)], "{text}");
    }
}
