package inspect

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// State writes, as JSON, the part of the state at path, as it was at the moment at. An empty path means
// the whole state, and an empty moment means the latest.
func (f Folder) State(ctx context.Context, w io.Writer, path, at string) error {
	return f.read(ctx, w, func(s *session) error {
		seq, err := s.find(at)
		if err != nil {
			return err
		}
		r, err := s.stateAt(seq)
		if err != nil {
			return err
		}
		s.notef("as of record %d, %s", seq, r.State.Time.Format(time.RFC3339Nano))
		p, err := r.State.ParsePath(path)
		if err != nil {
			return err
		}
		row, err := r.State.Find(p)
		if err != nil {
			return err
		}
		t := tree{text: text{state: r.State}, out: s.out, interrupted: ctx.Err}
		if p.Field != nil {
			t.field(row, p.Field)
		} else {
			t.item(row)
		}
		t.raw("\n")
		t.flush()
		return t.err
	})
}

// tree writes entities with all that they hold, a member on each line.
type tree struct {
	text
	out         io.Writer
	interrupted func() error
	depth       int
}

// Entities nest to any depth, and must not take room by its square.
var indentation = strings.Repeat("  ", 40)

func (t *tree) flush() {
	t.err = cmp.Or(t.err, t.interrupted())
	if t.err == nil {
		_, t.err = t.out.Write(t.b)
	}
	t.b = t.b[:0]
}

func (t *tree) newLine() {
	t.raw("\n")
	t.raw(indentation[:min(2*t.depth, len(indentation))])
}

// members writes count of them between a pair of brackets.
func (t *tree) members(brackets string, count int, member func(i int)) {
	t.raw(brackets[:1])
	t.depth++
	for i := 0; i < count && t.err == nil; i++ {
		if i > 0 {
			t.raw(",")
		}
		t.flush()
		t.newLine()
		member(i)
	}
	t.depth--
	if count > 0 {
		t.newLine()
	}
	t.raw(brackets[1:])
}

func (t *tree) label(name string) { t.b = append(jsonform.AppendString(t.b, name), ": "...) }

func (t *tree) item(row *replay.Row) {
	if row.Table.Entity == nil {
		t.row(row, row.Fields, nil, nil)
		return
	}
	var fields []*model.Field
	for i, f := range row.Table.Entity.Fields {
		if !f.Retired {
			fields = append(fields, &row.Table.Entity.Fields[i])
		}
	}
	t.members("{}", len(fields), func(i int) {
		t.label(fields[i].Name)
		t.field(row, fields[i])
	})
}

func (t *tree) field(owner *replay.Row, f *model.Field) {
	switch {
	case f.Name == owner.Table.Entity.Key:
		t.value(f.Type, []byte(owner.Key))
	case f.Type.IsCollection():
		t.collection(f.Type.Kind, t.state.Sorted(owner.Collection(f.ID)), t.state.Held(owner.Table, f))
	default:
		t.value(f.Type, owner.Fields.Get(f))
	}
}

func (t *tree) collection(kind model.Kind, rows []*replay.Row, table *replay.Table) {
	switch {
	case kind == model.EntityKind && len(rows) == 0:
		t.raw("null")
	case kind == model.EntityKind:
		t.item(rows[0])
	case table.Key == nil || kind == model.SetKind || table.IsTimers():
		t.members("[]", len(rows), func(i int) { t.item(rows[i]) })
	default:
		t.members("{}", len(rows), func(i int) {
			t.label(t.state.KeyText(rows[i]))
			t.item(rows[i])
		})
	}
}
