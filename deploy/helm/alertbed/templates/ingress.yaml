{{- if and .Values.page.enabled .Values.page.ingress.enabled }}
{{- with .Values.page.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "alertbed.metadata" (list $ "page") | nindent 2 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "alertbed.fullname" $ }}-page, port: {name: http}}
{{- end }}
{{- end }}
