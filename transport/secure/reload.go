package secure

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	reloadInterval  = time.Second
	warningInterval = time.Hour
)

// keepReloading compares contents, and not times, which copies and swapped links can keep.
func (s *Server) keepReloading(ctx context.Context) {
	s.warnOfExpiry()
	reported := ""
	for range pace.Ticks(ctx, reloadInterval) {
		if err := errors.Join(s.loadKeys(), s.loadTokens()); err == nil {
			reported = ""
		} else if err.Error() != reported {
			reported = err.Error()
			s.log.Error("a file cannot be reloaded, so what it held before stays in force", "error", err)
		}
		s.warnOfExpiry()
	}
}

// warnOfExpiry is needed because connections outlast a certificate, so nothing
// else would show that it had expired until a failover needed a new one.
func (s *Server) warnOfExpiry() {
	own := s.keys.Load().own
	if own == nil || time.Since(s.warnedAt) < warningInterval {
		return
	}
	if end := own.Leaf.NotAfter; time.Until(end) < end.Sub(own.Leaf.NotBefore)/10 {
		s.warnedAt = time.Now()
		s.log.Warn("the certificate needs renewing", "file", s.flags.Cert, "expiry", end)
	}
}

func (s *Server) loadKeys() error {
	before := s.keys.Load()
	pem, err := s.flags.readPEM()
	if err != nil || before != nil && pem == s.pem {
		return err
	}
	loaded, err := s.flags.parsePEM(pem)
	if err != nil {
		return err
	}
	if err := loaded.checkNode(); err != nil {
		return fmt.Errorf("--tls-cert %s is of no use to a node with --tls-ca %s: %w", s.flags.Cert, s.flags.CA, err)
	}
	if before != nil {
		if now := loaded.identity(); now.Kind != s.identity.Kind || now.Pair != s.identity.Pair {
			return fmt.Errorf("--tls-cert: %s is now for %s, not %s", s.flags.Cert, now, s.identity)
		}
		defer s.log.Info("reloaded the certificates")
	}
	s.pem = pem
	s.keys.Store(&loaded)
	return nil
}

func (s *Server) loadTokens() error {
	before := s.tokens.Load()
	hashes, err := readFor("--token-hashes", s.flags.TokenHashes)
	if err != nil || before != nil && hashes == s.hashes {
		return err
	}
	var entries []TokenEntry
	if s.flags.TokenHashes != "" {
		if entries, err = TokenFile(s.flags.TokenHashes).parse([]byte(hashes)); err != nil {
			return fmt.Errorf("--token-hashes: %w", err)
		}
	}
	s.hashes = hashes
	gone := map[Hash]accepted{}
	if before != nil {
		for _, token := range *before {
			gone[token.Hash] = token
		}
		defer s.log.Info("reloaded the tokens", "count", len(entries))
	}
	s.tokens.Store(new(carryOver(entries, gone)))
	for _, token := range gone {
		token.revoke()
	}
	return nil
}

// carryOver takes the tokens that have not changed out of old, so that their clients stay connected.
func carryOver(entries []TokenEntry, old map[Hash]accepted) []accepted {
	all := make([]accepted, len(entries))
	for i, entry := range entries {
		if same, ok := old[entry.Hash]; ok && same.Name == entry.Name && same.Scopes == entry.Scopes && same.Channels == entry.Channels {
			all[i] = same
			delete(old, entry.Hash)
		} else {
			all[i].TokenEntry = entry
			all[i].life, all[i].revoke = context.WithCancel(context.Background())
		}
	}
	return all
}
