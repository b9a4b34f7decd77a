use crate::matching::Matched;
use crate::{Error, Model, Note, Table};
use rbf_data::{Column, Dataset};

impl Model {
    /// One self-contained HTML page on how the model, which it calls `name`, does on `table`; and
    /// what there is to know of that table.
    pub fn report(&self, table: &Table<'_>, name: &str) -> Result<(String, Vec<Note>), Error> {
        let matched = Matched::open(table, &self.network, true, None)?;
        let network = &matched.suited(&self.network)?;
        let names: Vec<&str> =
            network.inputs.iter().map(|input| &*input.name).chain(network.targets()).collect();
        let mut columns = vec![Vec::new(); names.len()];
        let (mut numbers, mut count) = (Vec::new(), 0);
        let (_, notes) = self.with_complete_rows(matched, |chunks, complete| {
            for (chunk, rows) in chunks.iter().zip(complete) {
                numbers.extend(rows.iter().map(|row| count + row + 1));
                count += chunk.columns[0].len();
                columns
                    .iter_mut()
                    .zip(&chunk.columns)
                    .for_each(|(all, own)| all.extend(rows.iter().map(|&row| own[row])));
            }
            Ok(())
        })?;
        let mut inputs: Vec<_> =
            names.iter().zip(&columns).map(|(name, values)| Column::new(name, values)).collect();
        let (targets, title) =
            (inputs.split_off(network.inputs.len()), format!("{name} on {}", table.short_name()));
        let page = Dataset::with_gaps(inputs, targets)
            .and_then(|data| {
                network
                    .classes
                    .iter()
                    .map(|classes| classes.names.len())
                    .try_fold(data, Dataset::with_classes)
            })
            .and_then(|data| rbf_inspect::report_on_rows(network, &data, &numbers, &title));
        Ok((page.map_err(|cause| Error::in_rows(&table.short_name(), cause))?, notes))
    }
}
