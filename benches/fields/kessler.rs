//! Weather: one step of Kessler's warm-rain microphysics, in columns of the atmosphere.

use crate::harness::{check, filled, noise, time};
use kokkos::Result;
use kokkos::prelude::*;

const LEVELS: usize = 60;
/// The thickness of a level, in metres.
const DZ: f64 = 200.0;
/// The time step, in seconds.
const DT: f64 = 5.0;
/// The warming by condensation, in kelvins for a mixing ratio of 1.
const LATENT_WARMING: f64 = 2.5e6 / 1003.0;

/// The state of one cell: a temperature in kelvins, and three mixing ratios of water.
#[derive(Clone, Copy, Capture)]
struct Air {
    temperature: f64,
    vapour: f64,
    cloud: f64,
    rain: f64,
}

/// The mixing ratio of saturated air, by Tetens's formula. The pressure is in pascals.
#[kokkos::function]
fn saturation(temperature: f64, pressure: f64) -> f64 {
    380.0 / pressure * (17.27 * (temperature - 273.0) / (temperature - 36.0)).exp()
}

/// The speed at which rain falls, in metres a second.
#[kokkos::function]
fn fall_speed(rain: f64, density: f64) -> f64 {
    36.34 * (0.001 * density * rain).powf(0.1364) * (1.2 / density).sqrt()
}

/// Turns cloud into rain, by the merging of droplets and by drops that sweep them up.
#[kokkos::function]
fn form_rain(air: &mut Air) {
    let merged = DT * 0.001 * (air.cloud - 0.001).max(0.0);
    let cloud = (air.cloud - merged) / (1.0 + DT * 2.2 * air.rain.powf(0.875));
    air.rain += air.cloud - cloud;
    air.cloud = cloud;
}

/// Moves the air towards saturation, by condensing vapour or evaporating cloud and rain.
#[kokkos::function]
fn change_phase(air: &mut Air, density: f64, pressure: f64) {
    let saturated = saturation(air.temperature, pressure);
    let feedback = saturated * 4093.0 * LATENT_WARMING / (air.temperature - 36.0).powi(2);
    let excess = (air.vapour - saturated) / (1.0 + feedback);
    let condensed = excess.max(-air.cloud);

    // Rain evaporates only where the cloud was not enough to saturate the air.
    let mut evaporated: f64 = 0.0;
    if excess < condensed {
        let content = 0.001 * density * air.rain;
        let ventilation = (1.6 + 124.9 * content.powf(0.2046)) * content.powf(0.525);
        let resistance = 2.55e8 / (pressure * saturated) + 5.4e5;
        let dryness = 1.0 - air.vapour / saturated;
        let rate = ventilation * dryness / (0.001 * density * resistance);
        evaporated = (DT * rate).min(condensed - excess).min(air.rain);
    }

    air.temperature += LATENT_WARMING * (condensed - evaporated);
    air.vapour += evaporated - condensed;
    air.cloud += condensed;
    air.rain -= evaporated;
}

pub(crate) fn run(space: &Space, columns: usize) -> Result<()> {
    let mut density = View::<f64>::zeros(space, "density", [LEVELS])?;
    let mut pressure = View::<f64>::zeros(space, "pressure", [LEVELS])?;
    parallel_for(
        "profiles",
        space.range(0..LEVELS),
        kernel!(|k| {
            let height = k as f64 * DZ;
            density[k] = 1.2 * (-height / 9500.0).exp();
            pressure[k] = 1e5 * (-height / 8000.0).exp();
        }),
    )?;

    // The relative humidity starts between 60 and 110 per cent.
    let extents = [LEVELS, columns];
    let mut temperature = View::<f64, 2>::zeros(space, "temperature", extents)?;
    let mut vapour = View::<f64, 2>::zeros(space, "vapour", extents)?;
    let mut cloud: View<f64, 2> = filled(space, "cloud", extents, 1, 0.002)?;
    let mut rain: View<f64, 2> = filled(space, "rain", extents, 2, 0.001)?;
    parallel_for(
        "sounding",
        space.md_range([0..LEVELS, 0..columns]),
        kernel!(|k, c| {
            let kelvins = 300.0 - 0.0065 * k as f64 * DZ;
            let humidity = 0.6 + 0.5 * noise(k * columns + c, 3);
            temperature[[k, c]] = kelvins;
            vapour[[k, c]] = humidity * saturation(kelvins, pressure[k]);
        }),
    )?;

    time(space, "kessler", || {
        parallel_for(
            "kessler",
            space.range(0..columns),
            kernel!(|c| {
                // The rain that leaves a level enters the one below, so start at the top.
                let mut inflow: f64 = 0.0;
                for k in (0..LEVELS).rev() {
                    let mut air = Air {
                        temperature: temperature[[k, c]],
                        vapour: vapour[[k, c]],
                        cloud: cloud[[k, c]],
                        rain: rain[[k, c]],
                    };
                    let outflow = density[k] * air.rain * fall_speed(air.rain, density[k]);
                    air.rain += DT * (inflow - outflow) / (density[k] * DZ);
                    inflow = outflow;

                    form_rain(&mut air);
                    change_phase(&mut air, density[k], pressure[k]);
                    temperature[[k, c]] = air.temperature;
                    vapour[[k, c]] = air.vapour;
                    cloud[[k, c]] = air.cloud;
                    rain[[k, c]] = air.rain;
                }
            }),
        )
    })?;
    check(space, "kessler", &rain)
}
