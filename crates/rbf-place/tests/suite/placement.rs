use rbf_core::{NeuronConfig, Seeding};
use rbf_fixtures::{Random, assert_close};
use rbf_place::{
    ColumnStatistics, KMeansMode, Matrix, Method, PlaceOptions, Placed, Rows, lloyd, mixed_order,
    place, sample_rows,
};

fn placed(points: &[[f64; 2]], config: NeuronConfig, options: PlaceOptions) -> Placed {
    let columns = [0, 1].map(|j| {
        let column: Vec<f64> = points.iter().map(|point| point[j]).collect();
        let ColumnStatistics { mean, std, .. } = ColumnStatistics::of(&column);
        column.iter().map(|x| (x - mean) / std).collect::<Vec<f64>>()
    });
    place(&[&columns[0], &columns[1]], &config.check().unwrap(), 1.0, &options).unwrap()
}

fn cloud(rows: usize, correlation: f64, random: &mut Random) -> Vec<[f64; 2]> {
    let point = |_| {
        let x = random.normal();
        [x, correlation * x + (1.0 - correlation * correlation).sqrt() * random.normal()]
    };
    (0..rows).map(point).collect()
}

#[test]
fn shuffling_negatively_correlated_rows_changes_no_centre() {
    let random = &mut Random::new(1);
    let mut points = cloud(384, -0.7, random);
    let first = placed(&points, NeuronConfig::default(), PlaceOptions::default()).start.centers;
    for _ in 0..10 {
        (1..384).for_each(|last| points.swap(last, random.below(last + 1)));
        let again = placed(&points, NeuronConfig::default(), PlaceOptions::default()).start.centers;
        assert_close(again.values(), first.values(), 1e-12, "centres");
    }
}

#[test]
fn a_sorted_file_streams_as_well_as_a_shuffled_one() {
    for rows in [3000, 100_000] {
        let mut points = cloud(rows, 0.3, &mut Random::new(2));
        let inertia = |points: &[[f64; 2]]| {
            let found = placed(
                points,
                NeuronConfig::default(),
                PlaceOptions { mode: KMeansMode::Stream, ..PlaceOptions::default() },
            );
            assert_eq!(
                (found.method, found.sizes.iter().sum()),
                (Method::Stream(Seeding::PcaQuantiles), rows)
            );
            lloyd(Rows::by_row(points.as_flattened(), 2).unwrap(), found.start.centers, 0)
                .unwrap()
                .inertia
        };
        let shuffled = inertia(&points);
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        assert!(inertia(&points) < 1.05 * shuffled, "{} against {shuffled}", inertia(&points));
    }
}

#[test]
fn the_seed_reaches_only_kmeans_plus_plus() {
    let points = cloud(5000, 0.0, &mut Random::new(3));
    for (seeding, same) in [(Seeding::PcaQuantiles, true), (Seeding::KMeansPlusPlus, false)] {
        let [a, b] = [1, 2].map(|seed| {
            let options = PlaceOptions {
                seed,
                sample_rows: 1000.try_into().unwrap(),
                ..PlaceOptions::default()
            };
            placed(&points, NeuronConfig { seeding, ..NeuronConfig::default() }, options)
        });
        assert_eq!((a == b, a.method), (same, Method::Stream(seeding)));
    }
}

#[test]
fn fewer_distinct_rows_than_centres_still_gives_positive_widths() {
    for distinct in [1, 3, 5] {
        let points: Vec<[f64; 2]> = (0..30).map(|i| [f64::from(i % distinct), 1234.56]).collect();
        for &seeding in Seeding::ALL {
            let found = placed(
                &points,
                NeuronConfig { seeding, ..NeuronConfig::default() },
                PlaceOptions::default(),
            );
            assert!(found.start.widths.iter().all(|&width| width >= 0.05));
            assert_eq!(found.sizes.iter().sum::<usize>(), 30);
        }
    }
}

#[test]
fn constant_is_judged_against_the_magnitude() {
    assert_eq!(ColumnStatistics::of(&[1234.56; 1000]).std, 1.0);
    assert!(ColumnStatistics::of(&[0.3, 0.1 + 0.2]).constant);
    for (offset, spread) in [(0.0, 1e-9), (1e8, 1.0), (0.0, 1e300), (0.0, 1e-300)] {
        let found = ColumnStatistics::of(&[offset - spread, offset + spread]);
        assert_eq!((found.mean, found.constant), (offset, false));
        assert_close(&[found.std / spread], &[1.0], 1e-15, spread);
    }
}

#[test]
fn samples_are_uniform_and_mixed_orders_are_whole() {
    let sample = sample_rows(100_000, 10_000);
    assert!(sample.len() == 10_000 && sample.is_sorted_by(|a, b| a < b));
    for tenth in 0..10 {
        assert!(sample.iter().filter(|&&row| row / 10_000 == tenth).count().abs_diff(1000) < 120);
    }
    for rows in 0..100 {
        let mut order: Vec<usize> = mixed_order(rows).collect();
        order.sort_unstable();
        assert!(order.into_iter().eq(0..rows));
    }
}

#[test]
fn bad_points_are_errors() {
    let centers = || Matrix::zeros(2, 2);
    assert!(lloyd(Rows::by_row(&[0.0, f64::NAN], 2).unwrap(), centers(), 5).is_err());
    assert!(lloyd(Rows::<f64>::by_row(&[], 2).unwrap(), centers(), 5).is_err());
    assert!(lloyd(Rows::by_row(&[0.0; 3], 3).unwrap(), centers(), 5).is_err());
}
