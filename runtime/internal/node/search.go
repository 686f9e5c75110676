package node

import (
	"errors"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// LiveState returns the rows and their model, to be read before the next step. It returns an error if they may be partial.
func (n *Node) LiveState() (*store.Store, *model.Schema, error) {
	switch role := n.Role(); {
	case role != admin.Primary && role != admin.Backup && role != admin.Standby:
		return nil, nil, errors.New("this node is not in sync; ask the other")
	case n.Standing().Next != "":
		return nil, nil, errors.New("a reshard is moving the rows; search again when it has ended")
	}
	return &n.engine.State().Store, n.engine.Data.Schema, nil
}
