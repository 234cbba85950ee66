//! Regression, forecasts and their saved forms.

mod backtest;
mod common;
mod forecaster;
mod regression;
mod saving;
