//! Summaries, histograms and fairness.

use allotment_stats::*;
use approx::assert_relative_eq;

#[test]
fn no_samples_give_no_statistic() {
    let empty = Summary::new();
    assert_eq!([empty.mean(), empty.variance(), empty.min(), empty.max()], [None; 4]);
    assert_eq!(Summary::of([1.0]).unwrap().mean_interval(Confidence::default()), None);
    assert_eq!(Histogram::new().quantile(0.5), None);
    assert_eq!(jain_index(&[]), Ok(None));
    assert_eq!(jain_index(&[0.0, 0.0]), Ok(None));
    assert_eq!(utilization(0.0, 0.0), Ok(None));
}

#[test]
fn any_split_merges_to_the_whole_despite_a_large_offset() {
    let samples = [4.0, 7.0, 13.0, 16.0].map(|sample| sample - 1e9);
    for split in 0..=samples.len() {
        let mut merged = Summary::of(samples[..split].iter().copied()).unwrap();
        merged.merge(&Summary::of(samples[split..].iter().copied()).unwrap());
        assert_eq!((merged.count(), merged.mean()), (4, Some(10.0 - 1e9)));
        assert_eq!((merged.min(), merged.max()), (Some(samples[0]), Some(samples[3])));
        assert_relative_eq!(merged.variance().unwrap(), 30.0, max_relative = 1e-7);
    }
}

#[test]
fn a_refused_sample_changes_nothing() {
    let mut summary = Summary::of([1.0]).unwrap();
    for bad in [f64::NAN, f64::INFINITY, -1e200] {
        assert!(summary.push(bad).is_err());
    }
    assert_eq!(summary, Summary::of([1.0]).unwrap());
}

#[test]
fn intervals_use_the_critical_values_of_students_t() {
    for (count, critical) in [(2, 12.706204736), (10, 2.262157163), (100_001, 1.959987708)] {
        let summary = Summary::of((0..count).map(f64::from)).unwrap();
        let interval = summary.mean_interval(Confidence::default()).unwrap();
        let standard_error = summary.std_dev().unwrap() / f64::from(count).sqrt();
        assert_relative_eq!(interval.half_width / standard_error, critical, max_relative = 1e-8);
    }
}

#[test]
fn quantiles_of_merged_histograms_are_at_most_a_thousandth_high() {
    let values: Vec<u64> = (0..100).map(|at: u64| at.pow(9)).collect();
    let mut merged: Histogram = values[..40].iter().copied().collect();
    merged.merge(&values[40..].iter().copied().collect());
    for (percent, exact) in (1..).zip(values) {
        let found = merged.quantile(f64::from(percent) / 100.0).unwrap();
        assert!((exact..=exact + exact / 1000).contains(&found), "{percent}: {found}");
    }
    merged.merge(&[u64::MAX].into_iter().collect());
    assert_eq!((merged.count(), merged.quantile(1.0)), (101, Some(u64::MAX)));
    assert_eq!((merged.quantile(0.0), merged.quantile(f64::NAN)), (Some(0), None));
}

#[test]
fn fairness_and_utilization_span_their_ranges() {
    assert_eq!(jain_index(&[1e-200; 3]), Ok(Some(1.0)));
    assert_eq!(jain_index(&[0.0, 5.0, 0.0, 0.0]), Ok(Some(0.25)));
    assert!(jain_index(&[1.0, -1.0]).is_err());
    assert_eq!(utilization(3.0, 4.0), Ok(Some(0.75)));
    assert!(utilization(5.0, 4.0).is_err());
}
