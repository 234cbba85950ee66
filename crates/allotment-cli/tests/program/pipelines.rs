use crate::{Folder, assert_has};

/// `big` needs every core, so `side` can run beside `load` alone.
const TABLE: &str =
    "job,minutes,after,cores,due\nload,30,,2,\nside,20,,2,\nbig,60,load,4,\nsend,10,big,,2h\n";

#[test]
fn the_text_gives_the_critical_path_and_the_use_of_resources() {
    let folder = Folder::with(&[("jobs.csv", TABLE)]);
    let text = folder.text("solve jobs.csv --cores 4 --start 23:00 --gantt plan.svg", 0);
    assert_has(
        &text,
        &[
            "status optimal",
            "makespan 100 min, at 00:40:00 +1d",
            "critical path: load → big → send",
        ],
    );
    assert_has(&text, &["cores m0 4 4 █", "87.5%", "big m0 23:30:00 00:30:00 +1d"]);
    assert_has(
        &folder.words_of("plan.svg"),
        &["critical path", "cores in use of 4", "clock time", "23:30"],
    );
    let rows = folder.text("solve jobs.csv --cores 4 --start 23:00 --format csv", 0);
    assert!(rows.contains(",30,90,placed,,23:30:00,00:30:00 +1d\n"), "{rows}");
}

#[test]
fn what_is_solved_passes_the_check_under_every_objective() {
    let folder = Folder::with(&[("jobs.csv", TABLE), ("hosts.csv", "machine,cores\na,4\n")]);
    for (objective, key, value) in [
        ("makespan", "makespan", 100),
        ("response", "objective_value", 240),
        ("tardiness", "objective_value", 0),
    ] {
        let flags = format!("--cluster hosts.csv --objective {objective} --start 06:00");
        let plan = folder.json(&format!("solve jobs.csv {flags}"), 0);
        assert_eq!(plan[key], value, "{objective}");
        folder.run(&format!("check jobs.csv - {flags}"), &plan.to_string(), 0);
    }
    folder.refuses("solve jobs.csv --cluster hosts.csv -o hosts.csv", "already uses that file");
}

#[test]
fn a_solver_refuses_what_it_cannot_honour() {
    let folder = Folder::with(&[("jobs.csv", TABLE)]);
    folder.refuses("solve jobs.csv --cores 4 --solver min-min", "cannot honour dependencies");
    assert_eq!(folder.json("solve jobs.csv --cores 4 --solver heft", 0)["makespan"], 100);
}

#[test]
fn jobs_left_out_are_shown_with_their_reasons() {
    let folder = Folder::with(&[("jobs.csv", TABLE)]);
    let text = folder.text("solve jobs.csv --cores 2 --gantt plan.svg", 1);
    for words in [text, folder.words_of("plan.svg")] {
        assert_has(&words, &["2 left out", "cores", r#"job "big""#]);
    }
    assert_has(&folder.words_of("plan.svg"), &["Left out: 2 jobs", "time in minutes"]);
}

#[test]
fn published_formats_go_by_extension_or_by_flag() {
    let shop = "2 2\n0 3 1 2\n1 4 0 1\n";
    let folder = Folder::with(&[("two.jsp", shop), ("two.txt", shop)]);
    for file in ["two.jsp", "two.txt --input-format jsp"] {
        assert_eq!(folder.json(&format!("solve {file}"), 0)["makespan"], 6);
    }
}

#[test]
fn the_text_names_the_columns_that_are_machines() {
    let (text, _) = Folder::with(&[]).run("solve -", "job,gpu,cpu\na,1,2\n", 0);
    assert_has(&text, &["machines the columns cpu, gpu"]);
}

#[test]
fn the_example_pipeline_is_on_time() {
    let folder = Folder::with(&[
        ("pipeline.csv", include_str!("../../../../examples/data/pipeline.csv")),
        ("cluster.csv", include_str!("../../../../examples/data/cluster.csv")),
    ]);
    let (text, warnings) =
        folder.run("solve pipeline.csv --cluster cluster.csv --start 01:00", "", 0);
    assert_has(&text, &["18 jobs on 2 machines", "→ publish"]);
    assert_eq!(warnings, "");
}

#[test]
fn a_large_plan_is_told_by_kind() {
    let rows = (0..40).map(|at| format!("download_{at},30.25,\nalign_{at},90,download_{at}\n"));
    let table = format!("job,seconds,after\n{}", String::from_iter(rows));
    let folder = Folder::with(&[("jobs.csv", &table)]);
    let text = folder.text("solve jobs.csv --machines 1", 0);
    assert_has(
        &text,
        &["4810 s (1 h 20 min)", "download 40 30.2 s 25.2% 0", "align 40 1 min 30 s"],
    );
    assert!(text.lines().all(|line| line.chars().count() <= 120), "{text}");

    folder.write("run.csv", &table.replace('\n', ",true\n").replacen("true", "command", 1));
    let text = folder.text("run run.csv --cores 1 --dry-run", 0);
    assert_has(&text, &["download 40 planned 30.", "align 40 planned 1 min 30 s", "Add --list"]);
}

#[test]
fn the_chosen_mode_is_shown_and_exact_proves_it() {
    let table = "job,mode,minutes,cores,after,command\nindex,,15,,,true\n\
                 align,narrow,200,2,index,true\nalign,wide,65,8,,\nbig,,70,8,,true\n";
    let folder = Folder::with(&[("jobs.csv", table)]);
    let text = folder.text("solve jobs.csv --cores 8 --solver exact", 0);
    assert_has(&text, &["status optimal", "makespan 150 min", "machine mode", "align m0 1 "]);
    assert!(!text.contains("stopped by"), "{text}");
    assert_has(&folder.text("run jobs.csv --cores 8 --dry-run", 0), &["mode 1"]);
    let plan = folder.json("run jobs.csv --cores 8 --dry-run", 0);
    assert_eq!([0, 1].map(|at| plan["jobs"][at]["mode"].as_u64()), [Some(1), None]);
}
