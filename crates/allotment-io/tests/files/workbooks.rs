//! Workbooks read like the tables that they show.

use allotment_io::{Batch, Cluster, Error, ReadOptions};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use crate::{assert_refused, rows, rules};

fn sheet<'a>(workbook: &'a mut Workbook, name: &str, table: &str) -> &'a mut Worksheet {
    let sheet = workbook.add_worksheet().set_name(name).unwrap();
    for (row, line) in (0..).zip(table.lines()) {
        for (column, cell) in (0..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    sheet
}

fn read(workbook: &mut Workbook, options: &ReadOptions) -> Result<Batch, Error> {
    Batch::read(&workbook.save_to_buffer().unwrap()[..], options)
}

#[test]
fn cells_are_read_as_they_are_shown() {
    let mut workbook = Workbook::new();
    let jobs = sheet(
        &mut workbook,
        "Sheet1",
        ",Plan\n\n,job,duration,after,requires,release\n,a,1.125\n,b\n,c,,a;b",
    );
    let format = |code| Format::new().set_num_format(code);
    jobs.write(4, 2, 0.1 + 0.2)
        .unwrap()
        .write_with_format(5, 2, 26.5 / 24.0, &format("[h]:mm"))
        .unwrap();
    let date = ExcelDateTime::parse_from_str("2026-03-02 00:01:00").unwrap();
    jobs.write_with_format(3, 5, &date, &format("m/d/yy h:mm")).unwrap();
    jobs.merge_range(4, 4, 5, 4, "x", &Format::new()).unwrap();
    let cluster = Cluster::new().with_machine("m", [], ["x"]).unwrap();
    let options = ReadOptions::new().with_cluster(cluster).with_start("2026-03-02".parse().ok());
    let batch = read(&mut workbook, &options).unwrap();
    assert_eq!(rows(&batch), ["a: 1.125", "b: 0.3", "c: 95400"]);
    assert_eq!(rules(&batch), ["a: from 60", "b: on x", "c: after a, after b, on x"]);
}

#[test]
fn the_sheet_is_never_a_guess() {
    let (mut workbook, one) = (Workbook::new(), ReadOptions::new().with_machines(1));
    sheet(&mut workbook, "Read me", "Ask Ann");
    sheet(&mut workbook, "May", "job,duration\na,1");
    sheet(&mut workbook, "Old", "job,duration\nz,9").set_hidden(true);
    let batch = read(&mut workbook, &one).unwrap();
    assert_eq!((rows(&batch), batch.warnings().len()), (vec!["a: 1".to_owned()], 1));
    sheet(&mut workbook, "June", "job,duration\nb,2");
    assert_refused(read(&mut workbook, &one), "\"May\", \"June\" could be meant");
    sheet(&mut workbook, "Machines", "name,speed\nm,2");
    let cluster = Cluster::read(&workbook.save_to_buffer().unwrap()[..]).unwrap();
    let june = ReadOptions::new().with_cluster(cluster).with_sheet("june".to_owned());
    assert_eq!(rows(&read(&mut workbook, &june).unwrap()), ["b: 1"]);
    assert_refused(
        read(&mut workbook, &one.with_sheet("July".to_owned())),
        "expected the sheet \"July\"",
    );
}

#[test]
fn a_formula_counts_by_its_value() {
    let one = ReadOptions::new().with_machines(1);
    for (value, expected) in
        [("6", Ok("a: 6")), ("#DIV/0!", Err("line 2: column \"duration\": expected a number"))]
    {
        let mut workbook = Workbook::new();
        sheet(&mut workbook, "Jobs", "job,duration\na")
            .write_formula(1, 1, "=2*3")
            .unwrap()
            .set_formula_result(1, 1, value);
        match expected {
            Ok(row) => assert_eq!(rows(&read(&mut workbook, &one).unwrap()), [row]),
            Err(fault) => assert_refused(read(&mut workbook, &one), fault),
        }
    }
}

#[test]
fn a_far_cell_reserves_no_memory() {
    let mut workbook = Workbook::new();
    sheet(&mut workbook, "Jobs", "job,duration\na,1").write(1_000_000, 16_000, 1).unwrap();
    assert_refused(read(&mut workbook, &ReadOptions::new()), "cells in a workbook");
}
