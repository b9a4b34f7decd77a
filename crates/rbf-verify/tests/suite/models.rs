use rbf_core::{
    Activation, Block, BlockSpec, Input, Matrix, Network, NetworkSpec, NeuronConfig, Node, Output,
    Shape,
};
use rbf_fixtures::{Kind, Random};
use rbf_hdl::PortFormat;
use rbf_net::GrowConfig;
use rbf_train::{Column, Dataset, Dev, NeuronFit, SearchConfig, TrainConfig};

/// A name for each export, many of them reserved somewhere; the model; and ports that fit it.
pub fn matrix() -> Vec<(&'static str, Network, PortFormat)> {
    let random = &mut Random::new(1);
    let usual = [
        ("block", shared_width()),
        ("exp", random.single(Kind { outputs: 3, shape: Shape::Axes, ..Kind::plain(4, 3) })),
        ("t", random.single(Kind::neuron(5, 1))),
        (
            "2nd try-",
            random.single(Kind {
                shape: Shape::Rotated,
                warp: true,
                clip: true,
                input_limits: true,
                ..Kind::neuron(4, 3)
            }),
        ),
        ("activations", every_activation()),
        ("sweep", every_activation_across_its_bends()),
        ("cancelling", rbf_fixtures::cancelling_network(2.0)),
        ("layered", random.layered()),
        (
            "shared_axes",
            changed(Kind::neuron(3, 2), |spec| {
                spec.widths = Matrix::from_rows(&[[0.7, 1.3]]).unwrap()
            }),
        ),
        ("split", split()),
        ("fitted", fitted_to_stack_loss()),
        ("kriged", kriged()),
        ("mixed", rbf_fixtures::mixed_network(false)),
        ("classifier", rbf_fixtures::mixed_network(true)),
        ("Names", awkward_names()),
        (
            "weights",
            changed(Kind::plain(3, 2), |spec| {
                spec.output_weights[0].copy_from_slice(&[1e-40, 1e39, 5e-324])
            }),
        ),
    ];
    let mut models: Vec<_> =
        usual.into_iter().map(|(name, model)| (name, model, PortFormat::default())).collect();
    let offset = changed(Kind::neuron(4, 2), |spec| {
        (spec.mean, spec.std) = (Some(vec![1e8, 0.0]), Some(vec![1.0, 1e-9]))
    });
    let Err(rbf_hdl::Error::Ports { suggestion: Some(wide), .. }) =
        PortFormat::default().check(&offset)
    else {
        panic!("Q16.16 cannot hold 1e8");
    };
    models.push(("offset", offset, wide));
    models
}

pub fn for_f32() -> [(&'static str, Network); 4] {
    let tiny = changed(Kind::plain(3, 2), |spec| {
        spec.output_weights[0][..2].copy_from_slice(&[1e-40, 2e-38])
    });
    [
        ("activations", every_activation()),
        ("split", split()),
        ("tiny", tiny),
        ("classifier", rbf_fixtures::mixed_network(true)),
    ]
}

pub fn shared_width() -> Network {
    changed(Kind::plain(3, 2), |spec| spec.widths = Matrix::column(vec![0.8]))
}

/// Large enough to need helpers.
pub fn split() -> Network {
    Random::new(2).single(Kind {
        outputs: 2,
        shape: Shape::Rotated,
        warp: true,
        ..Kind::neuron(14, 8)
    })
}

pub fn huge() -> Network {
    Random::new(3).single(Kind::neuron(2000, 20))
}

fn changed(kind: Kind, change: impl FnOnce(&mut BlockSpec)) -> Network {
    let mut spec = Random::new(4).block(kind).into_spec();
    change(&mut spec);
    spec.check().unwrap().into()
}

/// One output for each. The second input is read by none, and one block reaches no output.
fn every_activation() -> Network {
    let random = &mut Random::new(5);
    let mut spec = random.single(Kind::neuron(2, 2)).into_spec();
    spec.outputs.clear();
    for (k, &activation) in Activation::ALL.iter().enumerate() {
        let block: Block = random.block(Kind { activation, ..Kind::neuron(2, 1) });
        spec.nodes.push(Node::new(activation.name(), vec![0], block));
        spec.outputs.push(Output { name: activation.name().into(), range: None, signal: 3 + k });
    }
    spec.sample_time = Some(0.002);
    spec.check().unwrap()
}

/// One output for each, straight from one input. The last has a tiny argument, where the
/// activation's own rounding is all that counts.
fn every_activation_across_its_bends() -> Network {
    let inputs = vec![Input::number("z", Some([-8.0, 8.0]))];
    let mut spec = NetworkSpec { inputs, ..NetworkSpec::default() };
    let cases = Activation::ALL.iter().map(|&each| (each, 1.0)).chain([(Activation::Tanh, 1e-9)]);
    for (signal, (activation, weight)) in (1..).zip(cases) {
        let linear = BlockSpec::linear(Matrix::column(vec![weight]), vec![0.0]);
        let (name, block) = (format!("y{signal}"), BlockSpec { activation, ..linear });
        spec.nodes.push(Node::new(name.clone(), vec![0], block.check().unwrap()));
        spec.outputs.push(Output { name, range: None, signal });
    }
    spec.check().unwrap()
}

/// Several layers, grown on a target that no pair of inputs explains.
pub fn grown() -> Network {
    let table =
        Random::new(7).table(600, 4, 0.0, |x| (2.0 * x[0] * x[1] + 2.0 * x[2]).sin() + x[3]);
    let mut columns: Vec<_> = ["a", "b", "c", "d", "y"]
        .iter()
        .zip(&table)
        .map(|(name, x)| Column::new(name, x))
        .collect();
    let target = columns.split_off(4);
    let config = GrowConfig {
        families: vec![NeuronConfig { centers: 8, ..NeuronConfig::default() }],
        nbest_neurons: 4,
        max_layer_count: 5,
        finetune_steps: 50,
        ..GrowConfig::default()
    };
    let data = Dataset::new(columns, target).unwrap();
    config.check().unwrap().grow(&data, &Dev::default(), &|_| {}).unwrap().0
}

pub fn awkward_names() -> Network {
    let names = [
        "On",
        "exp",
        "in",
        "T",
        "t",
        "a__b",
        "1x",
        "Temp °C",
        "",
        "*/ *) \"\"\" ??/\n#error \\u000a `x\\",
    ];
    let mut spec =
        Random::new(6).single(Kind { outputs: 2, ..Kind::neuron(2, names.len()) }).into_spec();
    spec.inputs.iter_mut().zip(names).for_each(|(input, name)| input.name = name.into());
    spec.outputs
        .iter_mut()
        .zip(["out", "{$pragma} %{"])
        .for_each(|(output, name)| output.name = name.into());
    spec.nodes[0].name = names[9].into();
    spec.check().unwrap()
}

/// Measurements from a plant that oxidizes ammonia: K. A. Brownlee, Statistical Theory and
/// Methodology in Science and Engineering (1965).
fn fitted_to_stack_loss() -> Network {
    let table = [
        [80, 80, 75, 62, 62, 62, 62, 62, 58, 58, 58, 58, 58, 58, 50, 50, 50, 50, 50, 56, 70],
        [27, 27, 25, 24, 22, 23, 24, 24, 23, 18, 18, 17, 18, 19, 18, 18, 19, 19, 20, 20, 20],
        [89, 88, 90, 87, 87, 87, 93, 93, 87, 80, 89, 88, 82, 93, 89, 86, 72, 79, 80, 82, 91],
        [42, 37, 37, 28, 18, 18, 19, 20, 15, 14, 14, 13, 11, 12, 8, 7, 8, 8, 9, 15, 15],
    ]
    .map(|column| column.map(f64::from));
    let inputs = ["air flow", "water temperature", "acid concentration"]
        .iter()
        .zip(&table)
        .map(|(name, values)| Column::new(name, values));
    let data = Dataset::new(inputs.collect(), vec![Column::new("stack loss", &table[3])]).unwrap();
    let fit = NeuronFit {
        neuron: NeuronConfig { centers: 4, dim: 3, ..NeuronConfig::default() }.check().unwrap(),
        place: Default::default(),
        trainer: TrainConfig::default().check().unwrap(),
        warp_inputs: false,
        loss: Default::default(),
    };
    let (model, _) = fit.run(&data, &Dev::default(), &|_| {}).unwrap();
    rbf_train::calibrate_coverage(model, &data).unwrap().with_coverage_output().unwrap()
}

/// The default fit of a few exact rows. Its bumps are wide, and their weights cancel.
fn kriged() -> Network {
    let table = Random::new(8).table(30, 2, 0.0, |x| (x[0] + 0.5 * x[1]).sin() + x[0] * x[1]);
    let inputs = vec![Column::new("a", &table[0]), Column::new("b", &table[1])];
    let data = Dataset::new(inputs, vec![Column::new("y", &table[2])]).unwrap();
    let model = SearchConfig::default().check().unwrap().run(&data, None, &|_| {}).unwrap().0;
    assert!(
        model
            .blocks()
            .any(|(_, block, _)| block.output_weights[0].iter().any(|weight| weight.abs() > 20.0))
    );
    model
}

pub fn with_changed_weight(model: &Network) -> Network {
    let mut spec = model.clone().into_spec();
    let mut block = spec.nodes[0].operation.bumps().unwrap().clone().into_spec();
    block.output_weights[0][1] += 1e-3;
    spec.nodes[0].operation = block.check().unwrap().into();
    spec.check().unwrap()
}
