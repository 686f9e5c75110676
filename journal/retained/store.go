package retained

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const maxOpenFiles = 64

// Options say where segments are.
type Options struct {
	FS     vfs.FS
	Reader vfs.FS // the same files, for reading those that FS may delete meanwhile
	Home   string // where new segments go, unless there is a Spread
	Spread []string
}

// Store is a node's segments. Calls block. One goroutine calls Write, Sweep and
// Forget; any may sync or read.
type Store struct {
	options Options
	dirs    []string // those that take new segments come first
	open    map[ID]*file
	trimmed map[ID]bool // their files have nothing of a history that was undone

	syncing sync.Mutex // so that no Sync returns while another has its files in hand

	mutex    sync.Mutex
	unsynced map[string]bool // by path
}

type file struct {
	vfs.File
	path string
}

// New returns a store. It touches nothing until it is used.
func New(options Options) *Store {
	return &Store{options: options, dirs: append(slices.Clone(options.Spread), options.Home), open: map[ID]*file{}, trimmed: map[ID]bool{}, unsynced: map[string]bool{}}
}

// place returns the folder that a segment is made in, as an index into dirs.
func (s *Store) place(id ID) int {
	const golden = 0x9e3779b97f4a7c15 // sequences often rise in even steps
	return int((id.Stream + id.First*golden>>32) % uint64(max(len(s.options.Spread), 1)))
}

// find looks in every folder, since their number may have changed.
func (s *Store) find(files vfs.FS, id ID) (f vfs.File, path string, err error) {
	name, first := id.String(), s.place(id)
	for i := range s.dirs {
		path = filepath.Join(s.dirs[(first+i)%len(s.dirs)], name)
		if f, err = files.Open(path); !errors.Is(err, fs.ErrNotExist) {
			return f, path, err
		}
	}
	return nil, "", &fs.PathError{Op: "open", Path: filepath.Join(s.dirs[first], name), Err: fs.ErrNotExist}
}

// Path returns where a segment's file is, or would be made, and whether it is there.
func (s *Store) Path(id ID) (path string, exists bool) {
	f, path, err := s.find(s.options.Reader, id)
	if err != nil {
		return filepath.Join(s.dirs[s.place(id)], id.String()), !errors.Is(err, fs.ErrNotExist)
	}
	_ = f.Close() // it has not been written
	return path, true
}

// ReadAt fills p from a segment.
func (s *Store) ReadAt(id ID, p []byte, offset int64) error { return s.read(id, p, offset, false) }

// ReadUncached is ReadAt from the disk itself, where the system allows that. It leaves nothing in the cache.
func (s *Store) ReadUncached(id ID, p []byte, offset int64) error { return s.read(id, p, offset, true) }

func (s *Store) read(id ID, p []byte, offset int64, uncached bool) error {
	f, path, err := s.find(s.options.Reader, id)
	if err != nil {
		return err
	}
	defer f.Close()
	if uncached {
		vfs.EvictRange(f, offset, int64(len(p)))
		defer vfs.EvictRange(f, offset, int64(len(p)))
	}
	n, err := f.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s has fewer than the %d bytes that were stored", path, offset+int64(len(p)))
	}
	return err
}

// Write hands bytes to the operating system.
func (s *Store) Write(w *Writes) error {
	data := w.data
	for _, span := range w.spans {
		if err := s.write(span, data[:span.size]); err != nil {
			return err
		}
		data = data[span.size:]
	}
	return nil
}

func (s *Store) write(at span, data []byte) error {
	f, err := s.handle(at.id)
	if err == nil && at.atEnd && !s.trimmed[at.id] {
		err = f.Truncate(at.offset)
		s.trimmed[at.id] = err == nil
	}
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, at.offset)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.unsynced[f.path] = true
	return err
}

func (s *Store) handle(id ID) (_ *file, err error) {
	if f := s.open[id]; f != nil {
		return f, nil
	}
	if len(s.open) >= maxOpenFiles {
		if err := s.closeAll(); err != nil {
			return nil, err
		}
	}
	f := new(file)
	if f.File, f.path, err = s.find(s.options.FS, id); errors.Is(err, fs.ErrNotExist) {
		dir := s.dirs[s.place(id)]
		if f.path, err = filepath.Join(dir, id.String()), s.options.FS.MakeDir(dir); err == nil {
			f.File, err = s.options.FS.Create(f.path)
		}
	}
	if err != nil {
		return nil, err
	}
	s.open[id] = f
	return f, nil
}

// Forget closes the files that are open for writing. The store can still be used, for another history too.
func (s *Store) Forget() error {
	clear(s.trimmed)
	return s.closeAll()
}

func (s *Store) closeAll() (err error) {
	for _, f := range s.open {
		err = errors.Join(err, f.Close())
	}
	clear(s.open)
	return err
}

// Sync makes durable all that has been written. After an error, that must be written again.
func (s *Store) Sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.mutex.Lock()
	paths := slices.Sorted(maps.Keys(s.unsynced))
	clear(s.unsynced)
	s.mutex.Unlock()
	var dirs []string
	for _, path := range paths {
		f, err := s.options.FS.Open(path)
		if err == nil {
			dirs, err = append(dirs, filepath.Dir(path)), errors.Join(f.Sync(), f.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // it has been swept
			return err
		}
	}
	for _, dir := range slices.Compact(dirs) {
		if err := s.options.FS.SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// Sweep deletes the segments that are in none of some tables. Other files stay.
func (s *Store) Sweep(keep ...Table) error {
	failure := s.Forget()
	for _, dir := range s.dirs {
		names, err := s.options.FS.List(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
		for _, name := range names {
			if id, ok := parseName(name); ok && !slices.ContainsFunc(keep, func(t Table) bool { return t[id].Size > 0 }) {
				failure = errors.Join(failure, s.options.FS.Remove(filepath.Join(dir, name)))
			}
		}
	}
	return failure
}
