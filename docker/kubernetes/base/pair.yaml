apiVersion: apps/v1
kind: Deployment
metadata:
  name: aftercommit
spec:
  # The lease in the broker makes one of them the standby.
  replicas: 2
  # One at a time. A new pod must stay healthy for longer than /healthz tolerates a wait.
  minReadySeconds: 20
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: aftercommit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: aftercommit}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9480"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: aftercommit}
      containers:
        - name: aftercommit
          image: aftercommit
          args: [run, /etc/aftercommit/config.toml, --log-format, json]
          envFrom:
            - configMapRef: {name: aftercommit-variables}
            - secretRef: {name: aftercommit}
          ports:
            - {name: http, containerPort: 9480}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 1
          # Not /healthz: that fails while MySQL or the broker is away, which no restart cures.
          livenessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/aftercommit, readOnly: true}
            - {name: spill, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: aftercommit-config}
        - name: spill
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aftercommit
spec:
  maxUnavailable: 1
  # An outage must not keep a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: aftercommit}
---
apiVersion: v1
kind: Service
metadata:
  name: aftercommit
spec:
  clusterIP: None
  # The metrics matter most while a pod is not ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: aftercommit}
  ports:
    - {name: http, port: 9480, targetPort: http}
