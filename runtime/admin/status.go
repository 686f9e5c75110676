package admin

// Role is a node's place in its pair.
type Role string

// The roles.
const (
	Primary Role = "primary"
	Backup  Role = "backup"  // in sync, and able to take over
	Standby Role = "standby" // it leads a pair that follows another site
	Joining Role = "joining" // catching up with the primary
	Waiting Role = "waiting" // Status.WaitsFor says for what
)

// Status is what a node says of itself.
type Status struct {
	Role     Role   `json:"role"`
	WaitsFor string `json:"waits_for,omitempty"`
	Paired   bool   `json:"paired"` // both nodes are in sync
	Sync     bool   `json:"sync"`   // the pair is in sync mode
	Model    string `json:"model"`
	Cluster  string `json:"cluster"`
	Epoch    uint64 `json:"epoch"`

	// The pair's place. A spare shard, or one that has been removed, is not among the Shards.
	Shard      int    `json:"shard"`
	Shards     int    `json:"shards"`
	Resharding string `json:"resharding,omitempty"` // the layout to which a reshard is moving the app, which is paused meanwhile

	// Sequences of records.
	Record uint64 `json:"record"` // the last made or applied
	Stable uint64 `json:"stable"`
	Synced uint64 `json:"synced"` // on this node's disk

	ReplicationLag Lag `json:"replication_lag"` // what a primary's backup lacks; nothing if it has none
	SyncLag        Lag `json:"sync_lag"`        // what is not yet fsynced here

	// Counts since the process started, of what it has made or applied.
	Records     uint64 `json:"records"`
	RecordBytes uint64 `json:"record_bytes"`
	Promotions  uint64 `json:"promotions"` // times that it became the primary
	Reloads     uint64 `json:"reloads"`    // times that it failed, and started again from its folder

	// Counts since the process started, of what it has done as primary.
	Processed   uint64 `json:"processed"`
	Duplicates  uint64 `json:"duplicates"`
	DeadLetters uint64 `json:"dead_letters"`
	TimersFired uint64 `json:"timers_fired"`
	Gaps        uint64 `json:"gaps"`       // times that a source skipped or went back
	Mismatches  uint64 `json:"mismatches"` // times that the backup's state differed

	Entities    int              `json:"entities"`
	Timers      int              `json:"timers"`                // pending
	OutboxBytes map[string]int64 `json:"outbox_bytes"`          // by channel
	FullOutbox  string           `json:"full_outbox,omitempty"` // a channel that holds senders back until it is read

	OutboxMessages     map[string]uint64 `json:"outbox_messages"` // not yet acked, by channel
	DeadLettersWaiting uint64            `json:"dead_letters_waiting"`
	Connections        Connections       `json:"connections"`

	SnapshotAgeSeconds int64 `json:"snapshot_age_s"` // or since the state was loaded, if that is later
	SnapshotBytes      int64 `json:"snapshot_bytes"`
	JournalBytes       int64 `json:"journal_bytes"` // of the records since the snapshot

	Snapshotting bool   `json:"snapshotting"`
	HashRecord   uint64 `json:"hash_record"` // where the last snapshot was taken, or a restored state loaded
	Hash         uint64 `json:"hash,string"` // of the state there

	// LongestStepMicros is the longest that the engine has kept messages
	// waiting, in the last second or two.
	LongestStepMicros int64 `json:"longest_step_us"`

	Stages Stages `json:"stages_us"`

	WitnessTrouble string `json:"witness_trouble,omitempty"`

	// PeerTrouble is why a leader's peer cannot be its backup until an operator chooses between their histories.
	PeerTrouble string `json:"peer_trouble,omitempty"`
	// SetAside lists the folders of records that this node has given up, and that may have been acked.
	SetAside []string `json:"set_aside,omitempty"`

	Site *Site `json:"site,omitempty"` // nil unless there is another
}

// Lag is how far something is behind a node's last record.
type Lag struct {
	Records uint64 `json:"records"`
	Micros  int64  `json:"us"` // the age of the oldest of them
}

// Connections counts a node's connections, other than that to its peer.
type Connections struct {
	Senders     int `json:"senders"`
	Callers     int `json:"callers"`
	Subscribers int `json:"subscribers"`
	Upstreams   int `json:"upstreams"` // to other apps' channels
	Pending     int `json:"pending"`   // not yet welcomed
}

// Stages is how long a node's batches have spent in each stage, as primary,
// since it loaded its state. Time in a socket's buffer is not among them.
type Stages struct {
	Receive   Latency `json:"receive"`   // from the node's waking to the start of the batch
	Process   Latency `json:"process"`   // reading messages, running handlers and sealing the record
	Replicate Latency `json:"replicate"` // until the record is known to be stable
	Release   Latency `json:"release"`   // writing its acks, replies and messages
}

// Latency is a summary of some times, in microseconds, to within 1%.
type Latency struct {
	Count int64 `json:"count"`
	P50   int64 `json:"p50"`
	P99   int64 `json:"p99"`
	Max   int64 `json:"max"`
}
