{{- define "orrery.labels" -}}
app.kubernetes.io/name: orrery
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "orrery.metadata" -}}
name: {{ .Release.Name | quote }}
labels:
  {{- include "orrery.labels" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
