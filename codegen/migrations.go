package codegen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
)

// migrationView is a //tandem:migrate method. Its Subject is the entity.
type migrationView struct {
	Method, Subject string
	Version         uint64
	Reindexes       bool
}

func (d *discovery) addMigration(m annotated) {
	_, entity := d.resolve(m.app, m.in[0], "entity", "", func(v modelView) []*model.Struct { return v.Entities })
	if entity == nil {
		return
	}
	view := migrationView{Method: m.name, Subject: m.in[0].name}
	for _, word := range m.options {
		var err error
		switch name, text, _ := strings.Cut(word, "="); name {
		case "version":
			view.Version, err = strconv.ParseUint(text, 10, 16)
		case "reindexes":
			view.Reindexes, err = strconv.ParseBool(text)
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			d.problems.Add(m.pos, "//tandem:migrate cannot take %.80q; write version=NUMBER, and reindexes=true if it sets an indexed field", word)
			return
		}
	}
	twin := slices.IndexFunc(m.app.Migrations, func(other migrationView) bool { return other.Subject == view.Subject && other.Version == view.Version })
	switch {
	case view.Version < 2:
		d.problems.Add(m.pos, "say which version %s migrates to, as in //tandem:migrate version=%d; entities start at 1", m.name, max(entity.Version, 2))
	case view.Version > uint64(entity.Version):
		d.problems.Add(m.pos, `%s migrates to version %d; in the model, give %s "version: %[2]d"`, m.name, view.Version, entity.Name)
	case twin >= 0:
		d.problems.Add(m.pos, "%s and %s both migrate %s to version %d; keep one", m.app.Migrations[twin].Method, m.name, view.Subject, view.Version)
	}
	m.app.Migrations = append(m.app.Migrations, view)
}
