# The usual Kubernetes alerts under their usual names, with waits of seconds instead of minutes.
groups:
  - name: kubernetes
    rules:
      - alert: KubePodCrashLooping
        # The second line ends the alert with its pod.
        expr: >-
          max_over_time(kube_pod_container_status_waiting_reason{reason="CrashLoopBackOff"}[5m]) >= 1
          and on (uid) kube_pod_status_phase
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: Pod is crash looping.
          description: Container {{ $labels.container }} of pod {{ $labels.namespace }}/{{ $labels.pod }} keeps restarting.
      - alert: KubePodNotReady
        expr: sum by (namespace, pod, job) (kube_pod_status_phase{phase=~"Pending|Unknown"}) > 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: Pod is not ready.
          description: Pod {{ $labels.namespace }}/{{ $labels.pod }} has not been ready for some time.
      - alert: KubeDeploymentReplicasMismatch
        expr: kube_deployment_spec_replicas > kube_deployment_status_replicas_available
        for: 40s
        labels: {severity: warning}
        annotations:
          summary: Deployment has fewer replicas than it should.
          description: Deployment {{ $labels.namespace }}/{{ $labels.deployment }} is short of available replicas.
      - alert: KubeDeploymentRolloutStuck
        expr: kube_deployment_status_condition{condition="Progressing", status="false"} != 0
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: Deployment rollout is not progressing.
          description: The rollout of {{ $labels.namespace }}/{{ $labels.deployment }} has made no progress for some time.
      - alert: KubeStatefulSetReplicasMismatch
        expr: kube_statefulset_replicas > kube_statefulset_status_replicas_ready
        for: 40s
        labels: {severity: warning}
        annotations:
          summary: StatefulSet has fewer replicas than it should.
          description: StatefulSet {{ $labels.namespace }}/{{ $labels.statefulset }} is short of ready replicas.
      - alert: KubeJobFailed
        expr: kube_job_failed{condition="true"} > 0
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: Job failed.
          description: Job {{ $labels.namespace }}/{{ $labels.job_name }} did not complete.
      - alert: KubeNodeNotReady
        expr: kube_node_status_condition{condition="Ready", status="true"} == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: Node is not ready.
          description: Node {{ $labels.node }} has not been ready for some time.
      - alert: CPUThrottlingHigh
        expr: >-
          sum by (namespace, pod, container) (rate(container_cpu_cfs_throttled_periods_total{container!=""}[1m]))
          / sum by (namespace, pod, container) (rate(container_cpu_cfs_periods_total{container!=""}[1m])) > 0.25
        for: 15s
        labels: {severity: info}
        annotations:
          summary: Container is being throttled.
          description: Container {{ $labels.container }} of pod {{ $labels.namespace }}/{{ $labels.pod }} often waits for CPU.
  - name: services
    rules:
      - alert: HighErrorRate
        expr: >-
          sum by (namespace, pod) (rate(http_requests_total{code=~"5.."}[30s]))
          / sum by (namespace, pod) (rate(http_requests_total[30s])) > 0.1
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: Many requests end with a 5xx status.
          description: Over 10% of the requests to {{ $labels.namespace }}/{{ $labels.pod }} get a 5xx answer.
      - alert: HighLatency
        expr: >-
          max by (namespace, pod) (
            rate(http_request_duration_seconds_sum[30s]) / rate(http_request_duration_seconds_count[30s])
          ) > 0.5
        for: 45s
        labels: {severity: warning}
        annotations:
          summary: Requests are slow.
          description: A route of {{ $labels.namespace }}/{{ $labels.pod }} takes over 500 ms on average.
