{{- $fullname := include "alertbed.fullname" . }}
{{- range $name, $port := include "alertbed.ports" . | fromYaml }}
{{- $own := get $.Values $name }}
{{- $cases := and (eq $name "grader") (include "alertbed.hasCases" $) $.Values.cases }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "alertbed.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- /* null leaves the number to an autoscaler. */}}
  {{- if not (kindIs "invalid" $own.replicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "alertbed.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name }}
  template:
    metadata:
      labels:
        {{- include "alertbed.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name }}
        {{- with $own.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        # Both are read only at the start, so a change has to replace the pods.
        checksum/settings: {{ pick $.Values "settings" "settingsFile" "files" | toJson | sha256sum | quote }}
        {{- with $cases }}
        checksum/cases: {{ toJson .inline | sha256sum | quote }}
        {{- end }}
        {{- with $own.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "alertbed.pod" (list $ $own) | nindent 6 }}
      automountServiceAccountToken: {{ eq $name "investigator" }}
      {{- if eq $name "investigator" }}
      serviceAccountName: {{ include "alertbed.serviceAccount" $ | quote }}
      {{- end }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: {{ $name }}
          {{- include "alertbed.image" (list $.Values.image $.Chart.AppVersion) | nindent 10 }}
          args:
            - {{ $name }}
            - --listen=0.0.0.0:{{ $port }}
            {{- if eq $name "investigator" }}
            - --kubeconfig=in-cluster
            {{- end }}
            {{- if $cases }}
            - --cases=/cases
            {{- end }}
          workingDir: /etc/alertbed
          env:
            {{- include "alertbed.natsVariables" $ | trim | nindent 12 }}
            {{- if has $name (list "receiver" "page") }}
            {{- include "alertbed.authVariables" $ | trim | nindent 12 }}
            {{- end }}
            {{- if and (eq $name "page") $own.ingress.enabled (not (include "alertbed.isSet" (list $ "page_url"))) }}
            - {name: ALERTBED_PAGE_URL, value: {{ include "alertbed.ingressUrl" $ | quote }}}
            {{- end }}
            {{- with $own.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with $own.existingSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: {{ $port }}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, as loading the model client keeps a service busy for many seconds.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /etc/alertbed, readOnly: true}
            {{- if $.Values.nats.external.tlsSecret }}
            - {name: nats-tls, mountPath: /etc/nats-tls, readOnly: true}
            {{- end }}
            {{- with $cases }}
            {{- range $number, $secret := .existingSecrets }}
            - {name: case-{{ $number }}, mountPath: /cases/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- if .inline }}
            - {name: inline-cases, mountPath: /cases/inline, readOnly: true}
            {{- end }}
            {{- if .volume }}
            - {name: cases, mountPath: /cases/volume, readOnly: true}
            {{- end }}
            {{- end }}
            {{- with $own.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: settings, configMap: {name: {{ $fullname }}-settings}}
        {{- with $.Values.nats.external.tlsSecret }}
        - {name: nats-tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with $cases }}
        {{- range $number, $secret := .existingSecrets }}
        - {name: case-{{ $number }}, secret: {secretName: {{ quote $secret }}}}
        {{- end }}
        {{- with .inline }}
        - name: inline-cases
          secret:
            secretName: {{ $fullname }}-cases
            items:
              {{- range $case, $_ := . }}
              - {key: {{ quote $case }}, path: {{ $case }}/test_case.yaml}
              {{- end }}
        {{- end }}
        {{- with .volume }}
        - name: cases
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- end }}
        {{- with $own.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
