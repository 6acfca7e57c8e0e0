use headway_model::application_set::{ApplicationSet, ApplicationsSync, MaxUpdate};
use headway_model::yaml;
use serde_json::Value;

const SET: &str = include_str!("fixtures/application-set.yaml");

#[test]
fn a_set_is_written_back_with_nothing_lost_or_added() {
    let set: ApplicationSet = yaml::from_str(SET).unwrap();
    assert_eq!(serde_json::to_value(&set).unwrap(), yaml::from_str::<Value>(SET).unwrap());
}

#[test]
fn known_fields_are_read_into_their_types() {
    let spec = yaml::from_str::<ApplicationSet>(SET).unwrap().spec;
    assert!(spec.generators().iter().all(|generator| generator.unknown.is_empty()));
    assert!(spec.generators()[3].scm_provider.as_ref().unwrap().azure_dev_ops.is_some());
    assert!(spec.generators()[4].pull_request.as_ref().unwrap().azure_dev_ops.is_some());
    assert_eq!(spec.sync_policy.unwrap().applications_sync, Some(ApplicationsSync::CreateUpdate));
    let steps = spec.strategy.unwrap().rolling_sync.unwrap().steps.unwrap();
    assert_eq!(
        steps.into_iter().map(|step| step.max_update).collect::<Vec<_>>(),
        [Some(MaxUpdate::Count(5_000_000_000)), Some(MaxUpdate::Text("10%".into())), None]
    );
}

#[test]
fn a_malformed_nested_generator_fails_only_when_it_is_used() {
    let spec = yaml::from_str::<ApplicationSet>(SET).unwrap().spec;
    let nested = spec.generators()[8].matrix.as_ref().unwrap().generators.as_ref().unwrap();
    assert_eq!(nested[0].to_generator().unwrap().merge.unwrap().merge_keys.unwrap(), ["city"]);
    let error = nested[1].to_generator().unwrap_err().to_string();
    assert!(error.starts_with("the nested matrix generator is malformed"), "{error}");
}
