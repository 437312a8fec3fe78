{{- range $name, $port := include "alertbed.ports" . | fromYaml }}
{{- $service := (get $.Values $name).service }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "alertbed.metadata" (list $ $name) | nindent 2 }}
  {{- with and $service $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if $service }}
  type: {{ $service.type }}
  {{- else }}
  # Only for scraping.
  clusterIP: None
  {{- end }}
  selector:
    {{- include "alertbed.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $name }}
  ports:
    - {name: http, port: {{ and $service $service.port | default $port }}, targetPort: http}
{{- end }}
