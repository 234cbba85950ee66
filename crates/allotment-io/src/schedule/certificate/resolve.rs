//! Reads a certificate back, in the numbers of a batch.

use std::str::FromStr;

use allotment_core::{Certificate, Claim, Evidence, Price, ResourcePrice, Ticks};
use bigdecimal::ToPrimitive;

use super::{CertificateEntry, ClaimKind, EvidenceKind, PriceEntry, ResourcePriceEntry};
use crate::error::{Error, Result};
use crate::json::Raw;
use crate::output::text::quoted;
use crate::values::decimal::wide;
use crate::{Batch, Scale};

impl CertificateEntry {
    /// The certificate, or why it cannot be one for this batch.
    pub(crate) fn resolve(&self, batch: &Batch) -> Result<Certificate> {
        let (time, weight) = (batch.time_scale(), batch.weight_scale());
        let bound = |scale| exact(required(&self.bound, "bound")?, "bound", scale);
        let claim = match self.claim {
            ClaimKind::MakespanAtLeast => Claim::MakespanAtLeast(bound(time)?),
            ClaimKind::Infeasible => Claim::Infeasible,
            ClaimKind::WeightAtMost => Claim::WeightAtMost(bound(weight)?),
            ClaimKind::ObjectiveAtLeast => {
                let bound = required(&self.bound, "bound")?;
                let scaled =
                    bound.wide("bound")? * wide(10u128.pow(batch.objective_places().into()), 0);
                let exact = scaled.to_u128().filter(|_| scaled.is_integer());
                Claim::ObjectiveAtLeast(
                    exact.ok_or_else(|| misfit(bound, "bound", batch.objective_places()))?,
                )
            }
        };
        let job = |name: &str| batch.job_id(name).ok_or_else(|| unknown("job", name));
        let rate = || self.weight_rate.as_ref().map_or(Ok(0), |rate| whole(rate, "weight_rate"));
        let evidence = match self.evidence {
            EvidenceKind::Job => Evidence::Job(job(required(&self.job, "job")?)?),
            EvidenceKind::JobValues => {
                let values = required(&self.values, "values")?.iter();
                let values = values.map(|it| Ok((job(&it.0.job)?, whole(&it.0.value, "value")?)));
                Evidence::JobValues(values.collect::<Result<_>>()?, rate()?)
            }
            EvidenceKind::WorkPrices => {
                let prices = required(&self.work_prices, "work_prices")?.iter();
                let prices = prices.map(|it| {
                    Ok((exact(&it.0.until, "until", time)?, whole(&it.0.price, "price")?))
                });
                Evidence::WorkPrices(prices.collect::<Result<_>>()?, rate()?)
            }
            EvidenceKind::TotalWork => Evidence::TotalWork,
            EvidenceKind::CriticalPath => Evidence::CriticalPath,
            EvidenceKind::Energy => {
                let prices = required(&self.resource_prices, "resource_prices")?.iter();
                Evidence::Energy(
                    exact(required(&self.from, "from")?, "from", time)?,
                    self.until
                        .as_ref()
                        .map_or(Ok(Ticks::MAX), |until| exact(until, "until", time))?,
                    prices.map(|price| price.0.resolve(batch)).collect::<Result<_>>()?,
                )
            }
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

impl ResourcePriceEntry {
    fn resolve(&self, batch: &Batch) -> Result<ResourcePrice> {
        let machine = |name: &str| batch.machine_id(name).ok_or_else(|| unknown("machine", name));
        let resource =
            |name: &str| batch.resource_id(name).ok_or_else(|| unknown("resource", name));
        Ok(ResourcePrice::new(
            self.machine.as_deref().map(machine).transpose()?,
            self.resource.as_deref().map(resource).transpose()?,
            whole(&self.price, "price")?,
        ))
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
    value.number(key)?.exactly(scale.places).ok_or_else(|| misfit(value, key, scale.places))
}

fn misfit(value: &Raw, key: &str, places: u8) -> Error {
    let value = value.text();
    Error::new(format!("{key}: {value:.100} does not fit the problem's scale of {places} decimals"))
}

fn whole<T: FromStr>(text: &str, key: &str) -> Result<T> {
    let fault = |_| Error::new(format!("{key}: expected a whole number, found {}", quoted(text)));
    text.parse().map_err(fault)
}
