//! JSON text of a Kubernetes object, compressed. Live objects are most of the memory of a real fleet, and are read only
//! when they or their manifests change.

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};

/// What most objects say, with keys in order. An object is too short to learn these from itself. Nothing packed
/// outlives the process, so this may change freely.
const COMMON_TEXT: &str = concat!(
    r#""app.kubernetes.io/component":"","app.kubernetes.io/instance":"","app.kubernetes.io/managed-by":"Helm","#,
    r#""app.kubernetes.io/name":"","app.kubernetes.io/part-of":"","app.kubernetes.io/version":"","helm.sh/chart":""#,
    r#"{"apiGroups":["rbac.authorization.k8s.io"],"resources":[""],"verbs":["get","list","watch"]}"description":""#,
    r#""env":[{"name":"","valueFrom":{"secretKeyRef":{"key":""ports":[{"containerPort":"livenessProbe":{"#,
    r#""readinessProbe":{"failureThreshold":3,"httpGet":{"path":"/","scheme":"HTTP"},"initialDelaySeconds":"#,
    r#","periodSeconds":10,"successThreshold":1,"timeoutSeconds":1},"resources":{"limits":{"cpu":"","memory":"#,
    r#""requests":{"cpu":""volumeMounts":[{"mountPath":"/"serviceAccountName":""volumes":[{"configMap":{"#,
    r#""defaultMode":420,"availableReplicas":"readyReplicas":"updatedReplicas":"#,
    r#""spec":{"clusterIP":"","clusterIPs":[""],"internalTrafficPolicy":"Cluster","ipFamilies":["IPv4"],"#,
    r#""ipFamilyPolicy":"SingleStack","ports":[{"port":80,"protocol":"TCP","targetPort":80}],"selector":{"app":""#,
    r#""},"sessionAffinity":"None","type":"ClusterIP"},"status":{"loadBalancer":{}}}"#,
    r#"{"apiVersion":"v1","data":{""},"kind":"ConfigMap","kind":"Service","kind":"Secret","#,
    r#"{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":""#,
    r#"","deployment.kubernetes.io/revision":"1","kubectl.kubernetes.io/last-applied-configuration":"#,
    r#""{\"apiVersion\":\"apps/v1\",\"kind\":\"Deployment\",\"metadata\":{\"annotations\":{"#,
    r#"\"argocd.argoproj.io/tracking-id\":\"\"},\"labels\":{\"name\":\"\",\"namespace\":\"\"},\"spec\":{\"replicas\":"#,
    r#",\"selector\":{\"matchLabels\":{\"app\":\"\"}},\"template\":{\"metadata\":{\"labels\":{\"app\":\""#,
    r#"\"}},\"spec\":{\"containers\":[{\"image\":\"\"ports\":[{\"port\":}\n"},"creationTimestamp":"20"#,
    r#"Z","generation":1,"managedFields":[{"apiVersion":"apps/v1","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"#,
    r#""f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:spec":{"f:status":{"f:conditions":{".":{},"#,
    r#""manager":"kube-controller-manager","manager":"argocd-controller","operation":"Update","subresource":"status","#,
    r#""time":"Z"}],"name":"","namespace":"","resourceVersion":"","uid":""},"spec":{"progressDeadlineSeconds":600,"#,
    r#""replicas":1,"revisionHistoryLimit":10,"selector":{"matchLabels":{"app":""}},"strategy":{"rollingUpdate":{"#,
    r#""maxSurge":"25%","maxUnavailable":"25%"},"type":"RollingUpdate"},"template":{"metadata":{"labels":{"app":""#,
    r#""}},"spec":{"containers":[{"image":"","imagePullPolicy":"IfNotPresent","name":"","resources":{},"#,
    r#""terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}],"dnsPolicy":"ClusterFirst","#,
    r#""restartPolicy":"Always","schedulerName":"default-scheduler","securityContext":{},"#,
    r#""terminationGracePeriodSeconds":30}}},"status":{"conditions":[{"lastTransitionTime":"Z","lastUpdateTime":"#,
    r#""Z","message":"Deployment has minimum availability.","reason":"MinimumReplicasAvailable","status":"True","#,
    r#""type":"Available"},{"lastTransitionTime":"Z","message":"ReplicaSet \"\" has successfully progressed.","#,
    r#""reason":"NewReplicaSetAvailable","status":"True","type":"Progressing"}],"observedGeneration":"#,
);

pub(crate) struct Packed(Box<[u8]>);

impl Packed {
    pub fn new(json: &str) -> Self {
        // A copy, since an allocator need not give back the end of a block that is shrunk.
        Self(compress_prepend_size_with_dict(json.as_bytes(), COMMON_TEXT.as_bytes()).as_slice().into())
    }

    pub fn unpack(&self) -> Vec<u8> {
        // Only `new` makes one, so it cannot be damaged.
        decompress_size_prepended_with_dict(&self.0, COMMON_TEXT.as_bytes()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_as_it_was() {
        let mut random = fastrand::Rng::with_seed(7);
        for pieces in [0, 1, 2, 10, 100, 10_000] {
            let mut text = String::new();
            for _ in 0..pieces {
                let start = random.usize(..COMMON_TEXT.len());
                text.push_str(&COMMON_TEXT[start..COMMON_TEXT.len().min(start + random.usize(..200))]);
                text.push(random.char(..));
            }
            assert_eq!(Packed::new(&text).unpack(), text.as_bytes());
        }
    }
}
