package shard

import (
	"fmt"
	"net"
	"strings"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// Place says which shard a pair is, and how many shards its app has.
type Place struct {
	Index      int    `json:"index"`
	Count      int    `json:"count"`
	Generation uint64 `json:"generation"` // how many times the app has been resharded
}

func (p Place) String() string { return fmt.Sprintf("shard %d of %d", p.Index, p.Count) }

// Partitions returns the partitions whose messages go to the shard. They include [Broadcast], and for
// shard 0 also [Keyless]. A spare shard has no partitions.
func (p Place) Partitions() (owned Set) {
	if p.Index >= p.Count {
		return owned
	}
	for partition, owner := range OwnersAmong(p.Count) {
		if int(owner) == p.Index {
			owned.Add(Partition(partition))
		}
	}
	owned.Add(Broadcast)
	if p.Index == 0 {
		owned.Add(Keyless)
	}
	return owned
}

// AppendTo appends the place's encoding.
func (p Place) AppendTo(b []byte) []byte {
	return wire.AppendUint(wire.AppendUint(wire.AppendUint(b, uint64(p.Index)), uint64(p.Count)), p.Generation)
}

// ReadPlace decodes a place that [Place.AppendTo] encoded.
func ReadPlace(r *wire.Reader) Place {
	p := Place{int(r.Uint(8)), int(r.Uint(16)), r.Uint(64)}
	if p.Count > MaxShards {
		r.Fail(tooMany(p.Count))
		return Place{}
	}
	return p
}

func tooMany(count int) error {
	return fmt.Errorf("%d shards are over the limit of %d", count, MaxShards)
}

// Layout lists the addresses of each shard's nodes, by the shard's index.
type Layout [][]string

// ParseLayout reads addresses with commas between the nodes of a pair, and
// slashes between shards: a1:7400,a2:7400/b1:7400,b2:7400.
func ParseLayout(text string) (layout Layout, err error) {
	if count := strings.Count(text, "/") + 1; count > MaxShards {
		return nil, tooMany(count)
	}
	for pair := range strings.SplitSeq(text, "/") {
		var addresses []string
		for address := range strings.SplitSeq(pair, ",") {
			address = transport.WithHost(strings.TrimSpace(address))
			if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
				return nil, fmt.Errorf("%.200q is not a list of HOST:PORT, separated by commas, with a slash between shards", text)
			}
			addresses = append(addresses, address)
		}
		layout = append(layout, addresses)
	}
	return layout, nil
}

// String returns the layout in the form that [ParseLayout] reads.
func (l Layout) String() string {
	pairs := make([]string, len(l))
	for i, addresses := range l {
		pairs[i] = strings.Join(addresses, ",")
	}
	return strings.Join(pairs, "/")
}
