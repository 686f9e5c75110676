package model

import (
	"fmt"
	"slices"
	"strings"
)

// MaxKeyFields is how many of one message's fields may find entries of the state.
const MaxKeyFields = 4

// KeyField is a field of a message that holds a key of one of the root's maps or sets.
// A node prefetches the entry for the message's handler, so a wrong one costs only time.
type KeyField struct {
	Path []Field // from the message to the field
	Of   Field   // the root's
}

// KeyFields returns the fields of a message that the root names in FoundBy. For a
// field of the root that has none there, it guesses from types and names.
func (s *Schema) KeyFields(message *Struct) (keys []KeyField) {
	root := s.Entity(s.Root)
	if root == nil {
		return nil
	}
	var guesses []KeyField
	for _, collection := range root.Fields {
		for _, name := range root.FoundBy[collection.Name] {
			owner, path, err := s.resolveFinder(name)
			if err == nil && owner == message {
				keys = append(keys, KeyField{path, collection})
			}
		}
		for _, f := range message.Fields {
			if root.FoundBy[collection.Name] == nil && s.looksLikeKey(message, f, collection) {
				guesses = append(guesses, KeyField{[]Field{f}, collection})
			}
		}
	}
	keys = append(keys, guesses...)
	return keys[:min(len(keys), MaxKeyFields)]
}

// resolveFinder reads an item of FoundBy, such as Transfer.from.
func (s *Schema) resolveFinder(name string) (message *Struct, path []Field, err error) {
	messageName, dotted, hasField := strings.Cut(name, ".")
	message = s.Message(messageName)
	switch {
	case !hasField:
		return nil, nil, fmt.Errorf("write a message and its field, like %.80s.id", messageName)
	case message == nil:
		return nil, nil, fmt.Errorf("there is no message %.80q; %s", messageName, Suggest(messageName, namesOf(s.Messages)))
	}
	path, err = s.Path(message, dotted)
	return message, path, err
}

// looksLikeKey takes a type of the model's own as enough. A plain type needs the
// key's name or the entity's too, or to be the key by which the message finds its shard.
func (s *Schema) looksLikeKey(message *Struct, f, collection Field) bool {
	if f.Retired || collection.Retired || f.Type != s.KeyType(collection.Type) {
		return false
	}
	if f.Name == message.ShardKey && collection.Sharding == Partitioned {
		return true
	}
	entity := s.Entity(collection.Type.Entity())
	if entity == nil {
		return false
	}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	return f.Type.Name != "" || slices.Contains([]string{plain(entity.Key), plain(entity.Name), plain(entity.Name + entity.Key)}, plain(f.Name))
}

func (c *checker) finders() {
	for _, owner := range c.schema.structs() {
		for _, f := range owner.Fields {
			for _, name := range owner.FoundBy[f.Name] {
				if flaw := c.finderFlaw(owner, f, name); flaw != "" {
					c.problems.Add(f.Pos, "field %s.%s cannot be found by %.80q: %s", owner.Name, f.Name, name, flaw)
				}
			}
		}
	}
}

func (c *checker) finderFlaw(owner *Struct, f Field, name string) string {
	key := c.schema.KeyType(f.Type)
	switch {
	case f.Type.Kind == "":
		return ""
	case owner.Name != c.schema.Root || key.Kind == "" || f.Retired:
		return `only a live map or set of the state's root can; remove "found_by"`
	}
	_, path, err := c.schema.resolveFinder(name)
	if err != nil {
		return err.Error()
	}
	if t := path[len(path)-1].Type; t.Kind != "" && t != key {
		return fmt.Sprintf("that is %s, and the keys are %s", t, key)
	}
	return ""
}
