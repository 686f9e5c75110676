package model

import (
	"errors"
	"fmt"
	"slices"
)

// checkReferences makes a stored schema safe to walk. It leaves out the other
// rules, so that tightening one never makes old data unreadable.
func (s *Schema) checkReferences() error {
	kinds := map[string]Kind{}
	err := errors.Join(
		addKinds(kinds, InlineKind, s.Strings),
		addKinds(kinds, EnumKind, s.Enums),
		addKinds(kinds, ValueKind, s.Values),
		addKinds(kinds, messageKind, s.Messages),
		addKinds(kinds, EntityKind, s.Entities),
	)
	if err != nil {
		return err
	}
	if s.Root != "" && kinds[s.Root] != EntityKind {
		return fmt.Errorf("its root %q is not an entity", s.Root)
	}
	for _, st := range s.structs() {
		if st.Key != "" && st.KeyField().Name == "" {
			return fmt.Errorf("the key of %q is not one of its fields", st.Name)
		}
		for _, f := range st.Fields {
			if f.Name == "" || !f.Type.wellFormed(kinds, 0) {
				return fmt.Errorf("field %q of %q is malformed, or of a type that is not declared", f.Name, st.Name)
			}
		}
	}
	for _, channel := range s.Channels {
		names := slices.Clone(channel.Messages)
		for request, reply := range channel.Replies {
			names = append(names, request, reply)
		}
		if slices.ContainsFunc(names, func(name string) bool { return kinds[name] != messageKind }) {
			return fmt.Errorf("channel %q names a message that is not declared", channel.Name)
		}
	}
	var problems Problems
	newChecker(s, &problems).valueNesting()
	if len(problems) > 0 {
		return errors.New(problems[0].Message)
	}
	return nil
}

func addKinds[D hasName](kinds map[string]Kind, kind Kind, decls []D) error {
	for _, name := range namesOf(decls) {
		if name == "" || kinds[name] != "" {
			return fmt.Errorf("the name of %s %q is empty or repeated", kind, name)
		}
		kinds[name] = kind
	}
	return nil
}

// wellFormed reports whether t has the parts that its kind needs, and no others.
func (t *Type) wellFormed(kinds map[string]Kind, depth int) bool {
	if t == nil || depth > maxNesting {
		return false
	}
	switch t.Kind {
	case InlineKind, EnumKind, ValueKind, EntityKind:
		return t.Key == nil && t.Elem == nil && kinds[t.Name] == t.Kind
	case OptionalKind, ListKind, QueueKind:
		return t.Key == nil && t.Elem.wellFormed(kinds, depth+1)
	case SetKind:
		return t.Elem == nil && t.Key.wellFormed(kinds, depth+1)
	case MapKind, OrderedMapKind:
		return t.Elem.wellFormed(kinds, depth+1) &&
			(t.Key == nil && t.Elem.Kind == EntityKind || t.Key.wellFormed(kinds, depth+1))
	}
	return t.Key == nil && t.Elem == nil && isScalar(string(t.Kind))
}
