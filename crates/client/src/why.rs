//! `headway why`.

use anyhow::{Context, Result};

use crate::api::{Client, Route};
use crate::fields::Fields;
use crate::output::{Colour, Shown, say_in};

#[derive(clap::Args)]
pub struct Why {
    /// An Application or, if there is none of that name, an ApplicationSet; `app/NAME` and `appset/NAME` say which
    name: String,
    /// Its namespace, if that is not Headway's own
    #[arg(long, short = 'N', default_value = "", hide_default_value = true, alias = "appset-namespace")]
    app_namespace: String,
    #[command(flatten)]
    shown: Shown,
}

pub async fn run(args: Why, client: &Client) -> Result<()> {
    let (collections, name): (&[&str], _) = match args.name.split_once('/') {
        Some(("app" | "application", name)) => (&["applications"], name),
        Some(("appset" | "applicationset", name)) => (&["applicationsets"], name),
        _ => (&["applications", "applicationsets"], args.name.as_str()),
    };
    let (namespace, name) = name.split_once('/').unwrap_or((&args.app_namespace, name));
    let mut answer = None;
    for collection in collections {
        if answer.is_none() {
            answer = client.find(Route::own(collection, name, "why").with("appNamespace", namespace)).await?;
        }
    }
    let answer = answer.with_context(|| {
        format!("{} does not exist, or you may not see it; try `headway app list` and `headway appset list`", args.name)
    })?;
    args.shown.output.print(&answer, || {
        answer.list("chain").iter().for_each(|link| say!("{}", link.text("text")));
        if !answer.text("remedy").is_empty() {
            say!();
            say_in(Colour::Cyan, answer.text("remedy"));
        }
    });
    Ok(())
}
