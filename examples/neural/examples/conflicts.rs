//! Plots the jobs in conflict after each iteration, for both presets. The argument names the SVG
//! file to write; the default is `conflicts.svg`.

use allotment_neural::hysteresis::Settings;
use allotment_neural_examples::{Experiment, Result, run_network};
use plotters::coord::Shift;
use plotters::prelude::*;

const SEED: u64 = 1;
const ITERATIONS_SHOWN: usize = 100;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "conflicts.svg".to_owned());
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (960, 640)).into_drawing_area();
        page.fill(&WHITE)?;
        let ([figure4, _, figure5, _], [medium, large]) =
            (Experiment::FIGURES, Experiment::GENERATED);
        for (panel, experiment) in
            page.split_evenly((2, 2)).iter().zip([figure4, figure5, medium, large])
        {
            draw(panel, &experiment)?;
        }
        page.present()?;
    }
    std::fs::write(&path, svg).map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("Wrote {path}");
    Ok(())
}

fn draw(panel: &DrawingArea<SVGBackend<'_>, Shift>, experiment: &Experiment) -> Result<()> {
    let problem = experiment.problem(SEED)?;
    let jobs = problem.job_count();
    let mut chart = ChartBuilder::on(panel)
        .caption(experiment.name, ("sans-serif", 20))
        .margin(14)
        .x_label_area_size(38)
        .y_label_area_size(46)
        // The room above the lines is for the legend.
        .build_cartesian_2d(0..ITERATIONS_SHOWN, 0..jobs * 3 / 2)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(("sans-serif", 15))
        .x_desc("iteration")
        .y_desc("jobs in conflict")
        .draw()?;
    for (name, settings, colour) in [
        ("as printed", Settings::printed(), RGBColor(213, 94, 0)),
        ("amended", Settings::amended(), RGBColor(0, 114, 178)),
    ] {
        // A silent network has every job in conflict.
        let mut conflicts = vec![jobs];
        let found = run_network(&problem, &settings, SEED, |now| conflicts.push(now.conflicts()))?;
        let ending = if found.is_some() { "converged at" } else { "not converged at" };
        let label = format!("{name}: {ending} {}", conflicts.len() - 1);
        let paper = experiment.paper.map_or(String::new(), |(mean, _)| format!(" (paper: {mean})"));
        println!("{}, {label}{paper}", experiment.name);
        let (points, style) = (conflicts.into_iter().enumerate(), colour.stroke_width(2));
        chart
            .draw_series(LineSeries::new(points.take(ITERATIONS_SHOWN + 1), style))?
            .label(label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperRight).label_font(("sans-serif", 15)).draw()?;
    Ok(())
}
