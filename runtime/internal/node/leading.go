package node

// LeadingEpoch returns the epoch in which the node leads, or 0 if it does not.
func (n *Node) LeadingEpoch() uint64 {
	if !n.leading {
		return 0
	}
	return n.replica.Epoch()
}
