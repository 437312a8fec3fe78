# A small healthy shop, in the order that its parts need each other. A case's manifest is rolled out on top of it.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Secret
metadata: {name: orders-db, namespace: shop}
stringData: {password: not-a-real-password}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orders-db, namespace: shop, labels: {app: orders-db}}
spec:
  replicas: 1
  serviceName: orders-db
  selector: {matchLabels: {app: orders-db}}
  template:
    metadata: {labels: {app: orders-db}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 3
      securityContext: {runAsUser: 999}
      containers:
        - name: postgres
          image: registry.lab.test/library/postgres:stable
          ports: [{name: postgres, containerPort: 5432}]
          readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 3}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 384Mi}
          env:
            - {name: PGDATA, value: /data/postgres}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: orders-db, key: password}}}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, emptyDir: {medium: Memory, sizeLimit: 64Mi}}]
---
apiVersion: v1
kind: Service
metadata: {name: orders-db, namespace: shop}
spec: {selector: {app: orders-db}, ports: [{port: 5432, targetPort: postgres}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sessions-config, namespace: shop}
data:
  redis.conf: |
    protected-mode no
    save ""
    maxmemory 32mb
    maxmemory-policy noeviction
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sessions, namespace: shop, labels: {app: sessions}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: sessions}}
  template:
    metadata: {labels: {app: sessions}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: sessions
          image: registry.lab.test/library/redis:stable
          ports: [{name: redis, containerPort: 6379}]
          readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 3}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
          args: [/etc/redis/redis.conf]
          volumeMounts: [{name: config, mountPath: /etc/redis}]
      volumes: [{name: config, configMap: {name: sessions-config}}]
---
apiVersion: v1
kind: Service
metadata: {name: sessions, namespace: shop}
spec: {selector: {app: sessions}, ports: [{port: 6379, targetPort: redis}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop, labels: {app: cart}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: cart
          image: registry.lab.test/shop/cart:1.8.2
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 256Mi}
---
apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec: {selector: {app: cart}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: catalog-settings, namespace: shop}
data: {PAGE_SIZE: "24"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalog, namespace: shop, labels: {app: catalog}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: catalog}}
  template:
    metadata: {labels: {app: catalog}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: catalog
          image: registry.lab.test/shop/catalog:2.0.5
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
          envFrom: [{configMapRef: {name: catalog-settings}}]
---
apiVersion: v1
kind: Service
metadata: {name: catalog, namespace: shop}
spec: {selector: {app: catalog}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: v1
kind: Secret
metadata: {name: payments, namespace: shop}
stringData: {api-key: not-a-real-key}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop, labels: {app: checkout}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: checkout
          image: registry.lab.test/shop/checkout:3.1.0
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
          env:
            - {name: CURRENCY, value: EUR}
            - {name: PAYMENT_GATEWAY_URL, value: "https://pay.example/v2"}
            - {name: PAYMENT_API_KEY, valueFrom: {secretKeyRef: {name: payments, key: api-key}}}
---
apiVersion: v1
kind: Service
metadata: {name: checkout, namespace: shop}
spec: {selector: {app: checkout}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: frontend, namespace: shop, labels: {app: frontend}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: frontend}}
  template:
    metadata: {labels: {app: frontend}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: frontend
          image: registry.lab.test/shop/frontend:5.12.1
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
---
apiVersion: v1
kind: Service
metadata: {name: frontend, namespace: shop}
spec: {selector: {app: frontend}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recommender, namespace: shop, labels: {app: recommender}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: recommender}}
  template:
    metadata: {labels: {app: recommender}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: recommender
          image: registry.lab.test/shop/recommender:0.9.3
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
---
apiVersion: v1
kind: Service
metadata: {name: recommender, namespace: shop}
spec: {selector: {app: recommender}, ports: [{port: 80, targetPort: http}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop, labels: {app: search}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      containers:
        - name: search
          image: registry.lab.test/shop/search:2.4.0
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 3, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 64Mi}
---
apiVersion: v1
kind: Service
metadata: {name: search, namespace: shop}
spec: {selector: {app: search}, ports: [{port: 80, targetPort: http}]}
