//! What the demo tells a person to try. Every indented line can be pasted into a shell.

use std::path::Path;

pub const INTRODUCTION: &str = "\
This demo starts a real Kubernetes control plane on this machine and deploys a local Git repository to it.
No container runs: a simulated node reports Pods as ready. Your own clusters and kubeconfig are not touched.
";

pub struct Guide<'a> {
    pub repository: &'a Path,
    pub values: &'a Path,
    pub headway: &'a Path,
    pub kubectl: &'a Path,
    pub kubeconfig: &'a Path,
    pub log: &'a Path,
    pub invitation: &'a str,
}

impl Guide<'_> {
    pub fn text(&self) -> String {
        let repository = shell_word(self.repository);
        let deployment = shell_word(&self.repository.join("guestbook/deployment.yaml"));
        let (values, shop) = (shell_word(self.values), shell_word(&self.values.join("shop.yaml")));
        // Each command names the kubeconfig, so that none can reach another cluster when pasted alone.
        let kubectl = format!("{} --kubeconfig {}", shell_word(self.kubectl), shell_word(self.kubeconfig));
        let web = shell_word(&self.repository.join("web/deployment.yaml"));
        let (headway, kubeconfig) = (shell_word(self.headway), shell_word(self.kubeconfig));
        let (log, invitation) = (shell_word(self.log), self.invitation);
        format!(
            "
In another terminal, commit a change and watch it land:

    sed -i 's/replicas: .*/replicas: 3/' {deployment}
    git -C {repository} commit -am 'Scale the guestbook'
    {kubectl} -n guestbook wait deploy/guestbook --for=jsonpath='{{.status.readyReplicas}}'=3

The shop is a Helm chart whose values are in a second repository. A commit there lands too:

    echo 'replicas: 4' > {shop}
    git -C {values} commit -am 'Scale the shop'
    {kubectl} -n shop wait deploy/shop --for=jsonpath='{{.status.readyReplicas}}'=4

Roll another image through dev, staging and prod:

    sed -i 's/nginx:.*/nginx:1.29/' {web}
    git -C {repository} commit -am 'Upgrade the web server again'
    {kubectl} -n prod wait deploy/web --for=jsonpath='{{..image}}'=nginx:1.29 --timeout=2m
    {headway} rollout status web -n argocd --kubeconfig {kubeconfig}

Delete something and see it come back, or look around:

    {kubectl} -n guestbook delete service guestbook
    {kubectl} get applications,pods --all-namespaces
    tail {log}

{invitation}

Changes appear below. Ctrl-C stops everything and removes these files.
"
        )
    }
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
