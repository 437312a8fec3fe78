{{- with .Values.cases.inline }}
apiVersion: v1
kind: Secret
metadata: {{- include "alertbed.metadata" (list $ "cases") | nindent 2 }}
data:
  {{- range $name, $text := . }}
  {{ quote $name }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
