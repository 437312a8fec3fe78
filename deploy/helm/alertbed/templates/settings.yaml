apiVersion: v1
kind: ConfigMap
metadata: {{- include "alertbed.metadata" (list . "settings") | nindent 2 }}
data:
  {{- $files := dict "alertbed.toml" (.Values.settingsFile | default (toToml .Values.settings)) }}
  {{- merge $files .Values.files | toYaml | nindent 2 }}
