apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "orrery.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "orrery.labels" . | nindent 6 }}
