# The agent on every Linux node. Set the image, and the destination among the arguments: as it
# stands, each node keeps its own profiles in /var/lib/wholestack.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: wholestack
  labels:
    app.kubernetes.io/name: wholestack
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: wholestack
  template:
    metadata:
      labels:
        app.kubernetes.io/name: wholestack
    spec:
      # The agent sees only the processes of its own PID namespace.
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: localhost/wholestack:latest
          imagePullPolicy: IfNotPresent
          args:
            - agent
            - --dir=/var/lib/wholestack
            # The host's name would be the pod's.
            - --label=host=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          securityContext:
            # A pod has no other way into the node's cgroup namespace, which names containers and pods.
            privileged: true
            readOnlyRootFilesystem: true
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
            limits:
              memory: 2Gi
          volumeMounts:
            - name: profiles
              mountPath: /var/lib/wholestack
            - name: pod-logs
              mountPath: /var/log/pods
              readOnly: true
      volumes:
        - name: profiles
          hostPath:
            path: /var/lib/wholestack
            type: DirectoryOrCreate
        - name: pod-logs
          hostPath:
            path: /var/log/pods
            type: Directory
