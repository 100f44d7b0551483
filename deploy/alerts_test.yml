# For `promtool test rules`: each alert is quiet, and later fires.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="orrery", instance="a"}', values: 0x120}
      - {series: 'up{job="orrery", instance="b"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: OrreryDown, eval_time: 59m}
      - alertname: OrreryDown
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "critical"}
            exp_annotations: {summary: "No replica answers."}
  - interval: 1m
    input_series:
      - {series: 'up{job="orrery", instance="a"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: OrreryReplicaDown, eval_time: 59m}
      - alertname: OrreryReplicaDown
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", job: "orrery", instance: "a"}
            exp_annotations: {summary: "a does not answer."}
  - interval: 1m
    input_series:
      - {series: 'orrery_db_up{instance="a"}', values: 1x59 0x60}
    alert_rule_test:
      - {alertname: OrreryDatabaseDown, eval_time: 59m}
      - alertname: OrreryDatabaseDown
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "critical", instance: "a"}
            exp_annotations: {summary: "a cannot reach Postgres. It recovers by itself when it can."}
  - interval: 1m
    input_series:
      - {series: 'orrery_http_request_duration_seconds_count{route="/m/*", status="200"}', values: 0+100x120}
      - {series: 'orrery_http_request_duration_seconds_count{route="/m/*", status="500"}', values: 0+1x59 60+20x60}
      - {series: 'orrery_http_request_duration_seconds_count{route="/readyz", status="503"}', values: 0+100x120}
    alert_rule_test:
      - {alertname: OrreryErrors, eval_time: 59m}
      - alertname: OrreryErrors
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "critical"}
            exp_annotations: {summary: "More than 5% of requests fail. The log says why."}
  - interval: 1m
    input_series:
      - {series: 'orrery_http_request_duration_seconds_bucket{route="/api/v1/search", le="1.0"}', values: 0+100x59 5900x60}
      - {series: 'orrery_http_request_duration_seconds_bucket{route="/api/v1/search", le="4.0"}', values: 0+100x120}
      - {series: 'orrery_http_request_duration_seconds_bucket{route="/api/v1/search", le="+Inf"}', values: 0+100x120}
    alert_rule_test:
      - {alertname: OrrerySlowSearch, eval_time: 59m}
      - alertname: OrrerySlowSearch
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations: {summary: "One search in 20 takes more than a second."}
  - interval: 1m
    input_series:
      - {series: 'orrery_mirror_failures{marketplace_id="7", instance="a"}', values: 2x59 3x60}
      - {series: 'orrery_mirror_failures{marketplace_id="7", instance="b"}', values: 2x59 3x60}
    alert_rule_test:
      - {alertname: OrreryMirrorFailing, eval_time: 59m}
      - alertname: OrreryMirrorFailing
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", marketplace_id: "7"}
            exp_annotations: {summary: "Mirror 7 keeps failing. Its last good catalog is served."}
  - interval: 1m
    input_series:
      - {series: 'orrery_mirror_age_seconds{marketplace_id="7", instance="a"}', values: 82800+60x120}
    alert_rule_test:
      - {alertname: OrreryMirrorStale, eval_time: 59m}
      - alertname: OrreryMirrorStale
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", marketplace_id: "7"}
            exp_annotations: {summary: "Mirror 7 has not synced for a day."}
  - interval: 1m
    input_series:
      - {series: 'orrery_jobs{queue="default", state="available"}', values: 5x19 0 5x19 0x19 5x60}
      - {series: 'orrery_jobs{queue="default", state="running"}', values: 4x120}
    alert_rule_test:
      - {alertname: OrreryJobsWaiting, eval_time: 59m}
      - alertname: OrreryJobsWaiting
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", queue: "default"}
            exp_annotations: {summary: "The queue default has not been empty for half an hour."}
  - interval: 1m
    input_series:
      - {series: 'orrery_db_connections{instance="a", state="acquired"}', values: 10x59 19x60}
      - {series: 'orrery_db_connections{instance="a", state="max"}', values: 20x120}
    alert_rule_test:
      - {alertname: OrreryPoolFull, eval_time: 59m}
      - alertname: OrreryPoolFull
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", instance: "a"}
            exp_annotations: {summary: "a uses nearly all its connections. Raise pool_max_conns in the database URL."}
  - interval: 1m
    input_series:
      - {series: 'orrery_cache_bytes{instance="a", cache="views"}', values: 100x59 200x60}
      - {series: 'orrery_cache_limit_bytes{instance="a", cache="views"}', values: 100x120}
    alert_rule_test:
      - {alertname: OrreryCacheOverLimit, eval_time: 59m}
      - alertname: OrreryCacheOverLimit
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: "warning", instance: "a", cache: "views"}
            exp_annotations: {summary: "The cache views on a stays over its limit. Raise --cache-size."}
  - interval: 1m
    input_series:
      - {series: 'orrery_held_releases{instance="a"}', values: 2x4400}
    alert_rule_test:
      - {alertname: OrreryReviewsWaiting, eval_time: 71h}
      - alertname: OrreryReviewsWaiting
        eval_time: 73h
        exp_alerts:
          - exp_labels: {severity: "info"}
            exp_annotations: {summary: "The review queue has not been empty for three days."}
