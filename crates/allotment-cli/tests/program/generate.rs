use crate::{Folder, assert_has};

#[test]
fn a_seed_gives_one_batch_and_each_kind_another() {
    let folder = Folder::with(&[]);
    let kinds = allotment::generate::Braun::all().map(|class| class.to_string());
    let mut batches = std::collections::HashSet::new();
    for kind in kinds.chain(["planted", "identical"].map(String::from)) {
        let make = |seed| folder.text(&format!("generate {kind} --jobs 6 --seed {seed}"), 0);
        assert_eq!(make(1), make(1));
        batches.extend([make(1), make(2)]);
    }
    assert_eq!(batches.len(), 2 * 14);
}

#[test]
fn every_format_holds_the_same_batch() {
    let folder = Folder::with(&[]);
    let [json, etc, csv] = ["json", "etc", "csv"].map(|format| {
        folder.text(&format!("generate s_hilo --jobs 20 --machines 3 -o batch.{format}"), 0);
        folder.text(&format!("solve batch.{format} --solver min-min --format csv"), 0)
    });
    assert_eq!((&json, &json), (&etc, &csv));
    assert!(folder.read("batch.etc").starts_with("20 3\n"));
    assert!(folder.read("batch.csv").starts_with("job,m0,m1,m2\n"));
}

#[test]
fn a_planted_batch_fits_unless_its_slack_is_negative() {
    let folder = Folder::with(&[]);
    for (slack, status, verdict) in [(0.2, 0, "every job is on time"), (-0.5, 1, "infeasible")] {
        let line = format!("generate planted --jobs 300 --machines 6 --tiers 3 --slack {slack}");
        let batch = folder.text(&line, 0);
        let (text, _) = folder.run("solve - --work-limit 5000000 --list", &batch, status);
        assert_has(&text.replace("no schedule ends earlier", verdict), &[verdict, "deadline"]);
    }
}

#[test]
fn what_cannot_be_made_is_refused() {
    let folder = Folder::with(&[]);
    folder.refuses("generate --jobs 10000000 --machines 1000", "limit of 100000000 durations");
    folder.refuses("generate identical --jobs 10000000 --format csv", "written as JSON");
    folder.refuses("generate c_hihi --slack 0.1", "are for `generate planted`");
    folder.refuses("generate planted --format etc", "write JSON");
}
