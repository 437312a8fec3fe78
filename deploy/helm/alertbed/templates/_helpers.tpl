{{/* Short enough for "-investigator", and for the hash that a StatefulSet's pods carry in a label. */}}
{{- define "alertbed.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name }}
{{- $both := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $both | trunc 47 | trimSuffix "-" }}
{{- end }}

{{- define "alertbed.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "alertbed.labels" -}}
{{ include "alertbed.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes the root and a component. */}}
{{- define "alertbed.metadata" -}}
{{- $root := first . -}}
name: {{ include "alertbed.fullname" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "alertbed.labels" $root | nindent 2 }}
  app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The services that run, and their ports. */}}
{{- define "alertbed.ports" -}}
receiver: 9595
investigator: 9597
grader: 9597
{{- if .Values.page.enabled }}
page: 9596
{{- end }}
{{- end }}

{{- define "alertbed.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (printf "%s-investigator" (include "alertbed.fullname" .)) }}
{{- end }}

{{/* Takes an image's values, and the tag to use if they have none. */}}
{{- define "alertbed.image" -}}
{{- $image := first . -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default (last .)) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* What every pod's spec has. Takes the root and the component's values. */}}
{{- define "alertbed.pod" -}}
{{- $root := first . -}}
# The Service alertbed-nats would otherwise set ALERTBED_NATS_* variables, and that prefix is the settings'.
enableServiceLinks: false
securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 2 }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a variable's name, a Secret's and a key's. */}}
{{- define "alertbed.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end }}

{{- define "alertbed.bundlesNats" -}}
{{ if not (or .Values.nats.external.url .Values.nats.external.existingSecret) }}true{{ end }}
{{- end }}

{{- define "alertbed.natsVariables" -}}
{{- $external := .Values.nats.external }}
{{- $bundled := .Values.nats.bundled }}
{{- if $external.existingSecret }}
{{ include "alertbed.fromSecret" (list "ALERTBED_NATS" $external.existingSecret $external.urlKey) }}
{{- else if $external.url }}
- {name: ALERTBED_NATS, value: {{ quote $external.url }}}
{{- else }}
{{- with $bundled.existingSecret }}
{{ include "alertbed.fromSecret" (list "NATS_TOKEN" . $bundled.tokenKey) }}
{{- end }}
- name: ALERTBED_NATS
  value: nats://{{ if $bundled.existingSecret }}$(NATS_TOKEN)@{{ end }}{{ include "alertbed.fullname" . }}-nats:4222
{{- end }}
{{- if $external.tlsSecret }}
- {name: ALERTBED_NATS_CA, value: /etc/nats-tls/ca.crt}
{{- if $external.clientCertificate }}
- {name: ALERTBED_NATS_CERTIFICATE, value: /etc/nats-tls/tls.crt}
- {name: ALERTBED_NATS_KEY, value: /etc/nats-tls/tls.key}
{{- end }}
{{- end }}
{{- end }}

{{- define "alertbed.authVariables" -}}
{{- $auth := .Values.auth }}
{{- if $auth.existingSecret }}
{{- range $name, $key := dict "TOKEN" $auth.tokenKey "USER" $auth.userKey "PASSWORD" $auth.passwordKey }}
{{- if $key }}
{{ include "alertbed.fromSecret" (list (print "ALERTBED_WEBHOOK_" $name) $auth.existingSecret $key) }}
{{- end }}
{{- end }}
{{- else }}
- {name: ALERTBED_ALLOW_UNAUTHENTICATED, value: "true"}
{{- end }}
{{- end }}

{{/* Takes the root and a setting's name. In a file, that is a key or a table. */}}
{{- define "alertbed.isSet" -}}
{{- $values := (first .).Values }}
{{- $inFile := regexMatch (printf `(?m)^\s*(%[1]s\s*[=.]|\[%[1]s\])` (last .)) $values.settingsFile }}
{{- if or $inFile (hasKey $values.settings (last .)) }}true{{ end }}
{{- end }}

{{- define "alertbed.ingressUrl" -}}
{{ with .Values.page.ingress }}{{ if .enabled }}http{{ if .tlsSecret }}s{{ end }}://{{ .host }}{{ end }}{{ end }}
{{- end }}

{{- define "alertbed.hasCases" -}}
{{ if or .Values.cases.existingSecrets .Values.cases.inline .Values.cases.volume }}true{{ end }}
{{- end }}
