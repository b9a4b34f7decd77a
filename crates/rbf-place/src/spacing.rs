use rbf_core::Matrix;

/// Each centre's mean distance to the two nearest others, or to the one other. 0 if it is alone.
pub fn spacing(centers: &Matrix) -> Vec<f64> {
    let of = |(own, center): (usize, &[f64])| {
        let (mut nearest, mut second) = (f64::INFINITY, f64::INFINITY);
        for (_, other) in centers.iter().enumerate().filter(|&(index, _)| index != own) {
            let squared: f64 = center.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum();
            second = second.min(squared.max(nearest));
            nearest = nearest.min(squared);
        }
        match centers.rows() {
            1 => 0.0,
            2 => nearest.sqrt(),
            _ => (nearest.sqrt() + second.sqrt()) / 2.0,
        }
    };
    centers.iter().enumerate().map(of).collect()
}
