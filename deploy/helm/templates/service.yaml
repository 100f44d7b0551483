apiVersion: v1
kind: Service
metadata:
  {{- include "orrery.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "orrery.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
