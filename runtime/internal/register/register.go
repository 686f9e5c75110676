// Package register is the witness's compare-and-set register, which says who
// leads a pair, and the ways of reaching one.
package register

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// Member is one run of a node.
type Member struct {
	Folder      string `json:"folder"`      // a random id, made with the data folder
	Incarnation string `json:"incarnation"` // a random id, made at each start
}

// Value is what a register holds. The zero Value means that there is no register.
type Value struct {
	Cluster string `json:"cluster"`
	Origin  string `json:"origin"` // a random id, made with the register
	Epoch   uint64 `json:"epoch"`  // rises with every swap
	Primary Member `json:"primary"`
	Backup  Member `json:"backup,omitzero"` // holds all that the primary has released
	Sync    bool   `json:"sync,omitzero"`   // and has fsynced it
	Site    Site   `json:"site,omitzero"`
}

// HasBackup reports whether the value names a backup.
func (v Value) HasBackup() bool { return v.Backup != Member{} }

// Members returns the member that has a folder's id, and the other. If neither has, the first is the primary.
func (v Value) Members(folder string) (named, other Member) {
	if v.Backup.Folder == folder {
		return v.Backup, v.Primary
	}
	return v.Primary, v.Backup
}

// Register is one pair's register. Calls block for a bounded time.
type Register interface {
	Read() (Value, error)
	// Swap stores next if the register has old's origin and epoch. Either way
	// it returns what the register then holds. After an error the swap may
	// still happen, at any later time.
	Swap(old, next Value) (Value, error)
}

// Swapped returns what a register that holds current holds after a swap.
func Swapped(current, old, next Value) Value {
	if current.Origin == old.Origin && current.Epoch == old.Epoch && next.Epoch > current.Epoch {
		return next
	}
	return current
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}(\.[0-9]{1,3})?$`)

// CheckName checks a register's name, which becomes part of a path and a URL.
// It is the pair's name, and for any shard but the first a dot and its number.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.80q cannot name a pair: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

const formatVersion = 1

type stored struct {
	Version int `json:"version"`
	Value
}

func encode(v Value) []byte {
	text, err := json.Marshal(stored{formatVersion, v})
	if err != nil {
		panic(err) // a Value holds only strings and numbers
	}
	return append(text, '\n')
}

func decode(text []byte) (Value, error) {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return Value{}, err
	}
	if s.Version != formatVersion {
		return Value{}, fmt.Errorf("the register has format version %d; this program reads version %d", s.Version, formatVersion)
	}
	return s.Value, s.check()
}

func (v Value) check() error {
	if v != (Value{}) && (v.Cluster == "" || v.Origin == "" || v.Epoch == 0 || v.Primary.Folder == "") {
		return errors.New("the register's value is incomplete")
	}
	return nil
}

// Memory is a register that lasts as long as its process, for a node with no peer.
type Memory struct{ Value Value }

// Read implements Register.
func (m *Memory) Read() (Value, error) { return m.Value, nil }

// Swap implements Register.
func (m *Memory) Swap(old, next Value) (Value, error) {
	m.Value = Swapped(m.Value, old, next)
	return m.Value, nil
}
