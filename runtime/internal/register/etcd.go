package register

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Etcd is a register that is one key in an etcd cluster. It is for one goroutine.
type Etcd struct {
	gateway *etcdGateway
	key     []byte
	members []string
	first   int // the member to ask first: the last one that answered
}

// NewEtcd returns the register called name under a cluster's prefix. It checks
// the files that access names, and does not connect.
func NewEtcd(at EtcdURL, name string, access EtcdAccess) (*Etcd, error) {
	gateway, err := newEtcdGateway(access)
	if err != nil {
		return nil, err
	}
	return &Etcd{gateway: gateway, key: []byte(at.Prefix + "/" + name), members: at.Members}, nil
}

// Read implements Register. It is linearizable, so a member that is cut off
// from the majority gives an error, and never an old value.
func (e *Etcd) Read() (Value, error) {
	return e.onAnyMember(func(member string) (Value, error) {
		value, _, err := e.read(member)
		return value, err
	})
}

// Swap implements Register. An attempt that got no answer may land after a
// later one: it then finds other bytes than it expects, since epochs only rise.
func (e *Etcd) Swap(old, next Value) (Value, error) {
	return e.onAnyMember(func(member string) (Value, error) {
		current, text, err := e.read(member)
		if err != nil || Swapped(current, old, next) == current {
			return current, err
		}
		var outcome etcdOutcome
		if err := e.gateway.call(member, "kv/txn", replaceIfUnchanged(e.key, text, encode(next)), &outcome); err != nil {
			return Value{}, err
		}
		if outcome.Succeeded {
			return next, nil
		}
		current, _, err = e.read(member)
		return current, err
	})
}

// Probe implements Prober. etcd checks rights and space for both branches of a transaction,
// so one whose condition never holds is refused as a swap would be. It adds no revision.
func (e *Etcd) Probe() error {
	never := etcdCondition{etcdPair: etcdPair{Key: e.key}, Target: "VERSION", Result: "LESS", Version: "0"}
	touch := etcdOperation{etcdPair{Key: e.key, IgnoreValue: true}}
	member := e.members[e.first]
	err := e.gateway.call(member, "kv/txn", etcdTransaction{[]etcdCondition{never}, []etcdOperation{touch}}, new(etcdOutcome))
	refusal, refused := errors.AsType[*etcdRefusal](err)
	if refused && refusal.status < http.StatusInternalServerError {
		return errors.New(e.describe(member, err))
	}
	return nil
}

// describe adds the repair to a failure, where etcd's own words do not suggest it.
func (e *Etcd) describe(member string, err error) string {
	text := fmt.Sprintf("etcd at %s: %v", member, err)
	refusal, refused := errors.AsType[*etcdRefusal](err)
	switch {
	case !refused:
		return text
	case refusal.says("database space exceeded"):
		return text + ". Compact and defragment etcd, and then run: etcdctl alarm disarm"
	case refusal.says("permission denied"):
		return fmt.Sprintf("%s. The user %s needs: etcdctl role grant-permission ROLE readwrite %s", text, e.gateway.access.User, e.key)
	case refusal.says("user name is empty"):
		return text + ". Its authentication is on, so give --etcd-user and --etcd-password-file"
	case refusal.status == http.StatusNotFound:
		return text + ". If this is etcd's client port, its JSON gateway is off, as it is by default with --config-file: set enable-grpc-gateway to true"
	}
	return text
}

// onAnyMember tries each member at most once.
func (e *Etcd) onAnyMember(try func(member string) (Value, error)) (Value, error) {
	var failures []string
	for range e.members {
		member := e.members[e.first]
		value, err := try(member)
		if err == nil {
			return value, nil
		}
		failures = append(failures, e.describe(member, err))
		e.first = (e.first + 1) % len(e.members)
	}
	return Value{}, errors.New(strings.Join(failures, "; "))
}

// read also returns the stored bytes, which are nil if there is no key.
func (e *Etcd) read(member string) (Value, []byte, error) {
	var found etcdRange
	if err := e.gateway.call(member, "kv/range", etcdPair{Key: e.key}, &found); err != nil || len(found.Pairs) == 0 {
		return Value{}, nil, err
	}
	text := found.Pairs[0].Value
	value, err := decode(text)
	if err != nil {
		return Value{}, nil, fmt.Errorf("the key %s: %w", e.key, err)
	}
	return value, text, nil
}

// These are the parts of etcd's messages that a register needs.
type (
	etcdPair struct {
		Key         []byte `json:"key"`
		Value       []byte `json:"value,omitempty"`
		IgnoreValue bool   `json:"ignore_value,omitempty"` // a put keeps the value that is there
	}
	etcdRange struct {
		Pairs []etcdPair `json:"kvs"`
	}
	etcdCondition struct {
		etcdPair
		Target         string `json:"target"`
		Result         string `json:"result,omitempty"` // by default, EQUAL
		Version        string `json:"version,omitempty"`
		CreateRevision string `json:"create_revision,omitempty"`
	}
	etcdOperation struct {
		Put etcdPair `json:"request_put"`
	}
	etcdTransaction struct {
		If   []etcdCondition `json:"compare"`
		Then []etcdOperation `json:"success"`
	}
	etcdOutcome struct {
		Succeeded bool `json:"succeeded"`
	}
)

// replaceIfUnchanged compares bytes and not revisions, which repeat after a cluster is restored.
func replaceIfUnchanged(key, old, next []byte) etcdTransaction {
	unchanged := etcdCondition{etcdPair: etcdPair{Key: key, Value: old}, Target: "VALUE"}
	if old == nil {
		unchanged.Target, unchanged.CreateRevision = "CREATE", "0"
	}
	return etcdTransaction{[]etcdCondition{unchanged}, []etcdOperation{{etcdPair{Key: key, Value: next}}}}
}
