# Prometheus rules. They expect every replica to be scraped, under the job "orrery".
groups:
  - name: orrery
    rules:
      - alert: OrreryDown
        expr: absent(up{job="orrery"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica answers."
      - alert: OrreryReplicaDown
        expr: up{job="orrery"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: OrreryDatabaseDown
        expr: orrery_db_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Postgres. It recovers by itself when it can."
      - alert: OrreryErrors
        expr: |-
          sum(rate(orrery_http_request_duration_seconds_count{status=~"5..", route!~"/healthz|/readyz|/metrics"}[5m]))
            / sum(rate(orrery_http_request_duration_seconds_count{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "More than 5% of requests fail. The log says why."
      - alert: OrrerySlowSearch
        expr: histogram_quantile(0.95, sum by (le) (rate(orrery_http_request_duration_seconds_bucket{route="/api/v1/search"}[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One search in 20 takes more than a second."
      - alert: OrreryMirrorFailing
        expr: max by (marketplace_id) (orrery_mirror_failures) >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Mirror {{ $labels.marketplace_id }} keeps failing. Its last good catalog is served."
      - alert: OrreryMirrorStale
        expr: max by (marketplace_id) (orrery_mirror_age_seconds) > 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Mirror {{ $labels.marketplace_id }} has not synced for a day."
      - alert: OrreryJobsWaiting
        expr: max by (queue) (orrery_jobs{state="available"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.queue }} has not been empty for half an hour."
      - alert: OrreryPoolFull
        expr: orrery_db_connections{state="acquired"} / ignoring (state) orrery_db_connections{state="max"} > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses nearly all its connections. Raise pool_max_conns in the database URL."
      - alert: OrreryCacheOverLimit
        expr: orrery_cache_bytes > 1.25 * (orrery_cache_limit_bytes > 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The cache {{ $labels.cache }} on {{ $labels.instance }} stays over its limit. Raise --cache-size."
      - alert: OrreryReviewsWaiting
        expr: max(orrery_held_releases) > 0
        for: 3d
        labels: {severity: info}
        annotations:
          summary: "The review queue has not been empty for three days."
