package copier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

// found is a segment's file.
type found struct {
	path string
	size int64
	segment.Header
}

// Import copies the segments that are anywhere in some folders.
func (j *Job) Import(ctx context.Context, dirs ...string) error {
	all, err := j.findSegments(dirs)
	if err != nil {
		return err
	}
	for len(all) > 0 {
		count := 1
		for count < len(all) && all[count].Identity == all[0].Identity {
			count++
		}
		if err := j.importQueue(ctx, all[:count]); err != nil {
			return err
		}
		all = all[count:]
	}
	return nil
}

// findSegments returns each queue's together and in order, and of several copies of one the longest.
func (j *Job) findSegments(dirs []string) (all []found, err error) {
	for _, dir := range dirs {
		seen := 0
		err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || filepath.Ext(path) != ".seg" {
				return err
			}
			seen++
			return withFile(path, func(f *segment.File, size int64) error {
				if j.wants(f.Queue) {
					all = append(all, found{path, size, f.Header})
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		} else if seen == 0 {
			return nil, fmt.Errorf("%s has no segment; they are in a node's folder named retained, or in its --retain-in", dir)
		}
	}
	// A file's name starts with its queue's number, so of two queues with one name the older is first.
	number := func(f found) string { return strings.SplitN(filepath.Base(f.path), "-", 2)[0] }
	slices.SortFunc(all, func(a, b found) int {
		return cmp.Or(cmp.Compare(number(a), number(b)), slices.Compare(a.Identity[:], b.Identity[:]), cmp.Compare(a.First, b.First), cmp.Compare(b.size, a.size))
	})
	return slices.CompactFunc(all, func(a, b found) bool { return a.Header == b.Header }), nil
}

// withFile passes over an empty one, which was copied just as it was made.
func withFile(path string, use func(f *segment.File, size int64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	f, err := segment.ReadFile(file)
	if err == nil {
		err = use(f, info.Size())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (j *Job) importQueue(ctx context.Context, files []found) error {
	r, err := j.open(ctx, files[0].Queue, files[0].Identity.String())
	if err != nil {
		return err
	}
	for i := 0; i < len(files) && err == nil; i++ {
		isLast := i == len(files)-1
		if !isLast && files[i+1].First <= r.next {
			continue
		}
		err = withFile(files[i].path, func(f *segment.File, _ int64) error {
			if err := r.addFile(ctx, f); err != nil || isLast || f.Closed || r.next >= files[i+1].First {
				return err
			}
			return fmt.Errorf("it is cut short, and message %d is the first that it lacks; copy it again, or move it away to go on without the rest", max(r.next, f.First))
		})
		err = cmp.Or(err, r.flush(ctx))
	}
	return err
}

func (r *replica) addFile(ctx context.Context, f *segment.File) error {
	for {
		run, err := f.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for sequence, body := range run.All() {
			if err := r.add(ctx, sequence, run.Envelope, body); err != nil {
				return err
			}
		}
	}
}
