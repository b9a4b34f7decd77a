use super::keys::{Key, key};
use rbf_core::{NeuronConfig, Placement};
use rbf_io::{Cause, Setting, Value};

/// More families than this in one layer is a mistake.
const MOST_FAMILIES: usize = 64;

pub const NEURON_KEYS: &[Key<NeuronConfig>] = &[
    key!("centers", |c, v, k| c.centers = v.count(k)?),
    key!("dim", |c, v, k| c.dim = v.count(k)?),
    key!("placement", |c, v, k| c.placement = v.word(k)?.parse()?),
    key!("seeding", |c, v, k| c.seeding = v.word(k)?.parse()?),
    key!("width", |c, v, k| c.width = v.number(k)?),
    key!("learn_centers", |c, v, k| c.learn_centers = v.flag(k)?),
    key!("learn_widths", |c, v, k| c.learn_widths = v.flag(k)?),
    key!("center_radius", |c, v, k| c.center_radius = v.unless_null(|v| v.number(k))?),
    key!("width_band", |c, v, k| c.width_band = v.number(k)?),
    key!("normalize", |c, v, k| c.normalize = v.flag(k)?),
    key!("linear", |c, v, k| c.linear = v.flag(k)?),
    key!("standardize", |c, v, k| c.standardize = v.flag(k)?),
    key!("activation", |c, v, k| c.activation =
        v.unless_null(|v| v.word(k)?.parse())?.unwrap_or_default()),
    key!("shape", |c, v, k| c.shape = v.word(k)?.parse()?),
];

/// A neuron's options, and which of them the user set.
#[derive(Clone, Debug, Default)]
pub struct Family {
    pub config: NeuronConfig,
    set: Vec<&'static str>,
}

impl Family {
    /// The entries of `model.ref_functions`: each `rbf`, or `rbf:` with options.
    pub fn list(entries: &Value) -> Result<Vec<Self>, Cause> {
        rbf_core::Error::require_count(
            "model.ref_functions",
            1,
            MOST_FAMILIES,
            entries.items().len(),
        )?;
        entries.items().iter().map(Self::from_entry).collect()
    }

    fn from_entry(entry: &Value) -> Result<Self, Cause> {
        let (name, options) = match entry {
            Value::Map(entries) if !entries.is_empty() => match &entries[..] {
                [(name, Value::Map(options))] => (name.clone(), &options[..]),
                // Options that were not indented under the name.
                [(name, Value::Null), options @ ..] => (name.clone(), options),
                _ => {
                    return Err(Cause::Malformed(format!(
                        "expected options under {:?} in model.ref_functions",
                        entries[0].0
                    )));
                }
            },
            bare => (bare.word("model.ref_functions")?, &[][..]),
        };
        if !name.eq_ignore_ascii_case("rbf") {
            return Err(Cause::Malformed(format!(
                "the neuron family {name:?} is not supported: only `rbf` is"
            )));
        }
        let mut family = Self::default();
        Setting::flatten(options)?.iter().try_for_each(|setting| family.apply(setting))?;
        Ok(family)
    }

    pub fn key_of(name: &str) -> Option<&'static Key<NeuronConfig>> {
        let name = name.replace("centre", "center");
        NEURON_KEYS.iter().find(|key| key.name == name)
    }

    pub fn apply(&mut self, setting: &Setting) -> Result<(), Cause> {
        let unknown =
            || Cause::unknown("key", &setting.key, NEURON_KEYS.iter().map(|key| key.name));
        let key = Self::key_of(&setting.key).ok_or_else(unknown)?;
        self.set.push(key.name);
        (key.apply)(&mut self.config, &setting.value)
    }

    pub fn has_set(&self, key: &str) -> bool {
        self.set.contains(&key)
    }

    pub fn has_set_other_than(&self, keys: &[&str]) -> bool {
        self.set.iter().any(|key| !keys.contains(key))
    }

    /// Checks all but the grid's rule, which ties options that may yet be set.
    pub fn check_alone(&self) -> Result<(), Cause> {
        NeuronConfig { placement: Placement::KMeans, ..self.config }.check()?;
        Ok(())
    }
}
