package builtin

import (
	"encoding/json"

	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

// Origin is what a cluster remembers of the restore that made it. It is zero
// for a cluster that was founded empty.
type Origin struct {
	restored.Note
	// OldAddresses are those of the app's shards in the backup. They are kept only to be avoided.
	OldAddresses []string `json:"old_addresses,omitempty"`
	// Claims says, by subscription, whether this cluster may read it. A
	// subscription is missing until that has been decided.
	Claims map[string]bool `json:"claims,omitempty"`
	// TookOver is the operator's word that this cluster replaces its original.
	TookOver bool `json:"took_over,omitempty"`
}

// MayBeCopy reports whether the cluster was restored, and its original may still be running.
func (o Origin) MayBeCopy() bool { return o.Cluster != "" && !o.TookOver }

// Origin returns the cluster's origin.
func (t *Tables) Origin() Origin {
	var origin Origin
	stored := t.root.At(0).Read().origin
	_ = json.Unmarshal(bytesOf(stored), &origin) // it is empty, or from SetOrigin
	return origin
}

// SetOrigin stores the cluster's origin.
func (t *Tables) SetOrigin(origin Origin) {
	encoded, err := json.Marshal(origin)
	if err != nil {
		panic(err) // it holds only strings and booleans
	}
	t.root.At(0).Write().origin = string(encoded)
}
