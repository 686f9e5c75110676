// Package witness is the service that decides which node of a pair leads. It
// holds one small register for each pair, and is off the path of messages.
package witness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/web"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Serve serves the registers in dir at an address, until ctx ends. Each change
// is on disk before it is answered. With security, which may be nil, a register
// is only for the nodes whose certificates name its pair.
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
