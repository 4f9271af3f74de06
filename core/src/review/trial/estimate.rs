//! Figures with their 95% intervals.

use crate::api::Estimate;

const Z: f64 = 1.96;

/// Wilson's interval, which holds up for few cases, and for a share of none or all.
pub fn share(count: usize, of: usize) -> Estimate {
    if of == 0 {
        return Estimate { value: 0.0, low: 0.0, high: 1.0 };
    }
    let total = of as f64;
    let value = count as f64 / total;
    let widening = Z * Z / total;
    let middle = (value + widening / 2.0) / (1.0 + widening);
    let margin = Z * ((value * (1.0 - value) + widening / 4.0) / total).sqrt() / (1.0 + widening);
    Estimate { value, low: (middle - margin).clamp(0.0, value), high: (middle + margin).clamp(value, 1.0) }
}

/// Student's interval for the mean of amounts that are never negative. One amount alone has no spread.
pub fn mean(amounts: &[f64]) -> Estimate {
    let count = amounts.len().max(1) as f64;
    let value = amounts.iter().sum::<f64>() / count;
    let squares: f64 = amounts.iter().map(|amount| (amount - value) * (amount - value)).sum();
    let freedom = (count - 1.0).max(1.0);
    // From five amounts on, this is within 1% of Student's factor.
    let factor = Z + 2.4 / freedom + 3.3 / (freedom * freedom);
    let margin = factor * (squares / freedom / count).sqrt();
    Estimate { value, low: (value - margin).max(0.0), high: value + margin }
}
