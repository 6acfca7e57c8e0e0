use super::*;
use crate::diff::patch;

#[test]
fn only_a_kind_that_accepts_strategic_patches_has_a_schema() {
    let schemas = schemas();
    assert_eq!(["Workload", "Custom", "Absent"].map(|kind| schemas.schema(kind).is_strategic()), [true, false, false]);
}

#[test]
fn a_recursive_schema_holds_at_any_depth() {
    let nested = |text| json!({"spec": {"child": {"child": {"child": object(text)}}}});
    let live = nested("'env': [{'name': 'A'}, {'name': 'OTHER'}]");
    assert_eq!(patch(None, &nested("'env': [{'name': 'A'}]"), &live, &workload()), Ok(json!({})));
}

#[test]
fn the_schema_of_a_custom_resource_may_nest_deeper_than_json_is_parsed() {
    let deep = format!("{}{{}}{}", r#"{"items":"#.repeat(500), "}".repeat(500));
    let document = document().to_string().replacen(r#""schemas":{"#, &format!(r#""schemas":{{"Deep":{deep},"#), 1);
    assert!(SchemaSet::from_openapi_v3(document.as_bytes()).unwrap().schema("Workload").is_strategic());
}

#[test]
fn what_is_not_openapi_is_an_error() {
    for document in ["", "404 page not found", r#"{"paths": 1}"#] {
        assert!(SchemaSet::from_openapi_v3(document.as_bytes()).is_err(), "{document}");
    }
}
