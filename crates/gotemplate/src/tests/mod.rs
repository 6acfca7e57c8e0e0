mod behaviour;
mod expressions;
mod helm;
mod limits;

use crate::{Data, Error, Options, Template};

const DATA: &str = include_str!("cases/data.json");

fn data() -> Data {
    Data::new(&serde_json::from_str(DATA).unwrap())
}

fn render_with(text: &str, data: &Data, options: &Options) -> Result<String, Error> {
    Template::parse("field", text)?.render(data, options)
}

fn render(text: &str) -> Result<String, Error> {
    render_with(text, &data(), &Options::default())
}
