{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "alertbed.serviceAccount" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "alertbed.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $readable := .Files.Get "files/readable.yaml" | fromYaml }}
{{- $namespaced := concat $readable.namespaced .Values.rbac.extraResources }}
{{- $clusterWide := concat
  (.Values.rbac.clusterScoped | ternary $readable.clusterScoped list)
  (empty .Values.rbac.namespaces | ternary $namespaced list) }}
{{- /* Each namespace and what may be read there. "" is the whole cluster. */}}
{{- $grants := dict }}
{{- with $clusterWide }}{{ $_ := set $grants "" . }}{{ end }}
{{- range .Values.rbac.namespaces }}{{ $_ := set $grants . $namespaced }}{{ end }}
{{- /* With our namespace in it, as releases of one name can live in several. */}}
{{- $name := printf "%s-%s" (include "alertbed.fullname" .) .Release.Namespace }}

{{- range $namespace, $rules := $grants }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $name "labels" (include "alertbed.labels" $ | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range $rules }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "alertbed.serviceAccount" $ | quote }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- end }}
