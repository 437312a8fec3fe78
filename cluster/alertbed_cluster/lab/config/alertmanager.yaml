route:
  receiver: alertbed
  group_by: [alertname, namespace]
  group_wait: 2s
  group_interval: 5s
receivers:
  - name: alertbed
    webhook_configs:
      - url: {{ plan.webhook | tojson }}
