use crate::{Folder, assert_has, assert_near};
use approx::assert_abs_diff_eq;

fn cycles(count: usize) -> String {
    "web\nweb\nbatch\n".repeat(count)
}

#[test]
fn either_model_learns_a_cycle_that_the_baselines_miss() {
    let folder = Folder::with(&[("winners", &(cycles(105) + "web\nweb\n"))]);
    for model in ["shared", "paper"] {
        let found = folder.json(&format!("forecast winners --model {model} --lags 17"), 0);
        assert_eq!((found["model"].as_str(), found["next"].as_str()), (Some(model), Some("batch")));
        assert_near(&found["accuracy"], 1.0);
        assert_near(&found["baselines"]["majority"]["accuracy"], 2.0 / 3.0);
        assert_near(&found["baselines"]["last_winner"]["accuracy"], 1.0 / 3.0);
        assert_abs_diff_eq!(found["shares"]["web"].as_f64().unwrap(), 2.0 / 3.0, epsilon = 0.01);
    }
    let text = folder.text("forecast winners --plot shares.svg", 0);
    assert_has(&text, &["next batch, with a chance of", "this model 100.00%"]);
    assert_has(&folder.words_of("shares.svg"), &["next winner is batch", "web"]);
}

#[test]
fn one_winner_is_predicted_and_flagged() {
    let (text, warnings) = Folder::with(&[]).run("forecast - --plot one.svg", &"C\n".repeat(40), 0);
    assert_has(&(text + &warnings), &["next C,", "only one player won"]);
}

#[test]
fn a_saved_model_goes_on_where_it_stopped() {
    let history = "rare\n".to_owned() + &cycles(60);
    let folder = Folder::with(&[("winners", &history), ("today", "web\nweb\n")]);
    let tested = folder.json("forecast winners --top 2 --save model.json", 0);
    let loaded = folder.json("forecast --load model.json", 0);
    assert_near(
        &loaded["next_probabilities"]["web"],
        tested["next_probabilities"]["web"].as_f64().unwrap(),
    );
    assert!(loaded["accuracy"].is_null() && loaded["next_probabilities"]["rare"].is_null());
    assert_near(
        &folder.json("forecast today --load model.json --save model.json", 0)["accuracy"],
        1.0,
    );
    assert_has(&folder.text("forecast --load model.json", 0), &["next batch"]);

    folder.write(
        "later.json",
        &folder.read("model.json").replace(r#""version": 1"#, r#""version": 2"#),
    );
    folder.refuses("forecast --load later.json", "format version 2");
    folder.refuses("forecast --load today", "today: expected a model");
    folder.refuses("forecast --load model.json --lags 3", "--lags");
}

#[test]
fn each_kind_has_its_own_forecast() {
    let history = "kind,winner\n".to_owned() + &"gpu,a\ndisk,c\ngpu,b\n".repeat(40);
    let folder = Folder::with(&[("winners.csv", &history), ("plain", "a\nb\n")]);
    for line in ["forecast winners.csv --save model.json", "forecast --load model.json"] {
        let kinds = &folder.json(line, 0)["kinds"];
        assert_eq!([&kinds["gpu"]["next"], &kinds["disk"]["next"]], ["a", "c"]);
        assert_has(&folder.text(line, 0), &["kind ", " gpu ", " disk "]);
    }
    folder.refuses("forecast plain --load model.json", "plain: it has no `kind` column");
}
