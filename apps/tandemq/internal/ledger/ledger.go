// Package ledger is tandemq's replicated state: all that it knows of its queues, but no message's body.
package ledger

//go:generate go tool tandem gen
