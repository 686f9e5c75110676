package node

import (
	"log/slog"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Config says what a node runs, and where.
type Config struct {
	Bind      func() txn.Binding // returns fresh handlers on an empty state
	Dir       string
	Address   string // at which others reach this node
	Peer      string // its address; empty for a node alone
	Sync      bool
	Force     uint64
	Bootstrap bool // an empty folder founds a cluster even if its peer does not answer
	Upstreams []session.Upstream
	Founding  engine.Founding
	Groups    []engine.GroupChange
	RetainIn  []string // folders over which to spread retained segments
	Limits    env.Limits
	Log       *slog.Logger

	Security    *secure.Server // nil for none
	Downstreams []string       // the pairs whose nodes may subscribe

	OtherSite []string // its nodes' addresses
	Standby   bool     // an empty folder follows the other site, however long it must wait

	// These are left by the process's last Node; see Node.Reopen.
	recovery storage.Recovery
	totals   meter.Totals
}

// World is all that a node can touch. A host gives it the real one, and the
// simulator another.
type World struct {
	FS        vfs.FS
	Reader    vfs.FS // the same files, for reading those that FS may delete meanwhile
	Network   link.Network
	Clock     env.Clock
	Witness   register.Register // nil for a node alone
	NewRunner func(name string) env.Runner
	NewID     func() string
	Effects   effect.Launcher
	Remains   poison.Remains
}
