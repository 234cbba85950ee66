//! Users' names stay text, in every command and every format.

use serde_json::json;

use crate::Folder;

const NAME: &str = "=<b>&\u{1b}[2J\u{9b}\u{202e}";

#[track_caller]
fn assert_inert(text: &str, source: &str) {
    assert!(text.contains("[2J"), "{source} lacks the name:\n{text}");
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{source}: {text:?}");
}

#[test]
fn no_name_steers_a_terminal_a_picture_or_a_spreadsheet() {
    let batch = json!({"machines": [{"name": NAME}], "jobs": [{"name": NAME, "work": 1}]});
    let scenario = format!(
        "version = 1\njobs = 5\nsite = [{{ name = {0}, machines = [{{}}] }}]\n[[tenant]]\nname = {0}\n\
         arrivals = {{ kind = 'regular', gap = 1 }}\nservice = {{ kind = 'constant', value = 1 }}",
        // A scenario refuses control characters outright.
        json!(NAME.replace(char::is_control, ""))
    );
    let folder = Folder::with(&[
        ("batch.json", &batch.to_string()),
        ("empty.json", r#"{"placed": []}"#),
        ("data.csv", &format!("{NAME},class\n1,{NAME}\n2,b\n")),
        ("winners.csv", &format!("winner\n{}", format!("{NAME}\nb\n").repeat(20))),
        ("lab.toml", &scenario),
    ]);
    for (line, status) in [
        ("solve batch.json --gantt plan.svg", 0),
        ("check batch.json empty.json", 1),
        ("fit data.csv --target class", 0),
        ("forecast winners.csv --plot shares.svg --save model.json", 0),
        ("forecast --load model.json", 0),
        ("simulate lab.toml --tenants --events events.csv", 0),
    ] {
        assert_inert(&folder.text(line, status), line);
        assert_inert(&folder.text(&format!("{line} --format json"), status), line);
    }
    assert_eq!(folder.json("fit data.csv --target class", 0)["classes"][0], NAME);
    for picture in ["plan.svg", "shares.svg"] {
        let words = folder.words_of(picture);
        assert_inert(&words, picture);
        assert!(words.contains("=<b>&"), "{words}");
    }
    folder.text("solve batch.json -o plan.csv", 0);
    for table in ["plan.csv", "events.csv"] {
        let cells = folder.read(table);
        assert_inert(&cells, table);
        assert!(cells.split([',', '\n', '"']).all(|cell| !cell.starts_with('=')), "{cells}");
    }
    for line in ["solve", "solve batch.json", "solve batch.json --seed"] {
        assert_inert(&folder.run(&format!("{line} {NAME}"), "", 2).1, line);
    }
}
