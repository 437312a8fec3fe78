route:
  receiver: alertbed
  group_by: {{ group_by | tojson }}
  group_wait: 2s
  group_interval: 5s
receivers:
  - name: alertbed
    webhook_configs:
      - url: {{ webhook | tojson }}
