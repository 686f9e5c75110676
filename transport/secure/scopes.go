package secure

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Scopes is a set of permissions that a client may have. No scope implies another.
type Scopes uint8

// The scopes.
const (
	Read  Scopes = 1 << iota // watch channels, query, and see status and metrics
	Write                    // send, call, subscribe and ack
	Admin                    // give orders, take profiles, and deal with dead letters

	All = Read | Write | Admin
)

var scopeNames = []string{"read", "write", "admin"}

// Has reports whether s has all the wanted scopes.
func (s Scopes) Has(wanted Scopes) bool { return s&wanted == wanted }

func (s Scopes) String() string {
	var names []string
	for i, name := range scopeNames {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// MarshalText returns the names, separated by commas.
func (s Scopes) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is the reverse of MarshalText.
func (s *Scopes) UnmarshalText(text []byte) error {
	var parsed Scopes
	for name := range strings.SplitSeq(string(text), ",") {
		i := slices.Index(scopeNames, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return fmt.Errorf("%.20q is not a scope; choose from %s", name, All)
		}
		parsed |= 1 << i
	}
	*s = parsed
	return nil
}

// Grant is what a server allows one client.
type Grant struct {
	Scopes Scopes
	Name   string // of its token, or else the common name in its certificate

	channels [2]Channels     // of its certificate and of its token
	life     context.Context // of its token, if it has one
}

// CheckChannel returns an error if the client is confined to other channels.
func (g Grant) CheckChannel(name string) error {
	for _, confined := range g.channels {
		if !confined.Allows(name) {
			return fmt.Errorf("the credential is only for the channels %s", confined)
		}
	}
	return nil
}

// Check returns an error unless the grant has all the wanted scopes.
func (g Grant) Check(wanted Scopes) error {
	if g.Scopes.Has(wanted) {
		return nil
	}
	return fmt.Errorf("this needs the scope %s, and the credential has only %q", wanted, g.Scopes)
}

// Revoked reports whether the client's token has since been taken out of the server's file.
func (g Grant) Revoked() bool { return g.life != nil && g.life.Err() != nil }

// IsRevocable reports whether the grant rests on a token, which may be revoked.
func (g Grant) IsRevocable() bool { return g.life != nil }

// OnRevoke arranges to call f, on its own goroutine, if the client's token is revoked before stop is
// called.
func (g Grant) OnRevoke(f func()) (stop func() bool) {
	if g.life == nil {
		return func() bool { return true }
	}
	return context.AfterFunc(g.life, f)
}
