{{- if include "alertbed.bundlesNats" . }}
{{- $own := .Values.nats.bundled }}
{{- $selector := printf "%s\napp.kubernetes.io/component: nats" (include "alertbed.selector" .) }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "alertbed.metadata" (list . "nats") | nindent 2 }}
spec:
  serviceName: {{ include "alertbed.fullname" . }}-nats
  replicas: 1
  selector:
    matchLabels: {{- nindent 6 $selector }}
  template:
    metadata:
      # No version here, so that an upgrade of the bed does not restart NATS.
      labels:
        {{- nindent 8 $selector }}
        {{- with $own.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "alertbed.pod" (list . $own) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: nats
          {{- include "alertbed.image" (list $own.image "latest") | nindent 10 }}
          args:
            - --jetstream
            - --store_dir=/data
            - --http_port=8222
            {{- with $own.existingSecret }}
            - --auth=$(NATS_TOKEN)
          env: {{- include "alertbed.fromSecret" (list "NATS_TOKEN" . $own.tokenKey) | nindent 12 }}
            {{- end }}
          ports:
            - {name: client, containerPort: 4222}
            - {name: monitor, containerPort: 8222}
          # Recovering a large store takes minutes.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            tcpSocket: {port: client}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  {{- with $own.persistence }}
  {{- if .existingClaim }}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ quote .existingClaim }}}}
  {{- else }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- if kindIs "string" .storageClass }}
        storageClassName: {{ quote .storageClass }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .size }}}
  {{- end }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "alertbed.metadata" (list . "nats") | nindent 2 }}
spec:
  selector: {{- nindent 4 $selector }}
  ports:
    - {name: client, port: 4222, targetPort: client}
{{- if $own.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "alertbed.metadata" (list . "nats") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- nindent 6 $selector }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "alertbed.selector" . | nindent 14 }}
      ports:
        - {port: 4222}
{{- end }}
{{- end }}
