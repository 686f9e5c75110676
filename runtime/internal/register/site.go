package register

// Site is a pair's place among two sites. The zero value is that of a pair that
// has taken messages since it was founded.
type Site struct {
	Standby bool `json:"standby,omitzero"` // it makes no records, and follows the other site's

	// The last record that the site had when it was promoted.
	ForkEpoch  uint64 `json:"fork_epoch,omitzero"`
	ForkRecord uint64 `json:"fork_record,omitzero"`
}
