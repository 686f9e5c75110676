package model

import (
	"fmt"
	"slices"
	"strings"
)

// Sharding says how the shards of an app share a field of the state's root.
type Sharding string

// The ways to share a field.
const (
	Partitioned Sharding = "partitioned" // each entry is on the shard that owns its key
	Shared      Sharding = "shared"      // the same on all; a new shard gets a copy
	Local       Sharding = "local"       // each has its own; a new shard's is empty
)

// Path resolves a dotted name, such as alert.vehicle, starting at the struct from. It returns the field
// for each part of the name.
func (s *Schema) Path(from *Struct, dotted string) (path []Field, err error) {
	for name := range strings.SplitSeq(dotted, ".") {
		if from == nil {
			return nil, fmt.Errorf("%s is not a value, so it has no fields", path[len(path)-1].Name)
		}
		field := named(from.Fields, name)
		if field.Name == "" || field.Retired {
			return nil, fmt.Errorf("%s has no field %.80q; %s", from.Name, name, Suggest(name, namesOf(from.Fields)))
		}
		path = append(path, field)
		from = nil
		if field.Type.Kind == ValueKind {
			from = s.Value(field.Type.Name)
		}
	}
	return path, nil
}

// KeyType returns the type of the keys of a map or a set, or else the zero Type.
func (s *Schema) KeyType(collection Type) Type {
	if collection.Key != nil {
		return *collection.Key
	} else if held := s.Entity(collection.Entity()); held != nil && collection.Kind.isMap() {
		return held.KeyField().Type
	}
	return Type{}
}

// IsShardKey reports whether a key of this kind can choose a shard.
func (k Kind) IsShardKey() bool {
	return k.isSimpleKey() && k != Decimal && k != Time && k != Duration
}

const shardKeyKinds = "a string, an integer, an enum or a uuid"

func (c *checker) sharding() {
	for _, m := range c.schema.Messages {
		if flaw := c.schema.shardKeyFlaw(m); flaw != "" {
			c.problems.Add(m.Pos, "the key of %s cannot be %.80q: %s", m.Name, m.ShardKey, flaw)
		}
	}
	for _, owner := range c.schema.structs() {
		for _, f := range owner.Fields {
			if flaw := c.shardingFlaw(owner, f); flaw != "" {
				c.problems.Add(f.Pos, "field %s.%s cannot be %s: %s", owner.Name, f.Name, f.Sharding, flaw)
			}
		}
	}
}

func (s *Schema) shardKeyFlaw(m *Struct) string {
	if m.ShardKey == "" {
		return ""
	}
	path, err := s.Path(m, m.ShardKey)
	if err != nil {
		return err.Error()
	} else if t := path[len(path)-1].Type; t.Kind != "" && !t.Kind.IsShardKey() {
		return fmt.Sprintf("it is %s; choose %s", t, shardKeyKinds)
	}
	return ""
}

func (c *checker) shardingFlaw(owner *Struct, f Field) string {
	held := c.schema.Entity(f.Type.Entity())
	switch {
	case f.Sharding == "" || f.Type.Kind == "":
	case owner.Name != c.schema.Root:
		return "only the fields of the state's root say how shards share them"
	case f.Sharding != Partitioned:
	case !c.schema.KeyType(f.Type).Kind.IsShardKey():
		return "only a map or a set can, whose key is " + shardKeyKinds
	case held != nil && slices.ContainsFunc(held.Fields, func(f Field) bool { return f.Index == UniqueIndex }):
		return held.Name + ` has a unique index, which no shard could check alone; use "index: true"`
	}
	return ""
}

func (c *comparison) message(was, now *Struct) {
	wasPath, _ := c.old.Path(was, was.ShardKey)
	nowPath, _ := c.now.Path(now, now.ShardKey)
	if was.ShardKey != "" && !slices.EqualFunc(wasPath, nowPath, func(a, b Field) bool { return a.ID == b.ID }) {
		c.add("the key of message %s is no longer %s, which would send it to other shards; change it back, and add a new message", was.Name, was.ShardKey)
	}
	c.fields(was, now)
}
