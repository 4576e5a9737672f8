# For "promtool test rules". Instance "bad" sets off each alert, and "good" comes close.
rule_files:
  - ../../deploy/prometheus/tilingd.rules.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="tilingd",instance="bad"}', values: 0x70}
      - {series: 'up{job="tilingd",instance="good"}', values: 1x68 0 0}
      - {series: 'tilingd_requests_total{instance="bad",route="/v1/tile",status="200"}', values: 0+980x70}
      - {series: 'tilingd_requests_total{instance="bad",route="/v1/batch",status="503"}', values: 0+20x70}
      - {series: 'tilingd_requests_total{instance="good",route="/v1/tile",status="200"}', values: 0+995x70}
      - {series: 'tilingd_requests_total{instance="good",route="/v1/batch",status="503"}', values: 0+5x70}
      - {series: 'tilingd_requests_total{instance="good",route="/healthz",status="503"}', values: 0+120x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="bad",route="/v1/tile",le="0.025"}', values: 0+980x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="bad",route="/v1/tile",le="0.1"}', values: 0+1000x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="bad",route="/v1/tile",le="+Inf"}', values: 0+1000x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="good",route="/v1/tile",le="0.025"}', values: 0+995x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="good",route="/v1/tile",le="0.1"}', values: 0+1000x70}
      - {series: 'tilingd_request_duration_seconds_bucket{instance="good",route="/v1/tile",le="+Inf"}', values: 0+1000x70}
      - {series: 'tilingd_build_info{instance="bad",version="0.1.0"}', values: 1x70}
      - {series: 'tilingd_build_info{instance="good",version="0.2.0"}', values: 1x70}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="TilingdDown",instance="bad"}', value: 1}
          - {labels: '{alertname="TilingdOverloaded",instance="bad"}', value: 1}
          - {labels: '{alertname="TilingdSlow",instance="bad"}', value: 1}
          - {labels: '{alertname="TilingdVersionsDiffer"}', value: 1}
