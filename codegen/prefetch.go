package codegen

import (
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// keyView is a field of a message that holds a key of one of the root's maps or sets.
type keyView struct {
	RootID  uint32
	FieldID uint16 // of the map
	Path    string // from the message to the field, in Go
	Type    string // the field's, as the handlers' package names it
	Entity  string // the Go name of what the map holds, if that is entities
	Hook    string // the //tandem:prefetch method, if there is one
}

func (v modelView) keyViews(message *model.Struct, qualifier string) (views []keyView) {
	for _, key := range v.KeyFields(message) {
		view := keyView{RootID: v.Entity(v.Root).ID, FieldID: key.Of.ID, Entity: v.GoName(key.Of.Type.Entity())}
		var path []string
		owner := message.Name
		for _, f := range key.Path {
			path = append(path, v.names.members[within{owner, f.Name}])
			owner = f.Type.Name
		}
		view.Path = strings.Join(path, ".")
		keyType := key.Path[len(key.Path)-1].Type
		view.Type = v.GoType(keyType)
		if keyType.Name != "" {
			view.Type = qualifier + view.Type
		}
		views = append(views, view)
	}
	return views
}

func (d *discovery) addPrefetchHook(m annotated) {
	_, message := d.resolve(m.app, m.in[0], "message", "", modelView.Handleable)
	v, entity := d.resolve(m.app, m.in[1], "entity view", "View", func(v modelView) []*model.Struct { return v.Entities })
	if message == nil || entity == nil {
		return
	}
	i := slices.IndexFunc(m.app.Handlers, func(h method) bool { return h.Subject == m.in[0].name })
	if i < 0 {
		d.problems.Add(m.pos, "%s has no handler of %s, for which %s could prefetch; make them methods of one type", m.app.Receiver, m.in[0].name, m.name)
		return
	}
	keys := m.app.Handlers[i].Keys
	found := false
	for i := range keys {
		if keys[i].Entity != v.GoName(entity.Name) {
			continue
		}
		if keys[i].Hook != "" {
			d.problems.Add(m.pos, "%s and %s both prefetch for the %s of %s; keep one", keys[i].Hook, m.name, entity.Name, message.Name)
			return
		}
		keys[i].Hook = m.name
		found = true
	}
	if !found {
		d.problems.Add(m.pos, "no field of %s is known to be the key of a %s; in the model, give the root's map found_by: [%[1]s.FIELD]", message.Name, entity.Name)
	}
}
