package sigv4

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	fileVersion    = 1
	maxFileBytes   = 1 << 20
	minSecretBytes = 16
	reloadEvery    = time.Second
)

// Key is an access key.
type Key struct {
	ID     string
	Scopes secure.Scopes

	secret string
	latest atomic.Pointer[derivedKey] // that a good signature was made with
}

// derivedKey is for one day and region.
type derivedKey struct {
	scope  string
	secret []byte
}

func (k *Key) derive(scope string) *derivedKey {
	if latest := k.latest.Load(); latest != nil && latest.scope == scope {
		return latest
	}
	secret := []byte("AWS4" + k.secret)
	for part := range strings.SplitSeq(scope, "/") {
		secret = sign(secret, []byte(part))
	}
	return &derivedKey{scope, secret}
}

// Keys are those in a file.
type Keys struct {
	path string
	text []byte // as it was last read
	byID atomic.Pointer[map[string]*Key]
}

// Load reads a file of keys.
func Load(path string) (*Keys, error) {
	k := &Keys{path: path}
	return k, k.load()
}

// Find returns nil for an id that is not known.
func (k *Keys) Find(id string) *Key { return (*k.byID.Load())[id] }

// Reload reads the file again. If that fails, the last good keys stay in force.
func (k *Keys) Reload(log *slog.Logger) {
	if err := k.load(); err != nil {
		log.Warn("keeping the last good credentials for SQS", "error", err)
	}
}

// KeepReloading does so each second, until ctx ends.
func (k *Keys) KeepReloading(ctx context.Context, log *slog.Logger) {
	for range pace.Ticks(ctx, reloadEvery) {
		k.Reload(log)
	}
}

// load reports a fault once, and not each time that it finds the same.
func (k *Keys) load() error {
	text, err := vfs.ReadStart(k.path, maxFileBytes+1)
	if k.byID.Load() != nil && bytes.Equal(text, k.text) {
		return nil
	} else if k.text = text; err != nil {
		return err
	}
	byID, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", k.path, err)
	}
	k.byID.Store(&byID)
	return nil
}

// parse quotes nothing in its errors, since a secret may be in the wrong place.
func parse(text []byte) (map[string]*Key, error) {
	var file struct {
		Version int
		Keys    []struct{ ID, Secret, Scopes string }
	}
	if len(text) > maxFileBytes || yaml.Unmarshal(text, &file) != nil || file.Version == 0 {
		return nil, fmt.Errorf(`want YAML of up to 1 MiB, with "version: %d" and a list of "keys"`, fileVersion)
	} else if file.Version != fileVersion {
		return nil, fmt.Errorf("it has format version %d; this program reads version %d", file.Version, fileVersion)
	}
	byID := map[string]*Key{}
	for i, entry := range file.Keys {
		key := &Key{ID: entry.ID, secret: entry.Secret}
		switch {
		case key.ID == "" || len(key.ID) > 128 || escape(key.ID) != key.ID || byID[key.ID] != nil:
			return nil, fmt.Errorf("key %d needs an id of its own, of up to 128 letters, digits and -_.~", i+1)
		case len(key.secret) < minSecretBytes:
			return nil, fmt.Errorf("key %d needs a secret of at least %d characters", i+1, minSecretBytes)
		case key.Scopes.UnmarshalText([]byte(entry.Scopes)) != nil || key.Scopes == 0:
			return nil, fmt.Errorf("key %d needs scopes: some of read,write,admin", i+1)
		}
		byID[key.ID] = key
	}
	return byID, nil
}
