# Each pair is one scrape job, whose name starts with "tandem".
groups:
  - name: tandem
    rules:
      - alert: TandemNoPrimary
        expr: count by (job) (up{job=~"tandem.*"}) unless on (job) tandem_role{role=~"primary|standby"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has no primary, and takes no messages"
          description: "Run tandem status on both nodes. One that waits says for what."

      - alert: TandemTwoPrimaries
        expr: sum by (job) (tandem_role{role="primary"}) > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has more than one primary"
          description: "One is cut off and can ack nothing, or they have different witnesses, or the job holds several pairs."

      - alert: TandemNodeStuck
        expr: tandem_role{role="stuck"} == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is stuck"
          description: "See /debug/pprof/goroutine?debug=2 for the handler, hook or disk that has not returned."

      - alert: TandemOutboxBlocking
        expr: tandem_outbox_blocking == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} holds senders back until {{ $labels.channel }} is read"
          description: "Start the channel's reader."

      - alert: TandemReplicasDiffered
        expr: increase(tandem_mismatches_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The backup of {{ $labels.instance }} had a different state, and is rebuilt"
          description: "Suspect that machine's memory, or report a bug."

      - alert: TandemHistoriesDiffer
        expr: tandem_peer_trouble == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} leads without records that its peer holds"
          description: "tandem status says what each node holds, and what each choice would lose."

      - alert: TandemNodeDown
        expr: up{job=~"tandem.*"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: "Restart it, or check the network and the scrape's credentials."

      - alert: TandemUnpaired
        expr: tandem_paired == 0 and on (job, instance) tandem_role{role=~"primary|standby"} == 1 and on (job) count by (job) (up) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} leads with no backup in sync"
          description: "Losing this node now would stop the app. Bring its peer back."

      - alert: TandemWitnessTrouble
        expr: tandem_witness_trouble == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use the witness"
          description: "No role can change until it can. The witness is down, full or read-only; the node's status says which."

      - alert: TandemReplicationLag
        expr: tandem_replication_lag_seconds > 0.25
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The backup of {{ $labels.instance }} is behind"
          description: "Acks wait for it. Check its CPU and disk, and the network."

      - alert: TandemSiteBehind
        expr: tandem_site_cut_off == 1 or tandem_site_lag_seconds > 10
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The standby site of {{ $labels.job }} is cut off or behind"
          description: "Losing the primary site now would lose more than usual. Run tandem site status."

      - alert: TandemDiskFull
        expr: tandem_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is full"
          description: "Free some space. The node then goes on by itself."

      - alert: TandemDamage
        expr: tandem_damaged_files > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has damaged files that it cannot repair"
          description: "tandem status names them. Start the peer if it is down, or put the files back from a copy."

      - alert: TandemDamageFound
        expr: increase(tandem_damage_found_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found damage in its files"
          description: "The node repairs what it can. Check its disk."

      - alert: TandemRecordsSetAside
        expr: tandem_set_aside > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has given up records that may have been acked"
          description: "tandem status names the folder. Deal with what is in it, then move it away."

      - alert: TandemSyncLag
        expr: tandem_sync_lag_seconds > 2
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is slow to fsync"
          description: "A power cut on both machines would lose more than usual. Check the disk."

      - alert: TandemSlowBatches
        expr: histogram_quantile(0.99, sum by (job, stage, le) (rate(tandem_stage_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Batches of {{ $labels.job }} are slow to {{ $labels.stage }}"
          description: "For process, take a CPU profile. For replicate, check the backup and the disks."

      - alert: TandemDeadLetters
        expr: max by (job) (tandem_dead_letters_waiting) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has dead letters waiting"
          description: "Run tandem dead-letters list, and retry or discard them."

      - alert: TandemSourceGap
        expr: increase(tandem_gaps_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A source of {{ $labels.job }} skipped or went back"
          description: "The log of {{ $labels.instance }} names it. Messages may have been lost before they came."

      - alert: TandemNodeReloaded
        expr: increase(tandem_reloads_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} failed, and started again from its folder"
          description: "Its log has the error. A full disk is the usual one."

      - alert: TandemSnapshotOverdue
        expr: tandem_snapshot_age_seconds > 3600 and tandem_journal_bytes > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has stored no snapshot for over an hour"
          description: "Its journal, and the time to restart, are growing. Check its disk and its log."

      - alert: TandemPromoted
        expr: increase(tandem_promotions_total[10m]) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} has become the primary"
          description: "If no one switched over, find out what became of its peer."
