# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy pair, and a node that is meant to be alone
    interval: 1m
    input_series:
      - {series: 'up{job="tandem-shop", instance="a"}', values: 1x99}
      - {series: 'up{job="tandem-shop", instance="b"}', values: 1x99}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="primary"}', values: 1x99}
      - {series: 'tandem_role{job="tandem-shop", instance="b", role="primary"}', values: 0x99}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="stuck"}', values: 0x99}
      - {series: 'tandem_paired{job="tandem-shop", instance="a"}', values: 1x99}
      - {series: 'tandem_promotions_total{job="tandem-shop", instance="a"}', values: 1x99}
      - {series: 'tandem_sync_lag_seconds{job="tandem-shop", instance="a"}', values: 0.1x99}
      - {series: 'tandem_replication_lag_seconds{job="tandem-shop", instance="a"}', values: 0.001x99}
      - {series: 'tandem_snapshot_age_seconds{job="tandem-shop", instance="a"}', values: 0+60x99}
      - {series: 'tandem_journal_bytes{job="tandem-shop", instance="a"}', values: 0x99}
      - {series: 'tandem_stage_duration_seconds_bucket{job="tandem-shop", instance="a", stage="process", le="0.001"}', values: 0+60x99}
      - {series: 'tandem_stage_duration_seconds_bucket{job="tandem-shop", instance="a", stage="process", le="+Inf"}', values: 0+60x99}
      - {series: 'up{job="tandem-lone", instance="c"}', values: 1x99}
      - {series: 'tandem_role{job="tandem-lone", instance="c", role="primary"}', values: 1x99}
      - {series: 'tandem_paired{job="tandem-lone", instance="c"}', values: 0x99}
      - {series: 'up{job="other", instance="d"}', values: 0x99}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: []

  - name: the primary dies, and comes back as the backup
    interval: 1m
    input_series:
      - {series: 'up{job="tandem-shop", instance="a"}', values: 1 1 0x9 1x20}
      - {series: 'up{job="tandem-shop", instance="b"}', values: 1x30}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="primary"}', values: 1 1 stale _x9 0x20}
      - {series: 'tandem_role{job="tandem-shop", instance="b", role="primary"}', values: 0 0 1x30}
      - {series: 'tandem_paired{job="tandem-shop", instance="b"}', values: 1 1 0x9 1x20}
      - {series: 'tandem_promotions_total{job="tandem-shop", instance="b"}', values: 0 0 1x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TandemPromoted", instance="b"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="TandemPromoted", instance="b"}', value: 1}
          - {labels: '{alertname="TandemNodeDown", instance="a"}', value: 1}
          - {labels: '{alertname="TandemUnpaired", instance="b"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: both nodes die
    interval: 1m
    input_series:
      - {series: 'up{job="tandem-shop", instance="a"}', values: 1 0x9}
      - {series: 'up{job="tandem-shop", instance="b"}', values: 1 0x9}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="primary"}', values: 1 stale}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TandemNoPrimary"}', value: 1}
          - {labels: '{alertname="TandemNodeDown", instance="a"}', value: 1}
          - {labels: '{alertname="TandemNodeDown", instance="b"}', value: 1}

  - name: the primary is stuck, and its backup cannot reach the witness
    interval: 1m
    input_series:
      - {series: 'up{job="tandem-shop", instance="a"}', values: 1x9}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="primary"}', values: 1 0x9}
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="stuck"}', values: 0 1x9}
      - {series: 'tandem_witness_trouble{job="tandem-shop", instance="b"}', values: 0 1x9}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TandemNoPrimary"}', value: 1}
          - {labels: '{alertname="TandemNodeStuck", instance="a"}', value: 1}
          - {labels: '{alertname="TandemWitnessTrouble", instance="b"}', value: 1}

  - name: the peer has records that the primary lacks
    interval: 1m
    input_series:
      - {series: 'tandem_peer_trouble{job="tandem-shop", instance="a"}', values: 0 1x9}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TandemHistoriesDiffer", instance="a"}', value: 1}

  - name: both nodes lead, for a moment and then for good
    interval: 1m
    input_series:
      - {series: 'tandem_role{job="tandem-shop", instance="a", role="primary"}', values: 1x9}
      - {series: 'tandem_role{job="tandem-shop", instance="b", role="primary"}', values: 0 1 0 1x6}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TandemTwoPrimaries"}', value: 1}

  - name: things fall behind
    interval: 1m
    input_series:
      - {series: 'tandem_replication_lag_seconds{job="tandem-shop", instance="a"}', values: 0.4x30}
      - {series: 'tandem_sync_lag_seconds{job="tandem-shop", instance="b"}', values: 5x30}
      - {series: 'tandem_outbox_blocking{job="tandem-shop", instance="a", channel="receipts"}', values: 1x30}
      - {series: 'tandem_dead_letters_waiting{job="tandem-shop", instance="a"}', values: 2x30}
      - {series: 'tandem_dead_letters_waiting{job="tandem-shop", instance="b"}', values: 2x30}
      - {series: 'tandem_snapshot_age_seconds{job="tandem-shop", instance="b"}', values: 3700+60x30}
      - {series: 'tandem_journal_bytes{job="tandem-shop", instance="b"}', values: 1000x30}
      - {series: 'tandem_stage_duration_seconds_bucket{job="tandem-shop", instance="a", stage="process", le="0.1"}', values: 0+50x30}
      - {series: 'tandem_stage_duration_seconds_bucket{job="tandem-shop", instance="a", stage="process", le="0.2"}', values: 0+60x30}
      - {series: 'tandem_stage_duration_seconds_bucket{job="tandem-shop", instance="a", stage="process", le="+Inf"}', values: 0+60x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 0m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TandemReplicationLag", instance="a"}', value: 1}
          - {labels: '{alertname="TandemSyncLag", instance="b"}', value: 1}
          - {labels: '{alertname="TandemOutboxBlocking", instance="a"}', value: 1}
          - {labels: '{alertname="TandemDeadLetters"}', value: 1}
          - {labels: '{alertname="TandemSnapshotOverdue", instance="b"}', value: 1}
          - {labels: '{alertname="TandemSlowBatches"}', value: 1}

  - name: faults are remembered for a while, and a restart is not one
    interval: 1m
    input_series:
      - {series: 'tandem_mismatches_total{job="tandem-shop", instance="a"}', values: 0 1x29 0x70}
      - {series: 'tandem_gaps_total{job="tandem-shop", instance="a"}', values: 0 1x29 0x70}
      - {series: 'tandem_reloads_total{job="tandem-shop", instance="b"}', values: 0 1x99}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TandemReplicasDiffered", instance="a"}', value: 1}
          - {labels: '{alertname="TandemSourceGap", instance="a"}', value: 1}
          - {labels: '{alertname="TandemNodeReloaded", instance="b"}', value: 1}
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []

  - name: a disk is full
    interval: 1m
    input_series:
      - {series: 'tandem_disk_full{job="tandem-shop", instance="a"}', values: 0 1x9}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TandemDiskFull", instance="a"}', value: 1}

  - name: damage is reported, and is critical only if it lasts
    interval: 1m
    input_series:
      - {series: 'tandem_damage_found_total{job="tandem-shop", instance="a"}', values: 0x9 1x20}
      - {series: 'tandem_damaged_files{job="tandem-shop", instance="a"}', values: 0x9 1 0x19}
      - {series: 'tandem_damaged_files{job="tandem-shop", instance="b"}', values: 0x9 1x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TandemDamageFound", instance="a"}', value: 1}
          - {labels: '{alertname="TandemDamage", instance="b"}', value: 1}

  - name: a standby site needs no primary, and says when it is behind
    interval: 1m
    input_series:
      - {series: 'up{job="tandem-shop-west", instance="x"}', values: 1x30}
      - {series: 'tandem_role{job="tandem-shop-west", instance="x", role="standby"}', values: 1x30}
      - {series: 'tandem_site_cut_off{job="tandem-shop-west", instance="x"}', values: 0x9 1x20}
      - {series: 'tandem_set_aside{job="tandem-shop-west", instance="x"}', values: 0x9 1x20}
      - {series: 'tandem_site_lag_seconds{job="tandem-shop", instance="a"}', values: 0.1x9 60x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TandemSiteBehind", instance="x"}', value: 1}
          - {labels: '{alertname="TandemSiteBehind", instance="a"}', value: 1}
          - {labels: '{alertname="TandemRecordsSetAside", instance="x"}', value: 1}
