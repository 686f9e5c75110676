package secure

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	tokenFileVersion = 1
	confinedVersion  = 2 // adds channels, which an older server would ignore
	maxTokens        = 4096
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`)

// TokenFile is the path of a file of the tokens that a server accepts.
type TokenFile string

// TokenEntry is what a TokenFile holds of one token.
type TokenEntry struct {
	Name     string    `yaml:"name"`
	Scopes   Scopes    `yaml:"scopes"`
	Channels Channels  `yaml:"channels,omitempty"`
	Hash     Hash      `yaml:"sha256"`
	Created  time.Time `yaml:"created,omitempty"`
}

type storedTokens[Entry any] struct {
	Version int     `yaml:"version"`
	Tokens  []Entry `yaml:"tokens"`
}

// List returns the file's entries, oldest first.
func (f TokenFile) List() ([]TokenEntry, error) {
	text, err := readFile(string(f))
	if err != nil {
		return nil, err
	}
	return f.parse(text)
}

// New makes a token, and adds its hash to the file, which is made if it is missing.
func (f TokenFile) New(name string, scopes Scopes) (Token, error) {
	return f.NewConfined(name, scopes, "")
}

// NewConfined is like [TokenFile.New], for a token that may use only some channels.
func (f TokenFile) NewConfined(name string, scopes Scopes, channels Channels) (Token, error) {
	token := newToken()
	entry := TokenEntry{name, scopes, channels, token.hash(), time.Now().UTC().Truncate(time.Second)}
	if err := f.change(func(entries []TokenEntry) ([]TokenEntry, error) { return add(entries, entry) }); err != nil {
		return "", err
	}
	return token, nil
}

// Revoke removes a token from the file.
func (f TokenFile) Revoke(name string) error {
	return f.change(func(entries []TokenEntry) ([]TokenEntry, error) {
		i := slices.IndexFunc(entries, func(e TokenEntry) bool { return e.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no token of that name", f)
		}
		return slices.Delete(entries, i, i+1), nil
	})
}

// change takes a lock, or a token made meanwhile could bring back one that is being revoked.
func (f TokenFile) change(edit func([]TokenEntry) ([]TokenEntry, error)) (err error) {
	lock := flock.New(string(f) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	entries, err := f.List()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if entries, err = edit(entries); err != nil {
		return err
	}
	stored := storedTokens[TokenEntry]{tokenFileVersion, entries}
	if slices.ContainsFunc(entries, func(e TokenEntry) bool { return e.Channels != "" }) {
		stored.Version = confinedVersion
	}
	text, err := yaml.Marshal(stored)
	if err != nil {
		return err
	}
	return vfs.WriteFile(vfs.OS{}, string(f), text)
}

func add(entries []TokenEntry, e TokenEntry) ([]TokenEntry, error) {
	switch {
	case !validName.MatchString(e.Name) || wholeToken.MatchString(e.Name):
		return nil, errors.New("a token needs a name of up to 64 letters, digits and _.@-")
	case e.Scopes == 0 || e.Hash == Hash{}:
		return nil, fmt.Errorf("the token %s needs scopes and a sha256", e.Name)
	case slices.ContainsFunc(entries, func(other TokenEntry) bool { return other.Name == e.Name || other.Hash == e.Hash }):
		return nil, fmt.Errorf("there is already a token called %s, or one with its hash", e.Name)
	case len(entries) >= maxTokens:
		return nil, fmt.Errorf("the limit is %d tokens", maxTokens)
	}
	if err := e.Channels.Check(e.Scopes); err != nil {
		return nil, fmt.Errorf("the token %s: %w", e.Name, err)
	}
	return append(entries, e), nil
}

func (f TokenFile) parse(text []byte) (entries []TokenEntry, err error) {
	if wholeToken.Match(bytes.TrimSpace(text)) {
		return nil, fmt.Errorf(`%s holds a client's token; a server needs the file of hashes that "tandem tokens new" keeps`, f)
	}
	var stored storedTokens[yaml.Node]
	if err := yaml.Unmarshal(text, &stored); err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	} else if stored.Version != tokenFileVersion && stored.Version != confinedVersion {
		return nil, fmt.Errorf("%s has format version %d; this program reads up to version %d", f, stored.Version, confinedVersion)
	}
	for _, node := range stored.Tokens {
		var entry TokenEntry
		err = node.Decode(&entry)
		if err == nil {
			entries, err = add(entries, entry)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f, node.Line, err)
		}
	}
	return entries, nil
}
