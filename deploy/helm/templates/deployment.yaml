{{- $secret := required "set existingSecret; values.yaml says what it holds" .Values.existingSecret | quote -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "orrery.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "orrery.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "orrery.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      # A Service's variables could be taken for ORRERY_… settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "orrery.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: orrery
          image: {{ required "set image to the one that you built from the Dockerfile" .Values.image | quote }}
          ports:
            - {name: http, containerPort: 8080}
          env:
            - name: ORRERY_PUBLIC_URL
              value: {{ required "set publicURL to the address that users see" .Values.publicURL | quote }}
            - name: ORRERY_SECRET_FILE
              value: /etc/orrery/secret.json
            - name: ORRERY_CACHE_SIZE
              value: {{ .Values.cache.size | quote }}
            - name: ORRERY_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ $secret }}, key: database-url}
            - name: ORRERY_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ $secret }}, key: admin-token}
            - name: ORRERY_OIDC_CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: {{ $secret }}, key: oidc-client-secret, optional: true}
            {{- range $name, $value := .Values.env }}
            - name: {{ $name | quote }}
              value: {{ $value | quote }}
            {{- end }}
          # It answers nothing until its migrations have run.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          # Not /readyz: a restart does not bring a database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Requests keep coming for a moment after a pod is told to stop.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: secret, mountPath: /etc/orrery, readOnly: true}
            - {name: cache, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: secret
          secret:
            secretName: {{ $secret }}
            defaultMode: 288 # 0440
            items:
              - {key: secret.json, path: secret.json}
        - name: cache
          emptyDir: {sizeLimit: {{ .Values.cache.volumeSize | quote }}}
        - name: tmp
          emptyDir: {}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
