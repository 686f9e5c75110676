package admin

// Role is the part that a node plays in its pair.
type Role string

// The roles.
const (
	Primary Role = "primary"
	Backup  Role = "backup"  // in sync, and able to take over
	Standby Role = "standby" // leads a pair that follows another site
	Joining Role = "joining" // catching up with the primary
	Waiting Role = "waiting" // has no role; Status.WaitsFor gives the reason
)

// Status is a node's report on itself, as served at GET /status.
//
// Several fields count records. A record is the replicated result of one batch of messages, and records
// are numbered in order.
type Status struct {
	Role     Role   `json:"role"`
	WaitsFor string `json:"waits_for,omitempty"`
	Paired   bool   `json:"paired"` // both nodes are in sync
	Sync     bool   `json:"sync"`   // the pair runs with --sync, and fsyncs before each ack
	Model    string `json:"model"`
	Cluster  string `json:"cluster"`
	Epoch    uint64 `json:"epoch"`

	// The pair's index among the app's shards, and their number. A spare or removed shard is not counted in Shards.
	Shard      int    `json:"shard"`
	Shards     int    `json:"shards"`
	Resharding string `json:"resharding,omitempty"` // the layout to which a reshard is moving the app, which is paused meanwhile

	// Sequence numbers of records.
	Record uint64 `json:"record"` // the last record that this node has made or applied
	Stable uint64 `json:"stable"` // the last record known to be safe from a failover
	Synced uint64 `json:"synced"` // the last record fsynced on this node's disk

	ReplicationLag Lag `json:"replication_lag"` // the records that a primary's backup lacks; zero with no backup
	SyncLag        Lag `json:"sync_lag"`        // the records that this node has not yet fsynced

	// Counts since the process started. Records are those that the node has made or applied.
	Records     uint64 `json:"records"`
	RecordBytes uint64 `json:"record_bytes"`
	Promotions  uint64 `json:"promotions"` // times that it became the primary
	Reloads     uint64 `json:"reloads"`    // times that it failed, and started again from its folder

	// Counts of the node's work as primary, since the process started.
	Processed   uint64 `json:"processed"`
	Duplicates  uint64 `json:"duplicates"`
	DeadLetters uint64 `json:"dead_letters"`
	TimersFired uint64 `json:"timers_fired"`
	Gaps        uint64 `json:"gaps"`       // times that a sender's sequence numbers skipped or went back
	Mismatches  uint64 `json:"mismatches"` // times that the backup's state differed

	Entities    int              `json:"entities"`
	Timers      int              `json:"timers"`                // pending
	OutboxBytes map[string]int64 `json:"outbox_bytes"`          // by channel
	FullOutbox  string           `json:"full_outbox,omitempty"` // a channel whose unread messages make senders wait

	// HeldBy says what has held work back for over a second, or has refused a call in the last five.
	HeldBy []string `json:"held_by,omitempty"`

	OutboxMessages     map[string]uint64 `json:"outbox_messages"`           // not yet acked, by channel
	Effects            int               `json:"effects"`                   // pending
	WaitingCallers     int               `json:"waiting_callers"`           // whose replies have been deferred
	Migrations         []Migration       `json:"migrations,omitempty"`      // that have not ended
	OlderThanData      bool              `json:"older_than_data,omitempty"` // the program carries what a later one has added
	DeadLettersWaiting uint64            `json:"dead_letters_waiting"`
	Connections        Connections       `json:"connections"`

	SnapshotAgeSeconds int64 `json:"snapshot_age_s"` // or since the state was loaded, if that is later
	SnapshotBytes      int64 `json:"snapshot_bytes"`
	JournalBytes       int64 `json:"journal_bytes"` // of the records since the snapshot

	Snapshotting bool   `json:"snapshotting"`
	HashRecord   uint64 `json:"hash_record"` // the record at which the last snapshot was taken, or a restored state loaded
	Hash         uint64 `json:"hash,string"` // the hash of the state at HashRecord

	// LongestStepMicros is the longest that the engine has kept messages
	// waiting, in the last second or two.
	LongestStepMicros int64 `json:"longest_step_us"`

	Stages Stages `json:"stages_us"`

	WitnessTrouble string `json:"witness_trouble,omitempty"`

	// PeerTrouble is why a leader's peer cannot be its backup until an operator chooses between their histories.
	PeerTrouble string `json:"peer_trouble,omitempty"`
	// SetAside lists the folders of records that this node has given up, and that may have been acked.
	SetAside []string `json:"set_aside,omitempty"`

	Storage Storage `json:"storage"`

	Site *Site `json:"site,omitempty"` // nil unless the node has --other-site
}

// Lag is how far a copy of the log is behind a node's last record.
type Lag struct {
	Records uint64 `json:"records"`
	Micros  int64  `json:"us"` // the age of the oldest missing record
}

// Connections counts a node's connections, other than the connection to its peer.
type Connections struct {
	Senders     int `json:"senders"`
	Callers     int `json:"callers"`
	Subscribers int `json:"subscribers"`
	Upstreams   int `json:"upstreams"` // to other apps' channels
	Pending     int `json:"pending"`   // not yet accepted or refused
}

// Stages is how long a node's batches have spent in each stage, as primary,
// since it loaded its state. Time in a socket's buffer is not among them.
type Stages struct {
	Receive   Latency `json:"receive"`   // from the node's waking to the start of the batch
	Process   Latency `json:"process"`   // reading messages, running handlers and sealing the record
	Replicate Latency `json:"replicate"` // until the record is known to be stable
	Release   Latency `json:"release"`   // writing its acks, replies and messages
}

// Latency summarises a set of durations, in microseconds, to within 1%.
type Latency struct {
	Count int64 `json:"count"`
	P50   int64 `json:"p50"`
	P99   int64 `json:"p99"`
	Max   int64 `json:"max"`
}

// Migration is the progress of the migration of one type of entity, on one shard.
type Migration struct {
	Entity string `json:"entity"`
	Left   int    `json:"left"` // rows
	// Failed is how many of those the primary has tried and failed to migrate. Failure is the last error.
	Failed  int    `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
}
