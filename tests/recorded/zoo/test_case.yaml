description: Recorded with `alertbed lab record`. The slowest alert gives every other fault time to show.
ground_truth: {cause: scheduling_constraint}
match: {alertname: KubeDeploymentReplicasMismatch, namespace: zoo, deployment: eel}
