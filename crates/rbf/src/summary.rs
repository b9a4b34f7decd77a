//! A training's report as text, and as JSON.

use crate::text::aligned;
use crate::{Category, HeldOut, Method, OutputError, Plan, Report, RowCounts, Weights, rounded};
use rbf_train::Attempt;
use serde_json::{Value, json};
use std::fmt;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, inputs) = (self.rows, self.importance.len());
        match &self.long_table {
            Some(long) => writeln!(
                f,
                "read {} rows of {inputs} input(s), and searched on a sample of {rows}",
                long.rows
            )?,
            None => writeln!(f, "read {rows} rows of {inputs} input(s)")?,
        }
        self.write_columns(f)?;
        if !self.suspect_lines.is_empty() {
            let lines = listed(self.suspect_lines.iter().map(ToString::to_string).collect());
            writeln!(
                f,
                "  left out {} suspect row(s), which look like glitches: line {lines}",
                self.suspect_lines.len()
            )?;
        }
        if let Some((rows, observations)) = self.study.repeated {
            writeln!(
                f,
                "  {rows} rows count as {observations} observations, as some have equal or nearly equal inputs"
            )?;
        }
        writeln!(f, "chose {}; {} parameters", self.chosen().join("; "), self.parameters)?;
        for (k, OutputError { name, rmse }) in self.errors.iter().enumerate() {
            let (rmse, metric) = (rounded(*rmse, 4), self.metric()[0]);
            match &self.held_out {
                Some(held) => {
                    let (spread, linear) =
                        (rounded(held.spread[k], 2), rounded(held.linear_rmse[k], 4));
                    writeln!(
                        f,
                        "{name}: held-out {metric} {rmse} +/- {spread}{}; a linear model has {linear}",
                        held.accuracy
                            .map(|share| format!(" (accuracy {:.1}%)", 100.0 * share))
                            .unwrap_or_default()
                    )?
                }
                None => writeln!(
                    f,
                    "{name}: {metric} {rmse} on the fitted rows; no rows were set aside"
                )?,
            }
        }
        if let Some(held) = &self.held_out {
            writeln!(f, "  measured {}", self.plan(held))?;
            if !self.few_levels().is_empty() {
                let inputs = self
                    .few_levels()
                    .into_iter()
                    .map(|(name, levels)| format!("{name} ({levels})"));
                writeln!(
                    f,
                    "  the error between levels is not measured, for inputs with few: {}",
                    listed(inputs.collect())
                )?;
            }
        }
        self.write_weights(f)?;
        if let Some(goal) =
            self.goal_rmse.filter(|&goal| self.errors.iter().any(|error| error.rmse > goal))
        {
            writeln!(f, "the goal of {goal} was not reached")?;
        }
        self.guarantees.iter().try_for_each(|guarantee| writeln!(f, "{guarantee}"))?;
        if let Some(footprint) = self.footprint {
            let form =
                if self.fixed_errors.is_some() { "--precision fixed" } else { "--layout tables" };
            writeln!(f, "with {form}, its C takes {footprint}")?;
        }
        let in_f32 = self.f32_errors.as_ref().map(|errors| ("f32".into(), errors));
        let in_integers = self
            .fixed_errors
            .as_ref()
            .map(|(bits, errors)| (format!("{bits}-bit fixed point"), errors));
        if let Some((arithmetic, errors)) = in_integers.or(in_f32) {
            let errors: Vec<_> = errors.iter().map(|&error| rounded(error, 2)).collect();
            writeln!(
                f,
                "in a sample of the input ranges, {arithmetic} differs from f64 by at most {}",
                errors.join(", ")
            )?;
        }
        self.write_importance(f)
    }
}

impl Report {
    /// A table of what `fit` tried: for each kind of model, the sizes and the best of them.
    pub fn attempts(&self) -> Option<String> {
        let Method::Search(search) = &self.method else { return None };
        let mut rows = vec![
            ["target", "kind", "centres", "best at", "parameters", self.metric()[0]]
                .map(String::from)
                .to_vec(),
        ];
        let mut kinds = Vec::new();
        for Attempt { target, learner, .. } in &search.attempts {
            let own = || {
                search
                    .attempts
                    .iter()
                    .filter(|other| (other.target, other.learner) == (*target, *learner))
            };
            let best = own().min_by(|a, b| a.rmse[0].total_cmp(&b.rmse[0]));
            let Some(best) = best.filter(|_| !kinds.contains(&(target, learner))) else { continue };
            kinds.push((target, learner));
            let [least, most] = [own().map(|a| a.centers).min(), own().map(|a| a.centers).max()]
                .map(|centers| centers.unwrap_or(0));
            let names: Vec<&str> = self.errors[*target..][..best.rmse.len()]
                .iter()
                .map(|error| &*error.name)
                .collect();
            rows.push(vec![
                names.join(", "),
                learner.to_string(),
                if least == most { most.to_string() } else { format!("{least} to {most}") },
                best.centers.to_string(),
                best.parameters.to_string(),
                best.rmse.iter().map(|&rmse| rounded(rmse, 4)).collect::<Vec<_>>().join(", "),
            ]);
        }
        Some(format!("tried {} model(s):\n{}", search.attempts.len(), aligned(&rows)))
    }

    /// All that the summary says, and each attempt of `fit`.
    pub fn to_json(&self) -> Value {
        let held = self.held_out.as_ref();
        let key = self.metric()[1];
        let output = |(k, OutputError { name, rmse }): (usize, &OutputError)| {
            let (spread, linear) =
                (held.map(|held| held.spread[k]), held.map(|held| held.linear_rmse[k]));
            let mut output =
                json!({"name": name, key: rmse, "spread": spread, format!("linear_{key}"): linear});
            held.and_then(|held| held.accuracy)
                .into_iter()
                .for_each(|share| output["accuracy"] = json!(share));
            output
        };
        let attempt = |attempt: &Attempt| {
            let Attempt { learner, target, centers, parameters, rmse, .. } = attempt;
            json!({"kind": learner.to_string(), "target": self.errors[*target].name, "centers": centers, "parameters": parameters, key: rmse})
        };
        let long_table = |long: &crate::LongTable| match &long.weights {
            Weights::OfAllRows(counts) => json!({"rows": long.rows, "second_pass": counts}),
            _ => json!({"rows": long.rows, "second_pass": null}),
        };
        let plan = match self.study.plan {
            Plan::Random => "random",
            Plan::Groups(_) => "groups",
            Plan::Stretches => "stretches",
        };
        json!({
            "rows": self.rows,
            "long_table": self.long_table.as_ref().map(long_table),
            "categories": self.categories,
            "gaps": self.gaps.iter().cloned().collect::<Value>(),
            "classes": self.classes.iter().cloned().collect::<Value>(),
            "suspect_lines": self.suspect_lines,
            "observations": self.study.repeated.map_or(self.rows - self.suspect_lines.len(), |repeated| repeated.1),
            "notes": self.notes.iter().map(ToString::to_string).collect::<Value>(),
            "chosen": self.chosen(),
            "parameters": self.parameters,
            "held_out": held.map(|held| json!({"plan": plan, "rows": held.rows, "folds": held.folds, "refitted": held.refitted})),
            "outputs": self.errors.iter().enumerate().map(output).collect::<Value>(),
            "guarantees": self.guarantees,
            "footprint": self.footprint.map(|own| json!({"flash": own.flash, "stack": own.stack})),
            "f32_errors": self.f32_errors,
            "fixed": self.fixed_errors.as_ref().map(|(bits, errors)| json!({"word_bits": bits.get(), "errors": errors})),
            "few_levels": self.few_levels().into_iter().collect::<Value>(),
            "importance": self.importance.iter().map(|(name, share)| (name, json!(share))).collect::<Value>(),
            "attempts": match &self.method {
                Method::Search(search) => search.attempts.iter().map(attempt).collect(),
                Method::Growth(_) => Vec::new(),
            },
        })
    }

    /// The name of the error, for people and as a key.
    fn metric(&self) -> [&'static str; 2] {
        if self.classes.is_empty() { ["RMSE", "rmse"] } else { ["log loss", "log_loss"] }
    }

    fn write_columns(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |items: &[(String, usize)]| {
            items.iter().map(|(name, rows)| format!("{name} ({rows})")).collect()
        };
        let category = |Category { name, levels, pooled }: &Category| match pooled {
            0 => format!("{name} ({levels})"),
            _ => format!("{name} ({levels}, of which {pooled} rare ones are pooled)"),
        };
        let lines: [(&str, Vec<String>); 3] = [
            ("classes, with their rows", counted(&self.classes)),
            ("categories, with their levels", self.categories.iter().map(category).collect()),
            ("inputs that may be missing, with the rows where they are", counted(&self.gaps)),
        ];
        lines
            .into_iter()
            .filter(|line| !line.1.is_empty())
            .try_for_each(|(what, items)| writeln!(f, "  {what}: {}", listed(items)))
    }

    fn write_weights(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.long_table.as_ref().map(|long| &long.weights) {
            None => Ok(()),
            Some(Weights::Pending(_)) => {
                writeln!(f, "the weights have seen only the sample so far")
            }
            Some(Weights::OfSample(reason)) => {
                writeln!(f, "the weights are those of the sample, as {reason}")
            }
            Some(Weights::OfAllRows(RowCounts { fitted, incomplete, glitches })) => {
                write!(f, "the weights were then solved on {fitted} rows of the whole table")?;
                if incomplete + glitches > 0 {
                    write!(
                        f,
                        "; left out {incomplete} incomplete row(s), and {glitches} that look like glitches"
                    )?;
                }
                writeln!(f)
            }
        }
    }

    fn chosen(&self) -> Vec<String> {
        match &self.method {
            Method::Growth(growth) => {
                vec![format!("{} neurons in {} layer(s)", growth.neurons, growth.layers)]
            }
            Method::Search(search) if search.chosen.len() == 1 => {
                vec![search.chosen[0].to_string()]
            }
            Method::Search(search) => search
                .chosen
                .iter()
                .map(|chosen| format!("for {}, {chosen}", self.errors[chosen.target].name))
                .collect(),
        }
    }

    pub(crate) fn plan(&self, &HeldOut { rows, folds, refitted, .. }: &HeldOut) -> String {
        let how = if folds == 1 {
            format!("on {rows} held-out rows")
        } else {
            format!("by {folds}-fold cross-validation")
        };
        let what = match self.study.plan {
            Plan::Random => String::new(),
            Plan::Groups(groups) => format!(" of {groups} whole groups"),
            Plan::Stretches => " of whole stretches of time, as the rows are a log".into(),
        };
        let then = match (refitted, folds) {
            (true, _) => {
                ", with the luck of choosing taken out; the saved model is fitted to all rows"
            }
            (false, 1) => ", which also guided the fit",
            (false, _) => "",
        };
        how + &what + then
    }

    /// The inputs that the model reads and that have few levels.
    fn few_levels(&self) -> Vec<(&str, usize)> {
        let read =
            self.study.few_levels.iter().filter(|&&(input, _)| self.importance[input].1.is_some());
        read.map(|&(input, levels)| (&*self.importance[input].0, levels)).collect()
    }

    fn write_importance(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut used, mut unused) = (Vec::new(), Vec::new());
        for at in 0..self.importance.len() {
            let set = self
                .one_hot_sets
                .iter()
                .find(|set| set.contains(&at))
                .cloned()
                .unwrap_or(at..at + 1);
            let members = &self.importance[set.clone()];
            let name = || members.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join("/");
            match members.iter().filter_map(|(_, share)| *share).reduce(|a, b| a + b) {
                _ if at != set.start => {}
                Some(share) => used.push((name(), share)),
                None => unused.push(name()),
            }
        }
        if used.iter().all(|(_, share)| *share == 0.0) {
            return write!(f, "no input helps to predict");
        }
        used.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shares = used.iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
        write!(f, "inputs by importance: {}", listed(shares.collect()))?;
        if unused.is_empty() {
            Ok(())
        } else {
            write!(f, "\nnot used, as they add nothing: {}", listed(unused))
        }
    }
}

fn listed(items: Vec<String>) -> String {
    rbf_io::listed(items, 12)
}
