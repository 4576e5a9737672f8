# Scrape each replica itself: through a balancer, the counters of several would be mixed up.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - tilingd.rules.yml

scrape_configs:
  - job_name: tilingd
    # The daemons' token, in a file beside this one. Leave it out if they have none.
    authorization:
      credentials_file: tilingd.token
    static_configs:
      - targets: ["192.0.2.11:8470", "192.0.2.12:8470"]
