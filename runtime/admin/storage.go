package admin

import (
	"context"
)

// Storage is what a node knows of its disk, and of the soundness of its own files. The node reads them all back from time
// to time, which is called a scrub, and repairs what is damaged.
type Storage struct {
	StorageCounts

	Damaged int      `json:"damaged"`          // files that are damaged now
	Lost    int      `json:"lost"`             // of those, the retained segments of which no node has a sound copy
	Damage  []string `json:"damage,omitempty"` // what is wrong with the first few

	// DiskFull is set while the disk has no room, and says what has shown that.
	DiskFull string `json:"disk_full,omitempty"`
	// FreeBytes is the free space on the disk of the node's folder. It is nil if the system does not tell.
	FreeBytes *uint64 `json:"free_bytes,omitempty"`

	// UncopiedBytes is about how much of the retained segments a joining backup has yet to copy.
	UncopiedBytes int64 `json:"uncopied_bytes"`
}

// StorageCounts are counts since the process started.
type StorageCounts struct {
	Scrubs        uint64 `json:"scrubs"` // that have ended
	ScrubbedBytes uint64 `json:"scrubbed_bytes"`
	Found         uint64 `json:"found"`    // files that have been found damaged
	Repaired      uint64 `json:"repaired"` // damaged files that have been repaired or replaced
}

// Scrub makes the node start a scrub now. [Status.Storage] counts it when it ends, and shows what it finds.
func (n Node) Scrub(ctx context.Context) error { return n.order(ctx, "/scrub") }
