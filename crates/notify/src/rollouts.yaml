# In force unless argocd-notifications-cm has a key of the same name. An edit of `when` makes it send again.
trigger.on-rollout-held: |
  - when: rollout.phase == 'Held'
    description: A rollout cannot go on until something is mended.
    send: [rollout-held]
trigger.on-rollout-awaiting-approval: |
  - when: rollout.phase == 'AwaitingApproval'
    description: A step or a deletion waits for approval.
    oncePer: rollout.approval
    send: [rollout-awaiting-approval]
trigger.on-rollout-finished: |
  - when: rollout.phase == 'Finished'
    description: Every step is up to date and Healthy.
    send: [rollout-finished]
template.rollout-held: |
  message: "The rollout of {{.appSet.metadata.name}} is held. {{.rollout.message}}"
  email:
    subject: The rollout of {{.appSet.metadata.name}} is held
template.rollout-awaiting-approval: |
  message: "The rollout of {{.appSet.metadata.name}} awaits approval. {{.rollout.message}}"
  email:
    subject: The rollout of {{.appSet.metadata.name}} awaits approval
template.rollout-finished: |
  message: The rollout of {{.appSet.metadata.name}} has finished, and all its steps are Healthy.
  email:
    subject: The rollout of {{.appSet.metadata.name}} has finished
