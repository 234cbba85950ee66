use std::fs;
use std::io::{self, ErrorKind};

use allotment_io::{Error, replace_file, write_schedule_csv, write_schedule_json};

use crate::{dealt, read, rows, schedule_json, try_read, written};

const HOSTILE: &str = r#"{"machines": [{"name": "@m"}], "jobs": [
    {"name": "=SUM(1,2)", "work": 1.5}, {"name": "a\u001b[2J\u009b", "durations": [null]}]}"#;

#[test]
fn names_stay_text() {
    let batch = read(HOSTILE);
    let outcome = dealt(&batch);
    assert_eq!(
        written(|output| write_schedule_csv(&batch, &outcome, output)),
        "job,machine,slot,start,end,status,reason\n\"'=SUM(1,2)\",'@m,0,0,1.5,placed,\n\
         a\\u{1b}[2J\\u{9b},,,,,unplaced,\"may run on no machine; allow it on one\"\n"
    );
    assert!(schedule_json(&batch, &outcome).contains(r#""a\u001b[2J\u009b""#));
    assert_eq!(rows(&read(written(|output| batch.write_csv(output))))[0], "=SUM(1,2): 1.5");
    let error = try_read(r#"{"\u001b[2J": 1}"#, None).unwrap_err();
    assert!(error.to_string().contains(r"\u{1b}[2J"), "{error}");
}

#[test]
fn a_closed_pipe_is_an_error_of_its_own_kind() {
    let (batch, (reader, writer)) = (read(HOSTILE), io::pipe().unwrap());
    drop(reader);
    let result = write_schedule_json(&batch, &dealt(&batch), None, writer);
    assert!(matches!(result, Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe));
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.json");
    replace_file(&path, |output| output.write_all(b"old")).unwrap();
    let failed = replace_file(&path, |output| {
        output.write_all(&[b'x'; 100_000])?;
        Err(io::Error::other("disk full"))
    });
    assert_eq!(failed.unwrap_err().to_string(), "disk full");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("plan.json"), folder.path().join("latest"));
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    replace_file(&link, |output| output.write_all(b"new")).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_and_the_owner_are_kept() {
    use std::os::unix::fs::{MetadataExt, chown, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [path, link, circle] = ["plan.json", "latest", "circle"].map(|it| folder.path().join(it));
    symlink("plan.json", &link).unwrap();
    replace_file(&link, |output| output.write_all(b"first")).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), "first");

    // Only root can make another user's file. Anyone else replaces their own.
    let _ = chown(&path, Some(1234), Some(5678));
    let owner = || fs::metadata(&path).map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    replace_file(&link, |output| output.write_all(b"second")).unwrap();
    assert_eq!(owner(), before);

    symlink("circle", &circle).unwrap();
    assert!(replace_file(&circle, |output| output.write_all(b"")).is_err());
}

#[test]
fn a_name_with_any_separator_stays_one_cell() {
    for name in ["a;=b", "name|id|task|x", "a\",b"] {
        let job = serde_json::json!({"name": name, "work": 1});
        let batch = try_read(format!(r#"{{"jobs": [{job}]}}"#), Some(1)).unwrap();
        let table = written(|output| batch.write_csv(output));
        assert!(table.contains(&format!("\"{}\"", name.replace('"', "\"\""))), "{table}");
        assert_eq!(rows(&read(table)), rows(&batch));
    }
}
