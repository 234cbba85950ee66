use serde_json::json;

use crate::{Folder, assert_has, assert_near};

/// The odds of `yes` are 1 to 3 at 0, and 3 to 1 at 1.
const ODDS: &str = "x,won\n1,yes\n1,yes\n1,yes\n1,no\n0,yes\n0,no\n0,no\n0,no\n";

#[test]
fn two_classes_give_the_log_odds_of_the_later() {
    let folder = Folder::with(&[("data.csv", ODDS)]);
    let fit = folder.json("fit data.csv --target won --l2 0", 0);
    assert_eq!((&fit["classes"], &fit["converged"]), (&json!(["no", "yes"]), &json!(true)));
    assert_near(&fit["intercept"], -f64::ln(3.0));
    assert_near(&fit["coefficients"][0], f64::ln(9.0));
    assert_near(&fit["log_loss"], -0.75 * f64::ln(0.75) - 0.25 * f64::ln(0.25));
    let text = folder.text("fit data.csv --target won --l2 0", 0);
    assert_has(&text, &["log-odds of yes (intercept) -1.09861 x 2.19722"]);
}

#[test]
fn more_classes_get_a_list_each() {
    let fit =
        Folder::with(&[("data.csv", "x,c\n0,10\n1,9\n2,2\n")]).json("fit data.csv --target c", 0);
    assert_eq!(fit["classes"], json!(["2", "9", "10"]));
    assert_eq!(fit["intercept"].as_array().unwrap().len(), 3);
    assert!(fit["coefficients"][0][0].as_f64() > fit["coefficients"][2][0].as_f64());
}

#[test]
fn separable_classes_are_flagged_and_a_missing_target_is_refused() {
    let folder = Folder::with(&[("data.csv", "x,c\n0,a\n1,b\n")]);
    let (text, warnings) = folder.run("fit data.csv --target c --l2 0", "", 0);
    assert_has(
        &(text + &warnings),
        &["converged no", "warning: data.csv: the classes are separable"],
    );
    folder.refuses("fit data.csv --target won", "data.csv: ");
}
