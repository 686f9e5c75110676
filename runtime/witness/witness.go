// Package witness is the service that settles which node of a pair is the primary. The command "tandem
// witness" runs it, and [Serve] runs it inside another program.
//
// Two nodes cannot tell a dead peer from a broken network, so they ask a third party. The witness keeps
// one small register for each pair, which names the primary, and which a node changes by
// compare-and-swap. It holds none of the app's data, and messages never pass through it. See
// docs/failover.md.
package witness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Serve runs a witness at an address until ctx ends, and keeps its registers in dir. Each change is on
// disk before it is answered. If security is not nil and has TLS, only the nodes whose certificates
// name a pair may use that pair's register.
func Serve(ctx context.Context, dir, address string, security *secure.Server, log *slog.Logger) error {
	switch identity := security.Identity(); {
	case security.Encrypts() != security.Authenticates():
		return errors.New("a witness knows nodes only by their certificates, so it needs --tls-cert, --tls-key and --tls-ca together")
	case security.Encrypts() && identity.Kind != secure.KindWitness:
		return fmt.Errorf("--tls-cert is a certificate for %s, and a witness needs one for %s", identity, secure.Identity{Kind: secure.KindWitness})
	}
	listener, err := security.Listen(ctx, address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	if err := (vfs.OS{}).MakeDir(dir); err != nil {
		return err
	}
	log.Info("witness listening", "address", listener.Addr(), "data", dir, "tls", security.Encrypts())
	return web.Serve(ctx, listener, register.Handler(dir, security, log))
}
