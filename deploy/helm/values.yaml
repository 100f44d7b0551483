# The image that you built from the Dockerfile, with its tag. Required.
image: ""
imagePullSecrets: []

# The address that users see, with any path prefix. Required.
publicURL: ""

# The name of a Secret that all replicas share. Required; docs/operating.md shows how to make it. The chart makes none,
# so that no upgrade or uninstall can replace the signing key. Its keys:
#   secret.json         from `orreryd new-secret`
#   database-url        a Postgres, connected to directly
#   admin-token         32 characters or more
#   oidc-client-secret  only with a sign-in provider
existingSecret: ""

replicas: 2

# Other settings, such as ORRERY_OIDC_ISSUER. Set ORRERY_TRUSTED_PROXY to your ingress controller's addresses.
# Quote a number, such as a client id: Helm would write 1234567 as 1.234567e+06.
env: {}

# Each replica's own disk is a cache. The volume also holds fetched repositories and uploads, so it must be larger.
cache:
  size: 4GiB
  volumeSize: 20Gi

resources:
  requests:
    cpu: 250m
    memory: 512Mi

# For publicURL's host and path. The controller must allow uploads as large as a plugin.
ingress:
  enabled: false
  className: ""
  tlsSecret: ""
  annotations: {}

podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8080"

# For a --ca-file, say.
extraVolumes: []
extraVolumeMounts: []
nodeSelector: {}
tolerations: []
