{{- /* What the schema cannot say, or cannot say helpfully. This renders nothing. */}}
{{- if not .Values.image.repository }}
{{- fail "image.repository: no image is published. Build deploy/Dockerfile, push it, and name it here." }}
{{- end }}

{{- with .Values.auth }}
{{- if not (or .existingSecret .allowUnauthenticated) }}
{{- fail "auth.existingSecret: name a Secret that holds the webhook's token, or set auth.allowUnauthenticated." }}
{{- end }}
{{- if or (ne (empty .userKey) (empty .passwordKey)) (and .existingSecret (not .tokenKey) (not .userKey)) }}
{{- fail "auth: set tokenKey, or both userKey and passwordKey, or all three." }}
{{- end }}
{{- end }}

{{- if and .Values.settings .Values.settingsFile }}
{{- fail "settingsFile: set this or `settings`, not both." }}
{{- end }}
{{- $elsewhere := dict
  "api_key" "investigator.existingSecrets" "judge_api_key" "grader.existingSecrets"
  "agent_headers" "investigator.existingSecrets" "report_webhook" "page.existingSecrets" "cases" "cases"
  "webhook_token" "auth" "webhook_user" "auth" "webhook_password" "auth" "allow_unauthenticated" "auth"
  "nats" "nats.external" "listen" "receiver.service" "page_listen" "page.service" }}
{{- range $name, $place := $elsewhere }}
{{- if include "alertbed.isSet" (list $ $name) }}
{{- fail (printf "settings.%s: the settings are a ConfigMap that every service reads. Use the chart's `%s` for this." $name $place) }}
{{- end }}
{{- end }}

{{- range .Values.rbac.extraResources }}
{{- if and (or (has "" .apiGroups) (has "*" .apiGroups)) (or (has "secrets" .resources) (has "*" .resources)) }}
{{- fail "rbac.extraResources: this would let the investigator read Secrets, and with them your keys and cases." }}
{{- end }}
{{- end }}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) }}
{{- fail "serviceAccount.name: name your own account, or let the chart create one." }}
{{- end }}

{{- with .Values.nats.external }}
{{- if contains "@" .url }}
{{- fail "nats.external.url: the investigator can read a pod's spec. Put a URL with credentials in nats.external.existingSecret." }}
{{- end }}
{{- if and .tlsSecret (include "alertbed.bundlesNats" $) }}
{{- fail "nats.external.tlsSecret: the bundled NATS has no TLS. Set nats.external.url too." }}
{{- end }}
{{- end }}

{{- if and .Values.page.ingress.enabled (not .Values.page.ingress.host) }}
{{- fail "page.ingress.host: an Ingress needs a host." }}
{{- end }}
