# Many unrelated faults at once, for the tests of the rules investigator and the tools.
apiVersion: v1
kind: Namespace
metadata: {name: zoo}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: zoo}
stringData: {password: planted-in-a-secret}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: zoo}
data: {url: "postgres://app:planted-in-a-configmap@db/shop"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ant, namespace: zoo}
spec:
  replicas: 2
  selector: {matchLabels: {app: ant}}
  template:
    metadata: {labels: {app: ant}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          ports: [{containerPort: 8080}]
          env:
            - {name: API_TOKEN, value: planted-in-an-env}
            - {name: DB, valueFrom: {secretKeyRef: {name: database, key: password}}}
          command: [sh, -c, 'echo using $DB; exec /app/search']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: bat, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: bat}}
  template:
    metadata: {labels: {app: bat}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          env: [{name: DB, valueFrom: {secretKeyRef: {name: database, key: passphrase}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cod, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: cod}}
  template:
    metadata: {labels: {app: cod}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: tls, secret: {secretName: cod-tls}}]
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          volumeMounts: [{name: tls, mountPath: /tls}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: doe, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: doe}}
  template:
    metadata: {labels: {app: doe}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [/app/serve]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: eel, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: eel}}
  template:
    metadata: {labels: {app: eel}}
    spec:
      terminationGracePeriodSeconds: 0
      nodeSelector: {disk: nvme}
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: fox-data, namespace: zoo}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: fox, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: fox}}
  template:
    metadata: {labels: {app: fox}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: data, persistentVolumeClaim: {claimName: fox-data}}]
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gnu, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: gnu}}
  template:
    metadata: {labels: {app: gnu}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'touch /etc/state']
          securityContext: {runAsUser: 1000}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hen, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: hen}}
  template:
    metadata: {labels: {app: hen}}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: data, emptyDir: {medium: Memory, sizeLimit: 1Mi}}]
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'dd if=/dev/zero of=/data/f bs=1M count=4']
          volumeMounts: [{name: data, mountPath: /data}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ibis, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: ibis}}
  template:
    metadata: {labels: {app: ibis}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 5; nc -w 3 ledgr.zoo.svc.cluster.local 80']
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jay, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: jay}}
  template:
    metadata: {labels: {app: jay}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 5; nc -w 3 jay-store 80 || { echo "cannot connect to jay-store:80"; exit 1; }']
---
apiVersion: v1
kind: Service
metadata: {name: jay-store, namespace: zoo}
spec: {selector: {app: jay-store}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jay-store, namespace: zoo}
spec:
  replicas: 0
  selector: {matchLabels: {app: jay-store}}
  template:
    metadata: {labels: {app: jay-store}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          ports: [{containerPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: koi, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: koi}}
  template:
    metadata: {labels: {app: koi}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 5; nc -w 3 koi-store 80 || { echo "cannot connect to koi-store:80"; exit 1; }']
---
apiVersion: v1
kind: Service
metadata: {name: koi-store, namespace: zoo}
spec: {selector: {app: koi-storage}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lynx, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: lynx}}
  template:
    metadata: {labels: {app: lynx}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 5; nc -w 3 lynx-store 80 || { echo "cannot connect to lynx-store:80"; exit 1; }']
---
apiVersion: v1
kind: Service
metadata: {name: lynx-store, namespace: zoo}
spec: {selector: {app: ant}, ports: [{port: 80, targetPort: 9090}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mole, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: mole}}
  template:
    metadata: {labels: {app: mole}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 5; nc -w 3 mole-store 80 || { echo "cannot connect to mole-store:80"; exit 1; }']
---
apiVersion: v1
kind: Service
metadata: {name: mole-store, namespace: zoo}
spec: {selector: {app: mole-store}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: mole-store, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: mole-store}}
  template:
    metadata: {labels: {app: mole-store}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          ports: [{containerPort: 8080}]
          envFrom: [{configMapRef: {name: mole-settings}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: newt, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: newt}}
  template:
    metadata: {labels: {app: newt}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 3}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: owl, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: owl}}
  template:
    metadata: {labels: {app: owl}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'sleep 120; exec /app/search']
          ports: [{containerPort: 8080}]
          livenessProbe: {tcpSocket: {port: 8080}, periodSeconds: 3}
          readinessProbe: {tcpSocket: {port: 8080}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pig, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: pig}}
  template:
    metadata: {labels: {app: pig}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers: [{name: migrate, image: "registry.lab.test/shop/search:2.4.0", command: [sh, -uc, 'echo $SCHEMA_VERSION']}]
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quail, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: quail}}
  template:
    metadata: {labels: {app: quail}}
    spec:
      terminationGracePeriodSeconds: 0
      serviceAccountName: quail
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ram, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: ram}}
  template:
    metadata: {labels: {app: ram}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: images.elsewhere.test/ram:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: seal, namespace: zoo}
spec:
  replicas: 1
  selector: {matchLabels: {app: seal}}
  template:
    metadata: {labels: {app: seal}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'exit 3']
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: toad, namespace: zoo}
spec:
  selector: {matchLabels: {app: toad}}
  template:
    metadata: {labels: {app: toad}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
          command: [sh, -c, 'x=a; while :; do x=$x$x; done']
          resources: {limits: {memory: 20Mi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: urchin, namespace: zoo}
spec:
  activeDeadlineSeconds: 10
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers: [{name: app, image: "registry.lab.test/shop/search:2.4.0"}]
---
apiVersion: v1
kind: Namespace
metadata: {name: pen}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods, namespace: pen}
spec: {hard: {pods: 0}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vole, namespace: pen}
spec:
  replicas: 1
  selector: {matchLabels: {app: vole}}
  template:
    metadata: {labels: {app: vole}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: registry.lab.test/shop/search:2.4.0
