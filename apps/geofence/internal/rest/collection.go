package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"golang.org/x/text/unicode/norm"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/runtime/web"
)

// store is where things of one kind are kept.
type store[T any] interface {
	idOf(*T) string
	list(ctx context.Context, cursor string, limit int) (things []*T, next string, err error)
	// get returns nil if there is no such thing.
	get(ctx context.Context, id string) (*T, error)
	// put takes what is not given from the defaults, and patch from the old thing.
	put(ctx context.Context, id string, given *T) error
	patch(ctx context.Context, old, given *T) error
	remove(ctx context.Context, id string) error
}

// collection is the paths of one kind of thing.
type collection[T any] struct {
	*service
	store store[T]
	noun  string
	// exactIDs is for things that no file or device names, whose ids are kept as they are given.
	exactIDs bool
}

func (c collection[T]) storedID(ctx context.Context, id string) (string, error) {
	if c.exactIDs {
		return id, nil
	}
	return storedID(ctx, c.store, id)
}

func (c collection[T]) path() string { return "/api/" + c.noun + "s" }

func (c collection[T]) mount(lane lane) {
	c.handle(c.path(), lane, methods{"GET": c.list, "POST": c.write})
	c.handle(c.path()+"/{id...}", lane, methods{"GET": c.show, "PUT": c.write, "PATCH": c.write, "DELETE": c.remove})
}

func (c collection[T]) list(w http.ResponseWriter, r *http.Request) error {
	cursor, limit, err := readPaging(r)
	if err != nil {
		return err
	}
	things, next, err := c.store.list(r.Context(), cursor, limit)
	if err == nil {
		writePage(w, c.noun+"s", things, next)
	}
	return err
}

func writePage[T any](w http.ResponseWriter, plural string, things []T, next string) {
	page := map[string]any{plural: append([]T{}, things...)}
	if next != "" {
		page["next"] = next
	}
	web.WriteJSON(w, http.StatusOK, page)
}

func (c collection[T]) find(ctx context.Context, id string) (*T, error) {
	thing, err := c.store.get(ctx, id)
	if err == nil && thing == nil {
		err = missing(c.noun, id)
	}
	return thing, err
}

// at finds the thing that a request's path names.
func (c collection[T]) at(r *http.Request) (*T, error) {
	id, err := c.storedID(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return c.find(r.Context(), id)
}

func (c collection[T]) show(w http.ResponseWriter, r *http.Request) error {
	thing, err := c.at(r)
	if err == nil {
		web.WriteJSON(w, http.StatusOK, thing)
	}
	return err
}

// write serves POST, PUT and PATCH. The path's id overrules the body's, so that a thing can be copied.
func (c collection[T]) write(w http.ResponseWriter, r *http.Request) error {
	given, err := readJSON[T](r)
	if err != nil {
		return err
	}
	id, err := c.storedID(r.Context(), cmp.Or(r.PathValue("id"), c.store.idOf(given)))
	if err != nil {
		return err
	}
	if id == "" {
		return refuse(http.StatusBadRequest, "id: a %s needs one", c.noun)
	} else if err := fleet.CheckID(id); err != nil {
		return invalidField("id", err)
	} else if other := c.store.idOf(given); r.Method == http.MethodPatch && other != "" && norm.NFC.String(other) != norm.NFC.String(id) {
		return refuse(http.StatusBadRequest, "id: a %s cannot be renamed; add another, and remove this one", c.noun)
	}
	thing, added, err := c.save(r.Context(), r.Method, id, given)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if added {
		status = http.StatusCreated
		w.Header().Set("Location", c.path()+"/"+url.PathEscape(id))
	}
	web.WriteJSON(w, status, thing)
	return nil
}

func (c collection[T]) save(ctx context.Context, method, id string, given *T) (saved *T, added bool, err error) {
	unlock, err := c.locks.lock(ctx, c.noun, id)
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	old, err := c.store.get(ctx, id)
	switch {
	case err != nil:
	case method == http.MethodPost && old != nil:
		err = refuse(http.StatusConflict, "there is already a %s %q", c.noun, id)
	case method != http.MethodPatch:
		err = c.store.put(ctx, id, given)
	case old == nil:
		err = missing(c.noun, id)
	default:
		err = c.store.patch(ctx, old, given)
	}
	if err != nil {
		return nil, false, err
	} else if saved, err = c.store.get(ctx, id); err != nil {
		return nil, false, unreadable(err)
	} else if saved == nil {
		return nil, false, refuse(http.StatusConflict, "somebody removed the %s %q as soon as it was saved", c.noun, id)
	}
	return saved, old == nil, nil
}

func (c collection[T]) remove(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	id, err := c.storedID(ctx, r.PathValue("id"))
	if err != nil {
		return err
	}
	unlock, err := c.locks.lock(ctx, c.noun, id)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := c.find(ctx, id); err != nil {
		return err
	} else if err := c.store.remove(ctx, id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// or returns a field that was given, or else a fallback.
func or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
