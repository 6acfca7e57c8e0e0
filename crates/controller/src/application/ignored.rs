//! Finds the ignored fields of an object, with the help of the script workers.

use headway_plan::diff::{Fields, Ignored};
use headway_plan::diff_rules::{self, ObjectRules};
use headway_plan::notice::Notice;
use headway_script::Pool;
use headway_script::jq::Fault;
use serde_json::Value;

pub(crate) struct Finder<'a> {
    scripts: &'a Pool,
    rules: &'a ObjectRules<'a>,
    /// About the expressions that were skipped.
    pub notices: Vec<Notice>,
}

impl<'a> Finder<'a> {
    pub fn new(scripts: &'a Pool, rules: &'a ObjectRules<'a>) -> Self {
        Self { scripts, rules, notices: Vec::new() }
    }

    pub async fn ignored(&mut self, desired: &Value, live: &Value) -> Result<Ignored, String> {
        Ok(Ignored { desired: self.fields(desired).await?, live: self.fields(live).await? })
    }

    /// An error is no fault of a rule's. To go on without the rule would overwrite what it protects.
    pub async fn fields(&mut self, object: &Value) -> Result<Fields, String> {
        let mut selection = self.rules.select(object);
        if !self.rules.jq_expressions.is_empty() {
            let deleted = self.scripts.jq_delete(&self.rules.jq_expressions, vec![selection.remainder()]).await;
            // Sound expressions do not fit some objects, such as those without the list that they go through.
            for failure in deleted.failures.iter().filter(|failure| !matches!(failure.fault, Fault::Misfit(_))) {
                let cause = format!("`{}`: {}", failure.expression, failure.fault);
                if matches!(&failure.fault, Fault::Stopped(error) if error.is_transient()) {
                    return Err(format!("cannot evaluate the jq expression {cause}"));
                }
                self.notices.push(diff_rules::skipped(&format!("the jq expression {cause}")));
            }
            deleted.objects.iter().flat_map(|rest| &rest.removed).for_each(|pointer| selection.add(pointer));
        }
        Ok(self.rules.finish(selection))
    }
}
