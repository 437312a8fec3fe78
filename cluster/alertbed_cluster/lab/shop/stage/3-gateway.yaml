apiVersion: v1
kind: ConfigMap
metadata: {name: gateway-config, namespace: shop}
data:
  nginx.conf: |
    user www-data;
    error_log stderr notice;
    events {}
    http {
      access_log /dev/stdout;
      proxy_connect_timeout 2s;
      server {
        listen 8080;
        location = /healthz { access_log off; return 200; }
        include routes.conf;
      }
    }
  routes.conf: |
    location /cart/ { proxy_pass http://cart/; }
    location /catalog/ { proxy_pass http://catalog/; }
    location /orders/ { proxy_pass http://orders/; }
    location /search/ { proxy_pass http://search/cgi-bin/query; }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: shop, labels: {app: gateway}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway}, annotations: {prometheus.io/port: "9102"}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: registry.lab.test/library/nginx:stable
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
          volumeMounts: [{name: config, mountPath: /etc/nginx}]
        - name: synthetics
          image: registry.lab.test/shop/synthetics:0.6.1
          ports: [{name: metrics, containerPort: 9102}]
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
      volumes: [{name: config, configMap: {name: gateway-config}}]
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: shop}
spec: {selector: {app: gateway}, ports: [{port: 80, targetPort: http}]}
