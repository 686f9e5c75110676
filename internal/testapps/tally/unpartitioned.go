package tally

import (
	"strings"

	"github.com/tandem-platform/tandem/runtime/glue"
)

// Unpartitioned is the Keeper as it would be before its maps were declared partitioned.
// Nothing keeps its shards to their keys, so it can leave misplaced entries.
type Unpartitioned struct{}

// UnpartitionedFlag makes the program in ./node run Unpartitioned, if it is the last argument.
const UnpartitionedFlag = "--unpartitioned"

// Bind returns the Keeper's binding, with a model that partitions nothing.
func (Unpartitioned) Bind() glue.Binding {
	b := new(Keeper).Bind()
	b.State.Schema = strings.ReplaceAll(b.State.Schema, `,"sharding":"partitioned"`, "")
	return b
}
