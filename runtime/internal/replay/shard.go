package replay

import (
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// Standing returns the pair's place among its app's shards. The state must have a model.
func (s *State) Standing() move.Standing {
	r := wire.NewReader(s.Runtime.Fields.Get(s.Runtime.Table.Field(builtin.StandingField)))
	standing, _ := builtin.ParseStanding(r.Text())
	return standing
}
