//! Certificates in JSON. Jobs and machines go by name. Prices and rates are strings, because many
//! JSON readers would round integers of their size.

use std::str::FromStr;

use allotment_core::{Certificate, Claim, Evidence, Price, Ticks};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::json::{Object, OrNull, Raw, Text};
use crate::text::quoted;
use crate::{Batch, Scale};

/// `None` for a kind of certificate that this version of the format cannot hold.
pub(super) fn to_json(batch: &Batch, certificate: &Certificate) -> Option<String> {
    let (time, weight) = (batch.time_scale(), batch.weight_scale());
    let claim = match certificate.claim {
        Claim::MakespanAtLeast(bound) => {
            format!("\"makespan_at_least\", \"bound\": {}", time.show(bound))
        }
        Claim::Infeasible => "\"infeasible\"".to_owned(),
        Claim::WeightAtMost(bound) => {
            format!("\"weight_at_most\", \"bound\": {}", weight.show(bound))
        }
        _ => return None,
    };
    let priced = |prices: &[Price]| {
        let prices = prices.iter().map(|price| {
            let machine = Text(batch.machine_name(price.machine));
            let until = OrNull((price.until != Ticks::MAX).then(|| time.show(price.until)));
            let per_tick = price.per_tick;
            format!(
                "\n      {{\"machine\": {machine}, \"until\": {until}, \"price\": \"{per_tick}\"}}"
            )
        });
        format!("\"prices\": [{}]", prices.collect::<Vec<_>>().join(","))
    };
    let evidence = match &certificate.evidence {
        Evidence::Job(job) => format!("\"job\", \"job\": {}", Text(batch.job_name(*job))),
        Evidence::TotalWork => "\"total_work\"".to_owned(),
        Evidence::Prices(prices) => format!("\"prices\", {}", priced(prices)),
        Evidence::PricesAndWeightRate(prices, rate) => {
            format!("\"prices\", \"weight_rate\": \"{rate}\", {}", priced(prices))
        }
        _ => return None,
    };
    let grain = time.show(certificate.grain);
    Some(format!("{{\"claim\": {claim}, \"grain\": {grain}, \"evidence\": {evidence}}}"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CertificateEntry {
    claim: ClaimKind,
    bound: Option<Raw>,
    grain: Raw,
    evidence: EvidenceKind,
    job: Option<String>,
    weight_rate: Option<String>,
    prices: Option<Vec<Object<PriceEntry>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ClaimKind {
    MakespanAtLeast,
    Infeasible,
    WeightAtMost,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum EvidenceKind {
    Job,
    TotalWork,
    Prices,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PriceEntry {
    machine: String,
    until: Option<Raw>,
    price: String,
}

impl CertificateEntry {
    /// The certificate, or why it cannot be one for this batch.
    pub(super) fn resolve(&self, batch: &Batch) -> Result<Certificate> {
        let (time, weight) = (batch.time_scale(), batch.weight_scale());
        let bound = |scale| exact(required(&self.bound, "bound")?, "bound", scale);
        let claim = match self.claim {
            ClaimKind::MakespanAtLeast => Claim::MakespanAtLeast(bound(time)?),
            ClaimKind::Infeasible => Claim::Infeasible,
            ClaimKind::WeightAtMost => Claim::WeightAtMost(bound(weight)?),
        };
        let evidence = match self.evidence {
            EvidenceKind::Job => {
                let name = required(&self.job, "job")?;
                Evidence::Job(batch.job_id(name).ok_or_else(|| unknown("job", name))?)
            }
            EvidenceKind::TotalWork => Evidence::TotalWork,
            EvidenceKind::Prices => {
                let prices = required(&self.prices, "prices")?.iter();
                let prices = prices.map(|price| price.0.resolve(batch)).collect::<Result<_>>()?;
                match &self.weight_rate {
                    Some(rate) => {
                        Evidence::PricesAndWeightRate(prices, whole(rate, "weight_rate")?)
                    }
                    None => Evidence::Prices(prices),
                }
            }
        };
        Ok(Certificate::new(claim, evidence).with_grain(exact(&self.grain, "grain", time)?))
    }
}

impl PriceEntry {
    fn resolve(&self, batch: &Batch) -> Result<Price> {
        let machine = batch.machine_id(&self.machine);
        let machine = machine.ok_or_else(|| unknown("machine", &self.machine))?;
        let until = match &self.until {
            Some(until) => exact(until, "until", batch.time_scale())?,
            None => Ticks::MAX,
        };
        Ok(Price::new(machine, until, whole(&self.price, "price")?))
    }
}

fn required<'a, T>(value: &'a Option<T>, key: &str) -> Result<&'a T> {
    value.as_ref().ok_or_else(|| Error::new(format!("missing key `{key}`")))
}

fn unknown(noun: &str, name: &str) -> Error {
    Error::new(format!("the problem has no {noun} {}", quoted(name)))
}

fn exact(value: &Raw, key: &str, scale: Scale) -> Result<u64> {
    value.number(key)?.exactly(scale.places).ok_or_else(|| {
        let (value, places) = (value.text(), scale.places);
        Error::new(format!("{key}: {value} does not fit the problem's scale of {places} decimals"))
    })
}

fn whole<T: FromStr>(text: &str, key: &str) -> Result<T> {
    let fault = |_| Error::new(format!("{key}: expected a whole number, found {}", quoted(text)));
    text.parse().map_err(fault)
}
