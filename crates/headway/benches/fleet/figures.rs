//! What was measured, run by run.

use std::fmt;

use serde::Serialize;

#[derive(Default)]
pub struct Figures(Vec<Series>);

struct Series {
    name: String,
    unit: &'static str,
    headway: Vec<f64>,
    floor: Vec<f64>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    name: &'a str,
    unit: &'a str,
    median: Option<f64>,
    floor: Option<f64>,
    ratio: Option<f64>,
    runs: &'a [f64],
}

pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some(sorted.get(sorted.len() / 2)?.midpoint(*sorted.get((sorted.len() - 1) / 2)?))
}

impl Figures {
    pub fn add(&mut self, name: &str, unit: &'static str, value: f64) {
        eprintln!("  {name}: {value:.2} {unit}");
        self.series(name, unit).headway.push(value);
    }

    pub fn add_floor(&mut self, name: &str, unit: &'static str, value: f64) {
        eprintln!("  {name}, the floor: {value:.2} {unit}");
        self.series(name, unit).floor.push(value);
    }

    fn series(&mut self, name: &str, unit: &'static str) -> &mut Series {
        let index = self.0.iter().position(|series| series.name == name).unwrap_or_else(|| {
            self.0.push(Series { name: name.to_owned(), unit, headway: Vec::new(), floor: Vec::new() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let rows = self.0.iter().map(|Series { name, unit, headway, floor }| {
            let (median, floor) = (median(headway), median(floor));
            Row { name, unit, median, floor, ratio: median.zip(floor).map(|(ours, floor)| ours / floor), runs: headway }
        });
        rows.collect()
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|series| series.name.len()).max().unwrap_or_default();
        writeln!(formatter, "{:width$} {:>9} {:4} {:>9} {:>6}", "", "Headway", "", "Floor", "Ratio")?;
        for Row { name, unit, median, floor, ratio, .. } in self.rows() {
            let [median, floor, ratio] = [median, floor, ratio].map(|value| match value {
                Some(value) if value.fract() == 0.0 => value.to_string(),
                Some(value) => format!("{value:.2}"),
                None => String::new(),
            });
            writeln!(formatter, "{}", format!("{name:width$} {median:>9} {unit:4} {floor:>9} {ratio:>6}").trim_end())?;
        }
        Ok(())
    }
}
