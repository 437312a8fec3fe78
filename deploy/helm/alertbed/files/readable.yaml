# What the investigator may get and list. Secrets are absent, as even a list of them holds their values.
# So are exec, attach and proxy, where a GET can run a command.
namespaced:
  - apiGroups: [""]
    resources:
      [configmaps, endpoints, events, limitranges, persistentvolumeclaims, pods, pods/log, replicationcontrollers,
       resourcequotas, serviceaccounts, services]
  - {apiGroups: [apps], resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers]}
  - {apiGroups: [batch], resources: [cronjobs, jobs]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices]}
  - {apiGroups: [events.k8s.io], resources: [events]}
  - {apiGroups: [metrics.k8s.io], resources: [pods]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles]}
clusterScoped:
  - {apiGroups: [""], resources: [namespaces, nodes, persistentvolumes]}
  - {apiGroups: [metrics.k8s.io], resources: [nodes]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, clusterroles]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, volumeattachments]}
