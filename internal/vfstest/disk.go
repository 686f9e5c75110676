// Package vfstest is a disk in memory that can fail and lose power, for
// Tandem's own tests.
package vfstest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// Op is a kind of change to the disk.
type Op string

// The changes that Disk.Fault is asked about.
const (
	Create  Op = "create"
	Write   Op = "write"
	Sync    Op = "sync"
	SyncDir Op = "syncdir"
	Rename  Op = "rename"
	Remove  Op = "remove"
)

// Disk implements vfs.FS. It is not safe for concurrent use.
type Disk struct {
	// Fault, if set, is called before every change, and may fail it. A failed
	// write stores some of its bytes, unless it only overwrites a file's first sector.
	Fault func(op Op, name string) error
	// OnRead, if it is set, is told of each use that changes nothing.
	OnRead func(name string)

	random  *rand.Rand
	visible map[string]*inode
	durable map[string]*inode
}

// NewDisk returns an empty disk whose misfortunes are drawn from random.
func NewDisk(random *rand.Rand) *Disk {
	return &Disk{random: random, visible: map[string]*inode{}, durable: map[string]*inode{}}
}

func (d *Disk) noteRead(name string) {
	if d.OnRead != nil {
		d.OnRead(name)
	}
}

func (d *Disk) fault(op Op, name string) error {
	if d.Fault == nil {
		return nil
	}
	if err := d.Fault(op, name); err != nil {
		return &fs.PathError{Op: string(op), Path: name, Err: err}
	}
	return nil
}

// CutPower keeps all that was synced, and a random part of the rest.
func (d *Disk) CutPower() {
	names := slices.Concat(slices.Collect(maps.Keys(d.visible)), slices.Collect(maps.Keys(d.durable)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if d.visible[name] != d.durable[name] && d.random.IntN(2) == 0 {
			d.persistEntry(name)
		}
		if node := d.durable[name]; node != nil {
			node.losePower(d.random)
		}
	}
	d.visible = maps.Clone(d.durable)
}

func (d *Disk) persistEntry(name string) {
	if node := d.visible[name]; node != nil {
		d.durable[name] = node
	} else {
		maps.DeleteFunc(d.durable, func(path string, _ *inode) bool { return within(path, name) })
	}
}

func within(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == filepath.Separator)
}

// Files returns the size of every file, by name.
func (d *Disk) Files() map[string]int {
	sizes := map[string]int{}
	for name, node := range d.visible {
		if !node.isDir {
			sizes[name] = len(node.cached)
		}
	}
	return sizes
}

// Clone returns another disk, on which all that can be read here is durable.
func (d *Disk) Clone() *Disk {
	clone := NewDisk(d.random)
	for name, node := range d.visible {
		clone.visible[name] = &inode{isDir: node.isDir, cached: slices.Clone(node.cached), stored: slices.Clone(node.cached)}
	}
	clone.durable = maps.Clone(clone.visible)
	return clone
}

// Synced returns another disk, with only what no power cut could take from this one.
func (d *Disk) Synced() *Disk {
	synced := NewDisk(d.random)
	for name, node := range d.durable {
		synced.visible[name] = &inode{isDir: node.isDir, cached: slices.Clone(node.stored)}
	}
	return synced.Clone()
}

// Content returns what a file holds. The caller must not change it.
func (d *Disk) Content(name string) []byte { return d.visible[name].cached }

// WriteBack stores a file's changes, as the system does by itself in time.
func (d *Disk) WriteBack(name string) { d.visible[name].writeBack() }

// FlipBit damages a file, as a failing medium does.
func (d *Disk) FlipBit(name string, offset int) {
	node, bit := d.visible[name], byte(1)<<d.random.IntN(8)
	node.cached[offset] ^= bit
	if offset < len(node.stored) {
		node.stored[offset] ^= bit
	}
}

func missing(name string) error { return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist} }

// Open implements vfs.FS.
func (d *Disk) Open(name string) (vfs.File, error) {
	d.noteRead(name)
	if d.visible[name] == nil {
		return nil, missing(name)
	}
	return &file{d.visible[name], d, name}, nil
}

// Create implements vfs.FS.
func (d *Disk) Create(name string) (vfs.File, error) {
	if d.visible[filepath.Dir(name)] == nil {
		return nil, missing(name)
	}
	if err := d.fault(Create, name); err != nil {
		return nil, err
	}
	d.visible[name] = new(inode)
	return d.Open(name)
}

// MakeDir implements vfs.FS.
func (d *Disk) MakeDir(name string) error {
	if d.visible[name] != nil {
		return nil
	}
	if parent := filepath.Dir(name); parent != name {
		_ = d.MakeDir(parent) // it never fails
	}
	d.persistEntry(name) // so that nothing removed from it comes back
	d.visible[name] = &inode{isDir: true}
	d.persistEntry(name)
	return nil
}

// List implements vfs.FS.
func (d *Disk) List(dir string) ([]string, error) {
	d.noteRead(dir)
	if d.visible[dir] == nil {
		return nil, missing(dir)
	}
	var names []string
	for name := range d.visible {
		if name != dir && filepath.Dir(name) == dir {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// Rename implements vfs.FS, for files.
func (d *Disk) Rename(from, to string) error {
	if d.visible[from] == nil {
		return missing(from)
	}
	if err := d.fault(Rename, from); err != nil {
		return err
	}
	d.visible[to] = d.visible[from]
	delete(d.visible, from)
	return nil
}

// Link implements vfs.Linker.
func (d *Disk) Link(from, to string) error {
	if d.visible[from] == nil {
		return missing(from)
	}
	if err := d.fault(Create, to); err != nil {
		return err
	}
	d.visible[to] = d.visible[from]
	return nil
}

// Remove implements vfs.FS.
func (d *Disk) Remove(name string) error {
	if err := d.fault(Remove, name); err != nil {
		return err
	}
	maps.DeleteFunc(d.visible, func(path string, _ *inode) bool { return within(path, name) })
	return nil
}

// SyncDir implements vfs.FS.
func (d *Disk) SyncDir(dir string) error {
	if err := d.fault(SyncDir, dir); err != nil {
		return err
	}
	for _, entries := range []map[string]*inode{d.durable, d.visible} {
		for name := range entries {
			if d.visible[name] != d.durable[name] && filepath.Dir(name) == dir {
				d.persistEntry(name)
			}
		}
	}
	return nil
}
