//! The integer form against the plain formula.

use rbf_codegen::fixed::{MISSING, Machine, Quantized, WordBits};
use rbf_codegen::{Error, Options, Precision, export};
use rbf_core::{Activation, BlockSpec, Matrix, Network, Provenance, ValidationRecord};
use rbf_fixtures::{Kind, Random, mixed_network, plain_outputs};

fn values(machine: &Machine, codes: &[i32]) -> Vec<f64> {
    machine
        .run(codes)
        .unwrap()
        .into_iter()
        .zip(machine.outputs())
        .map(|(code, port)| port.value(code))
        .collect()
}

/// The greatest error at random codes of the whole ports, over the greatest output or 1.
fn worst_error(model: &Network, machine: &Machine, random: &mut Random) -> f64 {
    let (mut worst, mut scale, most) = (0.0f64, 1.0f64, f64::from(machine.bits().greatest_code()));
    for _ in 0..300 {
        let code = |input: &rbf_core::Input| match input.levels() {
            _ if input.may_be_missing && random.below(4) == 0 => MISSING,
            Some(levels) => random.below(levels.len() + 4) as i32 - 2,
            None => random.uniform(-1.2 * most, 1.2 * most).clamp(-most, most) as i32,
        };
        let codes: Vec<i32> = model.inputs.iter().map(code).collect();
        let value = |(&code, port): (&i32, &rbf_codegen::fixed::Port)| {
            if code == MISSING { f64::NAN } else { port.value(code) }
        };
        let expected = plain_outputs(
            model,
            &codes.iter().zip(machine.inputs()).map(value).collect::<Vec<_>>(),
        );
        for (found, expected) in values(machine, &codes).into_iter().zip(expected) {
            assert!(expected.is_finite());
            (worst, scale) = (worst.max((found - expected).abs()), scale.max(expected.abs()));
        }
    }
    worst / scale
}

#[test]
fn every_kind_of_model_agrees_across_its_whole_ports() {
    let random = &mut Random::new(1);
    let mut models = vec![mixed_network(false), mixed_network(true)];
    for activation in [Activation::Identity, Activation::Relu, Activation::Exp].repeat(30) {
        let kind = Kind { activation, ..random.kind() };
        models
            .push(random.single(Kind { clip: kind.clip || activation == Activation::Exp, ..kind }));
    }
    for (at, model) in models.iter().enumerate() {
        for (bits, tolerance) in [(26, 1e-4), (20, 4e-3)] {
            let machine = Quantized::new(model, WordBits::new(bits)).unwrap().machine;
            let error = worst_error(model, &machine, random);
            assert!(error < tolerance, "model {at} is off by {error} with {bits} bits");
        }
    }
}

#[test]
fn inputs_beyond_the_ports_saturate_and_are_not_taken_for_missing() {
    let model = mixed_network(false);
    let machine = Quantized::new(&model, None).unwrap().machine;
    let (most, count) = (machine.bits().greatest_code(), model.inputs.len());
    let at = |code: i32| machine.run(&vec![code; count]).unwrap();
    assert_eq!([at(i32::MAX), at(most + 1)], [at(most), at(most)]);
    assert_eq!([at(MISSING + 1), at(-most - 1)], [at(-most), at(-most)]);
    assert_ne!(at(MISSING), at(-most));
    assert!(machine.run(&[]).is_err());
}

#[test]
fn an_offset_or_a_tiny_scale_costs_no_accuracy() {
    let plain = Random::new(2).block(Kind::neuron(6, 2)).into_spec();
    let errors = [([0.0, 0.0], [1.0, 1.0]), ([1e8, 0.0], [1.0, 1e-9])].map(|(mean, std)| {
        let model = Network::from(
            BlockSpec { mean: Some(mean.into()), std: Some(std.into()), ..plain.clone() }
                .check()
                .unwrap(),
        );
        Quantized::new(&model, WordBits::new(20)).unwrap().errors[0]
    });
    assert!(errors[1] < 4.0 * errors[0] && errors[0] < 1e-2, "{errors:?}");
}

/// Two bumps that nearly coincide, with weights that cancel.
fn cancelling(weight: f64, held_out: Option<f64>) -> Network {
    let block = BlockSpec {
        centers: Matrix::column(vec![0.0, 1.0 / weight]),
        widths: Matrix::column(vec![1.0]),
        output_weights: Matrix::from_rows(&[[weight, -weight]]).unwrap(),
        bias: vec![0.0],
        ..BlockSpec::default()
    };
    let mut spec = Network::from(block.check().unwrap()).into_spec();
    spec.outputs[0].range = Some([-0.6, 0.6]);
    let validation = held_out.map(|rmse| ValidationRecord {
        plan: String::new(),
        errors: vec![[rmse, 0.0]],
        suspects: 0,
    });
    spec.provenance = Some(Provenance {
        version: String::new(),
        options: String::new(),
        tables: Vec::new(),
        validation,
    });
    spec.check().unwrap()
}

#[test]
fn words_grow_with_what_the_model_needs_until_it_is_refused() {
    let bits = |weight, held_out| {
        Quantized::new(&cancelling(weight, held_out), None).map(|own| own.machine.bits().get())
    };
    assert_eq!(bits(1.0, Some(0.1)), Ok(16));
    assert!(bits(1.0, Some(1e-4)).unwrap() > 18 && bits(100.0, Some(0.1)).unwrap() > 16);
    assert_eq!(bits(3e3, None), Ok(26));
    for (weight, held_out, reason) in
        [(1e7, None, "2% of its range"), (3e3, Some(1e-4), "held-out RMSE")]
    {
        let refusal = bits(weight, held_out).unwrap_err().to_string();
        assert!(
            refusal.contains(reason) && refusal.ends_with("fit with `--precision fixed`"),
            "{refusal}"
        );
    }
    let refusal =
        Quantized::new(&cancelling(1e4, None), WordBits::new(16)).unwrap_err().to_string();
    assert!(refusal.ends_with("use longer words"), "{refusal}");
}

#[test]
fn what_has_no_integer_form_is_refused_by_name() {
    let options = Options { precision: Precision::Fixed, ..Options::named("gain") };
    let refusal = |model: &Network, language: &str| {
        export(model, language.parse().unwrap(), &options).unwrap_err()
    };
    let model = Random::new(3).single(Kind { activation: Activation::Tanh, ..Kind::neuron(3, 2) });
    assert_eq!(refusal(&model, "c").to_string(), "the activation tanh has no integer form");
    assert_eq!(refusal(&model, "java"), Error::NoIntegers("java"));
}

#[test]
fn extreme_numbers_give_a_model_or_a_refusal() {
    let random = &mut Random::new(4);
    for magnitude in [0.0, 1e-300, 1e-25, 1e25, 1e300] {
        for (part, activation) in
            (0..4).flat_map(|part| [(part, Activation::Identity), (part, Activation::Exp)])
        {
            let kind = Kind { activation, ..random.kind() };
            let mut spec = random.block(kind).into_spec();
            match part {
                0 => spec.output_weights[0].iter_mut().for_each(|weight| *weight *= magnitude),
                1 => spec.widths[0].iter_mut().for_each(|width| *width *= magnitude),
                2 => spec.centers[0].iter_mut().for_each(|place| *place *= magnitude),
                _ => spec.std = Some(vec![magnitude; kind.inputs]),
            }
            let Ok(model) = spec.check().map(Network::from) else { continue };
            match Quantized::new(&model, None) {
                Ok(quantized) => assert!(quantized.errors.iter().all(|error| error.is_finite())),
                Err(refusal) => assert!(matches!(refusal, Error::TooCoarse { .. }), "{refusal}"),
            }
        }
    }
}
