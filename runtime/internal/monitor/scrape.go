package monitor

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/internal/promtext"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/exposition"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/node"
)

type reading struct {
	admin.Sample
	app       meter.App
	ownGauges map[exposition.Series]float64
}

type scraper struct {
	last  atomic.Pointer[reading]
	pages sync.Pool // of *promtext.Page; garbage is most of what a scrape adds to an idle node
}

// take runs on the node's goroutine, so the last reading is never replaced by an older one.
func (s *scraper) take(n *node.Node) *reading {
	r := &reading{Sample: n.Sample()}
	r.app, r.ownGauges = n.OwnMetrics()
	s.last.Store(r)
	return r
}

// serveMetrics repeats the counters of a node that does not answer, and leaves out its gauges.
func (m *monitor) serveMetrics(w http.ResponseWriter, r *http.Request) {
	page, _ := m.scraper.pages.Get().(*promtext.Page)
	if page == nil {
		page = new(promtext.Page)
	}
	defer m.scraper.pages.Put(page)
	page.Text = page.Text[:0]

	if now, err := read(r.Context(), m, probeTimeout, m.scraper.take); err == nil {
		writeRole(page, now.Status.Role)
		writePair(page, &now.Status)
		writeSite(page, &now.Status)
		writeBacklogs(page, &now.Status)
		writeStorage(page, &now.Status.Storage)
		m.disk.write(page, now.Status.Storage)
		writeContents(page, &now.Status)
		exposition.Write(page, promtext.Gauge, now.ownGauges)
	} else {
		writeRole(page, m.silence())
		m.disk.write(page, admin.Storage{})
	}
	last := m.scraper.last.Load()
	if last == nil {
		last = new(reading)
	}
	writeCounters(page, &last.Status)
	writeTimes(page, &last.Times)
	writeApp(page, &last.app)
	writeProcess(page)
	w.Header().Set("Content-Type", promtext.ContentType)
	_, _ = w.Write(page.Text)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func seconds(micros int64) float64 { return float64(micros) / 1e6 }

func writeRole(p *promtext.Page, current admin.Role) {
	p.Begin(promtext.Gauge, "tandem_role", "1 for the role that the node has, and 0 for the others.")
	for _, role := range []admin.Role{admin.Primary, admin.Backup, admin.Standby, admin.Joining, admin.Waiting, loading, stuck} {
		p.Value(oneIf(role == current), promtext.Label("role", string(role)))
	}
}

func writePair(p *promtext.Page, s *admin.Status) {
	p.Begin(promtext.Gauge, "tandem_info", "The node's model, and the id of its pair's data.")
	p.Value(1, promtext.Label("model", s.Model), promtext.Label("cluster_id", s.Cluster))
	p.Gauge("tandem_paired", "1 if both nodes are in sync.", oneIf(s.Paired))
	p.Gauge("tandem_sync_mode", "1 if acks wait for both nodes' fsyncs.", oneIf(s.Sync))
	p.Gauge("tandem_epoch", "The latest epoch that the node has seen.", float64(s.Epoch))
	p.Gauge("tandem_witness_trouble", "1 if the last call to the witness failed, or the witness could not take a swap.", oneIf(s.WitnessTrouble != ""))
	p.Gauge("tandem_peer_trouble", "1 if the node leads, and its peer has another history.", oneIf(s.PeerTrouble != ""))
	p.Gauge("tandem_set_aside", "Folders of records that the node has given up, and that may have been acked.", float64(len(s.SetAside)))
}

// writeSite gives zeros where there is no other site, or the node does not lead its own.
func writeSite(p *promtext.Page, s *admin.Status) {
	site, leads := cmp.Or(s.Site, new(admin.Site)), s.Role == admin.Primary || s.Role == admin.Standby
	p.Gauge("tandem_site_standby", "1 if this site follows another.", oneIf(site.Standby))
	p.Gauge("tandem_site_cut_off", "1 if the node leads a site, and has no link to the other.", oneIf(s.Site != nil && leads && !site.Linked))
	p.Gauge("tandem_site_lag_records", "Stable records that the standby site lacks.", float64(site.Lag.Records))
	p.Gauge("tandem_site_lag_seconds", "Age of the oldest stable record that the standby site lacks.", seconds(site.Lag.Micros))
	p.Gauge("tandem_site_set_aside", "Folders of records that never reached the other site.", float64(len(site.SetAside)))
}

func writeStorage(p *promtext.Page, s *admin.Storage) {
	p.Gauge("tandem_damaged_files", "Files that are damaged, and have yet to be repaired.", float64(s.Damaged))
	p.Gauge("tandem_lost_segments", "Damaged retained segments of which no node has a sound copy.", float64(s.Lost))
	p.Gauge("tandem_uncopied_bytes", "About how much of the retained segments a joining backup has yet to copy.", float64(s.UncopiedBytes))
}

func writeBacklogs(p *promtext.Page, s *admin.Status) {
	p.Gauge("tandem_replication_lag_records", "Records that a primary's backup has not acked.", float64(s.ReplicationLag.Records))
	p.Gauge("tandem_replication_lag_seconds", "Age of the oldest record that a primary's backup has not acked.", seconds(s.ReplicationLag.Micros))
	p.Gauge("tandem_sync_lag_records", "Records that the node has not fsynced.", float64(s.SyncLag.Records))
	p.Gauge("tandem_sync_lag_seconds", "Age of the oldest record that the node has not fsynced.", seconds(s.SyncLag.Micros))
	p.Gauge("tandem_longest_step_seconds", "The longest that the engine has kept messages waiting, in the last second or two.", seconds(s.LongestStepMicros))
	p.Gauge("tandem_dead_letters_waiting", "Dead letters that are yet to be retried, discarded or acked.", float64(s.DeadLettersWaiting))
	p.Gauge("tandem_resharding", "1 while the app is paused for a reshard.", oneIf(s.Resharding != ""))

	channels := slices.Sorted(maps.Keys(s.OutboxBytes))
	byChannel := func(name, help string, value func(channel string) float64) {
		p.Begin(promtext.Gauge, name, help)
		for _, channel := range channels {
			p.Value(value(channel), promtext.Label("channel", channel))
		}
	}
	byChannel("tandem_outbox_messages", "Messages that await their receiver's ack.", func(c string) float64 { return float64(s.OutboxMessages[c]) })
	byChannel("tandem_outbox_bytes", "Size of the outbox, in memory and on disk.", func(c string) float64 { return float64(s.OutboxBytes[c]) })
	byChannel("tandem_outbox_blocking", "1 if senders that would add to this channel are held back until it is read.", func(c string) float64 {
		return oneIf(c == s.FullOutbox || slices.Contains(s.HeldBy, engine.Reason(c)))
	})
	p.Begin(promtext.Gauge, "tandem_held", "1 for each reason for which work has lately been held back or refused.")
	for _, reason := range s.HeldBy {
		p.Value(1, promtext.Label("reason", reason))
	}
}

func writeContents(p *promtext.Page, s *admin.Status) {
	p.Gauge("tandem_entities", "Entities in the state.", float64(s.Entities))
	p.Gauge("tandem_timers_pending", "Timers that are set.", float64(s.Timers))
	p.Gauge("tandem_effects_pending", "Effects that have been started, and are yet to be answered.", float64(s.Effects))
	unmigrated := 0
	for _, m := range s.Migrations {
		unmigrated += m.Left
	}
	p.Gauge("tandem_unmigrated_rows", "Entities that are yet to be migrated.", float64(unmigrated))
	p.Gauge("tandem_callers_waiting", "Calls whose replies have been deferred.", float64(s.WaitingCallers))
	p.Gauge("tandem_snapshot_age_seconds", "Time since a snapshot was stored, or the state was loaded.", float64(s.SnapshotAgeSeconds))
	p.Gauge("tandem_snapshot_bytes", "Size of the last snapshot.", float64(s.SnapshotBytes))
	p.Gauge("tandem_journal_bytes", "Size of the records since the last snapshot.", float64(s.JournalBytes))
	p.Begin(promtext.Gauge, "tandem_connections", "Connections on the node's own protocol, other than that to its peer.")
	p.Value(float64(s.Connections.Senders), `kind="sender"`)
	p.Value(float64(s.Connections.Callers), `kind="caller"`)
	p.Value(float64(s.Connections.Subscribers), `kind="subscriber"`)
	p.Value(float64(s.Connections.Upstreams), `kind="upstream"`)
	p.Value(float64(s.Connections.Pending), `kind="pending"`)
}

func writeCounters(p *promtext.Page, s *admin.Status) {
	p.Counter("tandem_messages_total", "Messages and calls given to handlers.", s.Processed)
	p.Counter("tandem_timers_fired_total", "Timers given to handlers.", s.TimersFired)
	p.Counter("tandem_duplicates_total", "Messages and calls that came again, and were not handled again.", s.Duplicates)
	p.Counter("tandem_dead_letters_total", "Messages and timers whose handler failed with no caller to tell.", s.DeadLetters)
	p.Counter("tandem_gaps_total", "Times that a source's sequence skipped or went back.", s.Gaps)
	p.Counter("tandem_mismatches_total", "Times that the backup's state differed from this node's.", s.Mismatches)
	p.Counter("tandem_records_total", "Records made as primary, or applied as backup.", s.Records)
	p.Counter("tandem_record_bytes_total", "Size of the records made or applied.", s.RecordBytes)
	p.Counter("tandem_promotions_total", "Times that the node became the primary.", s.Promotions)
	p.Counter("tandem_scrubs_total", "Times that the node has read back all that it has stored.", s.Storage.Scrubs)
	p.Counter("tandem_scrubbed_bytes_total", "Size of what the node has read back.", s.Storage.ScrubbedBytes)
	p.Counter("tandem_damage_found_total", "Files that have been found damaged.", s.Storage.Found)
	p.Counter("tandem_damage_repaired_total", "Damaged files that have been repaired or replaced.", s.Storage.Repaired)
	p.Counter("tandem_reloads_total", "Times that the node failed, and started again from its folder.", s.Reloads)
}

func writeTimes(p *promtext.Page, t *admin.Times) {
	p.Begin(promtext.Histogram, "tandem_stage_duration_seconds", "Time that a primary's batches spent in each stage.")
	writeHistogram(p, &t.Receive, `stage="receive"`)
	writeHistogram(p, &t.Process, `stage="process"`)
	writeHistogram(p, &t.Replicate, `stage="replicate"`)
	writeHistogram(p, &t.Release, `stage="release"`)
	p.Begin(promtext.Histogram, "tandem_fsync_duration_seconds", "Time that the journal's fsyncs took.")
	writeHistogram(p, &t.Fsync, "")
}

var timeBuckets = promtext.NewBuckets(admin.Bounds())

func writeHistogram(p *promtext.Page, h *admin.Histogram, label string) {
	p.Histogram(timeBuckets, h.Buckets[:], h.Seconds, label)
}
