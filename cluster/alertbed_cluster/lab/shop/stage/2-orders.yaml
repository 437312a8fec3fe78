apiVersion: apps/v1
kind: Deployment
metadata: {name: orders, namespace: shop, labels: {app: orders}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: orders
          image: registry.lab.test/shop/orders:4.2.0
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 128Mi}
          env:
            - {name: DB_HOST, value: orders-db}
            - {name: DB_USER, value: orders}
            - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: orders-db, key: password}}}
            - {name: REDIS_HOST, value: sessions}
---
apiVersion: v1
kind: Service
metadata: {name: orders, namespace: shop}
spec: {selector: {app: orders}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: report-settings, namespace: shop}
data: {regions: north south}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sales-report, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sales-report, namespace: shop}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sales-report, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sales-report}
subjects: [{kind: ServiceAccount, name: sales-report, namespace: shop}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: sales-report, namespace: shop, labels: {app: sales-report}}
spec:
  schedule: "30 2 * * *"
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata: {labels: {app: sales-report}}
        spec:
          enableServiceLinks: false
          serviceAccountName: sales-report
          restartPolicy: Never
          containers:
            - name: report
              image: registry.lab.test/shop/reports:1.4.0
              resources:
                requests: {cpu: 50m, memory: 16Mi}
                limits: {memory: 128Mi}
              env:
                - {name: PGHOST, value: orders-db}
                - {name: PGUSER, value: orders}
                - {name: PGDATABASE, value: postgres}
                - {name: PGPASSWORD, valueFrom: {secretKeyRef: {name: orders-db, key: password}}}
