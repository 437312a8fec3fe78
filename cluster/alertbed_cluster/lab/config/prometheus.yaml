global:
  scrape_interval: 5s
  evaluation_interval: 5s
  external_labels: {cluster: lab}
rule_files: [rules.yaml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["127.0.0.1:{{ plan.alertmanager_port }}"]}]
scrape_configs:
  - job_name: kube-state-metrics
    static_configs:
      - targets: ["127.0.0.1:{{ plan.exporter_port }}"]
        labels: {instance: "kube-state-metrics:8080"}
  - job_name: kubelet
    scheme: https
    metrics_path: /api/v1/nodes/node-1/proxy/metrics/cadvisor
    authorization: {credentials: "{{ plan.access.token }}"}
    tls_config: {ca_file: ca.pem}
    static_configs:
      - targets: ["127.0.0.1:{{ plan.api_port }}"]
        labels: {instance: "node-1:10250", node: node-1}
    # The kubelet sees every cgroup of the machine, and only the pods are the lab's.
    metric_relabel_configs:
      - {source_labels: [pod], regex: .+, action: keep}
