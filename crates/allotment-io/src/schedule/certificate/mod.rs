//! Certificates in JSON. Jobs and machines go by name. Prices and rates are strings, because many
//! JSON readers would round integers of their size.

mod resolve;

use allotment_core::{Certificate, Claim, Evidence, JobId, Price, ResourcePrice, Ticks};
use serde::{Deserialize, Serialize};

use crate::Batch;
use crate::json::{Object, Raw};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CertificateEntry {
    claim: ClaimKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    bound: Option<Raw>,
    grain: Raw,
    evidence: EvidenceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight_rate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prices: Option<Vec<Object<PriceEntry>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Raw>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Raw>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_prices: Option<Vec<Object<ResourcePriceEntry>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Vec<Object<ValueEntry>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    work_prices: Option<Vec<Object<WorkPriceEntry>>>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum ClaimKind {
    MakespanAtLeast,
    Infeasible,
    WeightAtMost,
    ObjectiveAtLeast,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum EvidenceKind {
    Job,
    TotalWork,
    Prices,
    CriticalPath,
    Energy,
    JobValues,
    WorkPrices,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct ValueEntry {
    job: String,
    value: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct WorkPriceEntry {
    until: Raw,
    price: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct PriceEntry {
    machine: String,
    until: Option<Raw>,
    price: String,
}

/// Without a machine, the resource is a shared one. Without a resource, the price is that of a slot.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct ResourcePriceEntry {
    machine: Option<String>,
    resource: Option<String>,
    price: String,
}

impl CertificateEntry {
    /// `None` for a kind of certificate that this version of the format cannot hold.
    pub(super) fn of(batch: &Batch, certificate: &Certificate) -> Option<Self> {
        let time = |ticks: Ticks| Raw::of(ticks, batch.time_scale().places);
        let (claim, bound) = match certificate.claim {
            Claim::MakespanAtLeast(bound) => (ClaimKind::MakespanAtLeast, Some(time(bound))),
            Claim::Infeasible => (ClaimKind::Infeasible, None),
            Claim::WeightAtMost(bound) => {
                (ClaimKind::WeightAtMost, Some(Raw::of(bound, batch.weight_scale().places)))
            }
            Claim::ObjectiveAtLeast(bound) => {
                (ClaimKind::ObjectiveAtLeast, Some(Raw::of(bound, batch.objective_places())))
            }
            _ => return None,
        };
        let priced = |prices: &[Price]| {
            let entries = prices.iter().map(|price| PriceEntry {
                machine: batch.machine_name(price.machine).to_owned(),
                until: (price.until != Ticks::MAX).then(|| time(price.until)),
                price: price.per_tick.to_string(),
            });
            Some(entries.map(Object).collect())
        };
        let grain = time(certificate.grain);
        let plain = |evidence| {
            let (job, weight_rate, prices, from, until, resource_prices) = Default::default();
            Self {
                claim,
                bound,
                grain,
                evidence,
                job,
                weight_rate,
                prices,
                from,
                until,
                resource_prices,
                values: None,
                work_prices: None,
            }
        };
        Some(match &certificate.evidence {
            Evidence::Job(job) => {
                Self { job: Some(batch.job_name(*job).to_owned()), ..plain(EvidenceKind::Job) }
            }
            Evidence::TotalWork => plain(EvidenceKind::TotalWork),
            Evidence::Prices(prices) => {
                Self { prices: priced(prices), ..plain(EvidenceKind::Prices) }
            }
            Evidence::PricesAndWeightRate(prices, rate) => Self {
                prices: priced(prices),
                weight_rate: Some(rate.to_string()),
                ..plain(EvidenceKind::Prices)
            },
            Evidence::CriticalPath => plain(EvidenceKind::CriticalPath),
            Evidence::Energy(from, until, prices) => Self {
                from: Some(time(*from)),
                until: (*until != Ticks::MAX).then(|| time(*until)),
                resource_prices: Some(
                    prices.iter().map(|it| ResourcePriceEntry::of(batch, it)).collect(),
                ),
                ..plain(EvidenceKind::Energy)
            },
            Evidence::JobValues(values, rate) => {
                let entry = |&(job, value): &(JobId, u64)| {
                    Object(ValueEntry {
                        job: batch.job_name(job).to_owned(),
                        value: value.to_string(),
                    })
                };
                Self {
                    values: Some(values.iter().map(entry).collect()),
                    weight_rate: (*rate > 0).then(|| rate.to_string()),
                    ..plain(EvidenceKind::JobValues)
                }
            }
            Evidence::WorkPrices(prices, rate) => {
                let entry = |&(until, price): &(Ticks, u64)| {
                    Object(WorkPriceEntry { until: time(until), price: price.to_string() })
                };
                Self {
                    work_prices: Some(prices.iter().map(entry).collect()),
                    weight_rate: (*rate > 0).then(|| rate.to_string()),
                    ..plain(EvidenceKind::WorkPrices)
                }
            }
            _ => return None,
        })
    }
}

impl ResourcePriceEntry {
    fn of(batch: &Batch, price: &ResourcePrice) -> Object<Self> {
        Object(Self {
            machine: price.machine.map(|id| batch.machine_name(id).to_owned()),
            resource: price.resource.map(|id| batch.resource_name(id).to_owned()),
            price: price.per_tick.to_string(),
        })
    }
}
